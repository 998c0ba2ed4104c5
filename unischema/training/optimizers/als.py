"""F by weighted alternating least squares (Hu, Koren and Volinsky 2008).

It minimizes Σ c (y − a_r · v_t)² + λ(|a|² + |v|²) over all cells, where y is 0 or 1 and a fact has
c = 1 + confidence. With one side X fixed, a row with the facts Z ⊂ X solves

    (XᵀX + λI + confidence · ZᵀZ) x = (1 + confidence) Zᵀ1.

In coordinates where XᵀX + λI is the identity, the matrix is the identity plus a term of rank |Z|,
so conjugate gradients end after |Z| steps. A pair has about three facts.
"""

from collections.abc import Generator, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from unischema.facts.table import Facts
from unischema.model.components.latent import SolvedLatent, whitening
from unischema.model.part import Part, blocks
from unischema.model.settings import Settings
from unischema.threads import in_parallel
from unischema.training.optimizers.kernels import f32, kernel
from unischema.training.optimizers.learner import Learner, random_vectors

EPOCHS = 10
"""Each epoch solves both sides exactly, so a few suffice."""
_FIRST_PENALTY, _LAST_PENALTY = 1.0, 0.5
"""As shares of a fact's weight. The penalty falls, so stopping early also chooses it."""
_MOST_STEPS, _TOLERANCE = 50, 1e-6
"""A relation with many facts needs dozens of steps; cutting them short distorts its ranking."""
_ROWS_AT_ONCE = 32_768


class Als(Learner):
    def __init__(self, facts: Facts, settings: Settings, dim: int, seed: int) -> None:
        self.facts, self.settings, self.epochs = facts, settings, settings.epochs or EPOCHS
        self.threads = (settings.threads or 1) if len(facts) > 5_000 else 1
        self.a = random_vectors(np.random.default_rng(seed), (len(facts.relations), dim), 0.1)
        self.v = np.zeros((facts.n_pairs, dim), np.float32)
        self.loss = self.penalty = 1.0

    def epoch(self, index: int) -> Iterator[float]:
        share = np.geomspace(_FIRST_PENALTY, _LAST_PENALTY, self.epochs + 1)[index + 1]
        self.penalty = float(share * (1 + self.settings.confidence) * self.settings.shrinkage)
        yield from self._solve(self.facts.matrix, self.a, self.v, self.penalty)
        self.loss = yield from self._solve(self.facts.by_relation, self.v, self.a, self.penalty)
        yield self.loss

    def parts(self) -> list[Part]:
        return [SolvedLatent(self.a, self.v, self.a, self.settings.confidence, self.penalty)]

    def _solve(
        self, cells: sparse.csr_array, fixed: np.ndarray, out: np.ndarray, penalty: float
    ) -> Generator[float, None, float]:
        """Refit `out`, and return the objective, as a share of what zero vectors would have."""
        gram, white = np.zeros((fixed.shape[1],) * 2), np.empty_like(fixed)
        for wave in self._waves(len(fixed)):
            gram += sum(in_parallel(lambda part: fixed[part].T @ fixed[part], wave))
            yield self.loss
        back = whitening(gram, penalty)
        for wave in self._waves(len(fixed)):
            in_parallel(lambda part: np.matmul(fixed[part], back.T, out=white[part]), wave)
            yield self.loss
        gained = 0.0
        for wave in self._waves(len(out), cells.indptr):
            gained += sum(in_parallel(partial(self._solve_rows, cells, white, back, out), wave))
            yield self.loss
        total = (1 + self.settings.confidence) * cells.nnz
        return float(1 + (penalty * np.trace(gram) - gained) / total)

    def _solve_rows(
        self,
        cells: sparse.csr_array,
        white: np.ndarray,
        back: np.ndarray,
        out: np.ndarray,
        part: slice,
    ) -> float:
        starts, confidence = cells.indptr[part.start : part.stop + 1], f32(self.settings.confidence)
        solved, gained = solve_rows(
            starts, cells.indices, white, confidence, _MOST_STEPS, _TOLERANCE
        )
        np.matmul(solved, back, out=out[part])
        return gained

    def _waves(self, rows: int, work: np.ndarray | None = None) -> list[list[slice]]:
        """Slices of the rows with equal work, one for each thread in each wave."""
        work = np.arange(rows + 1) if work is None else work
        count = self.threads * -(-int(work[-1]) // (self.threads * 4 * _ROWS_AT_ONCE))
        ends = np.searchsorted(work, np.linspace(0, work[-1], count + 1)[1:-1]).tolist()
        parts = [slice(a, b) for a, b in zip([0, *ends], [*ends, rows], strict=True)]
        return [parts[wave] for wave in blocks(count, self.threads)]


@kernel
def solve_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    white: np.ndarray,
    confidence: f32,
    most_steps: int,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """Solve (I + c ZᵀZ) x = (1 + c) Zᵀ1 for each row. Also returns the fall in the objective."""
    dim = white.shape[1]
    solved = np.zeros((len(starts) - 1, dim), np.float32)
    residual, direction, image = np.zeros((3, dim), np.float32)
    gained = 0.0
    for row in range(len(solved)):
        first, last = starts[row], starts[row + 1]
        residual[:] = 0
        for j in range(first, last):
            for k in range(dim):
                residual[k] += (f32(1) + confidence) * white[columns[j], k]
        error = f32(0)
        for k in range(dim):
            direction[k] = residual[k]
            error += residual[k] * residual[k]
        enough = tolerance * error + 1e-20
        for _ in range(min(most_steps, last - first + 1)):
            if error <= enough:
                break
            curvature = f32(0)
            for k in range(dim):
                image[k] = direction[k]
                curvature += direction[k] * direction[k]
            for j in range(first, last):
                column, along = columns[j], f32(0)
                for k in range(dim):
                    along += white[column, k] * direction[k]
                curvature += confidence * along * along
                along *= confidence
                for k in range(dim):
                    image[k] += along * white[column, k]
            step, remaining = error / curvature, f32(0)
            for k in range(dim):
                solved[row, k] += step * direction[k]
                residual[k] -= step * image[k]
                remaining += residual[k] * residual[k]
            gained += float(step * error)
            turn, error = remaining / error, remaining
            for k in range(dim):
                direction[k] = residual[k] + turn * direction[k]
    return solved, gained
