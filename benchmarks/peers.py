"""Time to equal quality beside implicit, cornac and LightFM, taking turns on the same threads.

Each side tries a grid of settings and epochs. The level to reach is just under the lower of their
two best figures, and each side then runs its fastest setting that reaches it.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import cornac
import implicit
import lightfm
import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import unischema
from benchmarks.common import Judged, compile_kernels, duration, side_by_side, table, timed
from unischema.facts.export import write_tsv
from unischema.facts.indexing import ones_at
from unischema.facts.synthetic import synthetic_world
from unischema.model.components.latent import Latent
from unischema.threads import cores

Row = list[Any]
Fit = Callable[..., Callable[[], unischema.Model]]
"""Trains, and returns how to get a model from that. Only the training is timed."""
_REPEATS, _MARGIN = 3, 0.01
"""One seed moves weighted MAP by about the margin."""


class Trial(NamedTuple):
    quality: float
    seconds: float
    options: dict[str, Any]

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.options.items())


def row(what: str, ours: float, theirs: float, peer: str, *settings: object) -> Row:
    return [what, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}x", *settings]


class Race:
    def __init__(self, nyt: Judged) -> None:
        self.nyt, self.facts = nyt, nyt.facts
        self.matrix = sparse.csr_matrix(nyt.facts.by_relation)  # relations are the users

    def trials(self, fit: Fit, **grid: Sequence[Any]) -> list[Trial]:
        found = []
        for values in product(*grid.values()):
            options = dict(zip(grid, values, strict=True))
            try:
                runs = [timed(fit, seed, **options) for seed in range(_REPEATS)]
            except (unischema.UnischemaError, implicit.recommender_base.ModelFitError) as error:
                print(f"{fit.__name__}, {options}: left out. {error}", file=sys.stderr)
                continue
            models, seconds = zip(*runs, strict=True)
            quality = np.mean([self.nyt.figures(model())["weighted MAP"] for model in models])
            found.append(Trial(float(quality), min(seconds), options))
            print(f"{fit.__name__}, {found[-1]}: {quality:.3f}", file=sys.stderr)
        return found

    def race(self, what: str, peer: str, *sides: tuple[Fit, list[Trial]]) -> Row:
        """Our side comes first."""
        best = [max(trial.quality for trial in trials) for _, trials in sides]
        level, chosen, works = min(best) - _MARGIN, [], []
        for fit, trials in sides:
            chosen.append(min((t for t in trials if t.quality >= level), key=lambda t: t.seconds))
            works.append(partial(fit, 0, **chosen[-1].options))
        return row(f"{what}, to {level:.3f}", *side_by_side(*works), peer, *chosen)

    def ours(
        self, components: str, optimizer: str, **grid: Sequence[Any]
    ) -> tuple[Fit, list[Trial]]:
        def unischema_fit(seed: int, **options: Any) -> Callable[[], unischema.Model]:
            fixed = {"components": components, "optimizer": optimizer, "holdout": 0, "seed": seed}
            model = unischema.train(self.facts, **fixed, **options)
            return lambda: model

        return unischema_fit, self.trials(unischema_fit, **grid)

    def model_of(self, relations: np.ndarray, pairs: np.ndarray) -> unischema.Model:
        part = Latent(np.float32(relations), np.float32(pairs))
        return unischema.Model(self.facts, unischema.Settings(components="F"), (part,))

    def by_implicit(self, kind: type, seed: int, **options: Any) -> Any:
        with threadpool_limits(1, "blas"):  # as its documentation asks
            model = kind(**options, random_state=seed, num_threads=cores())
            model.fit(self.matrix, show_progress=False)
        return model

    def bpr(self) -> Iterator[Row]:
        pairs, relations = self.facts.cells
        feedback = cornac.data.Dataset.from_uir(
            list(zip(relations, pairs, np.ones(len(pairs)), strict=True))
        )
        users, items = (
            [ids[i] for i in range(len(ids))] for ids in (feedback.uid_map, feedback.iid_map)
        )

        def implicit_bpr(seed: int, **options: Any) -> Callable[[], unischema.Model]:
            model = self.by_implicit(implicit.bpr.BayesianPersonalizedRanking, seed, **options)
            return partial(self.model_of, model.user_factors, model.item_factors)

        def cornac_bpr(seed: int, **options: Any) -> Callable[[], unischema.Model]:
            # cornac uses every core only if it has no seed.
            model = cornac.models.BPR(k=100, use_bias=False, **options).fit(feedback)
            return lambda: self.model_of(model.u_factors[users], model.i_factors[items])

        epochs, penalties = (20, 40, 80, 160), (0.03, 0.06)
        ours = self.ours("F", "bpr", step_size=(0.3, 0.6), penalty=(0.02, 0.04), epochs=epochs)
        trials = self.trials(
            implicit_bpr, learning_rate=(0.15, 0.4), regularization=penalties, iterations=epochs
        )
        yield self.race("F by BPR", "implicit", ours, (implicit_bpr, trials))
        trials = self.trials(
            cornac_bpr, learning_rate=(0.05, 0.15), lambda_reg=penalties, max_iter=epochs
        )
        yield self.race("F by BPR", "cornac", ours, (cornac_bpr, trials))

    def entities(self) -> Iterator[Row]:
        facts, n = self.facts, self.facts.n_pairs
        slots = [ones_at(np.arange(n), ids, (n, len(facts.entities))) for ids in facts.pairs.T]
        features = sparse.csr_matrix(sparse.hstack([sparse.eye_array(n, dtype=np.float32), *slots]))

        def lightfm_fit(seed: int, epochs: int, **options: Any) -> Callable[[], unischema.Model]:
            model = lightfm.LightFM(100, random_state=seed, **options)
            model.fit(self.matrix, item_features=features, epochs=epochs, num_threads=cores())
            biases, vectors = model.get_item_representations(features)
            users = np.c_[model.user_embeddings, np.ones(len(facts.relations))]
            return partial(self.model_of, users, np.c_[vectors, biases])

        trials = self.trials(
            lightfm_fit, loss=("warp",), learning_rate=(0.05, 0.25), epochs=(4, 12, 36)
        )
        ours = self.ours("FE", "bpr", step_size=(0.1, 0.3), epochs=(10, 20, 40, 80, 160))
        yield self.race("F with E", "LightFM", ours, (lightfm_fit, trials))

    def als(self) -> Iterator[Row]:
        def implicit_als(seed: int, **options: Any) -> Callable[[], unischema.Model]:
            kind = implicit.als.AlternatingLeastSquares
            model = self.by_implicit(kind, seed, alpha=100, **options)
            return partial(self.model_of, model.user_factors, model.item_factors)

        dims, epochs = (50, 100), (4, 6, 8, 12)
        trials = self.trials(
            implicit_als, factors=dims, regularization=(60, 200), iterations=epochs
        )
        ours = self.ours("F", "als", dim=dims, shrinkage=(1, 2), epochs=epochs)
        yield self.race("F by ALS", "implicit", ours, (implicit_als, trials))

    def top(self) -> Iterator[Row]:
        ours = unischema.train(self.facts, "fast")
        theirs = self.by_implicit(implicit.als.AlternatingLeastSquares, 0, factors=100)
        everyone = np.arange(len(self.facts.relations))
        times = side_by_side(
            partial(unischema.rank, ours, top=100),
            partial(theirs.recommend, everyone, self.matrix, N=100),
        )
        yield row("the top 100 of every relation", *times, "implicit", "", "`recommend`")


def reading() -> Iterator[Row]:
    def by_pandas(path: Path) -> None:
        frame = pd.read_csv(path, sep="\t")
        pd.factorize(pd.concat([frame["subject"], frame["object"]]))
        pd.factorize(frame["relation"])

    with tempfile.TemporaryDirectory() as folder:
        path, facts = Path(folder, "facts.tsv"), synthetic_world(10_000_000).facts
        with path.open("wb") as file:
            write_tsv(facts.to_frame(np.random.default_rng(0).permutation(len(facts))), file)
        times = side_by_side(
            partial(unischema.read_facts, path), partial(by_pandas, path), rounds=3
        )
    yield row("reading ten million facts", *times, "pandas", "", "`read_csv` and `factorize`")


def main(data: Path, chosen: list[str]) -> None:
    compile_kernels()
    race = Race(Judged(data / "nyt"))
    races = [race.bpr, race.entities, race.als, race.top, reading]
    rows = (found for run in races if run.__name__ in chosen or not chosen for found in run())
    table(["what", "ours", "peer", "theirs", "ratio", "our settings", "their settings"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
