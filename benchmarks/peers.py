"""Speed beside implicit, cornac, LightFM and pandas, taking turns on the same threads."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cornac
import implicit
import lightfm
import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import unischema
from benchmarks.common import SEEDS, Judged, compile_kernels, duration, side_by_side, table
from unischema.analysis.predictions import rank
from unischema.facts.export import write_tsv
from unischema.facts.indexing import ones_at
from unischema.facts.synthetic import synthetic_world
from unischema.model.components.latent import Latent
from unischema.threads import cores

Row = list[Any]


def row(what: str, ours: float, theirs: float, peer: str, steps: int = 0) -> Row:
    shown = (f"{steps / s / 1e6:.2f} M steps/s" if steps else duration(s) for s in (ours, theirs))
    return [what, *shown, peer, f"{theirs / ours:.1f}x"]


class Race:
    def __init__(self, nyt: Judged) -> None:
        self.nyt, self.facts = nyt, nyt.facts
        self.matrix = sparse.csr_matrix(nyt.facts.by_relation)  # relations are the users
        self.fit = partial(unischema.train, nyt.facts, holdout=0, dim=100)

    def implicit_bpr(self, epochs: int) -> None:
        with threadpool_limits(1, "blas"):
            model = implicit.bpr.BayesianPersonalizedRanking(
                100, 0.05, iterations=epochs, num_threads=cores()
            )
            model.fit(self.matrix, show_progress=False)

    def implicit_als(self, iterations: int, seed: int = 0) -> Any:
        with threadpool_limits(1, "blas"):  # as its documentation asks
            model = implicit.als.AlternatingLeastSquares(
                100, 60, alpha=100, iterations=iterations, random_state=seed, num_threads=cores()
            )
            model.fit(self.matrix, show_progress=False)
        return model

    def bpr(self) -> Iterator[Row]:
        pairs, relations = self.facts.cells
        feedback = cornac.data.Dataset.from_uir(
            list(zip(relations, pairs, np.ones(len(pairs)), strict=True))
        )
        # cornac uses every core only if it has no seed.
        by_cornac = cornac.models.BPR(k=100, max_iter=200, learning_rate=0.05)
        ours, one, *theirs = side_by_side(
            partial(self.fit, components="F", epochs=200),
            partial(self.fit, components="F", epochs=200, threads=1),
            partial(self.implicit_bpr, 200),
            lambda: by_cornac.clone().fit(feedback),
            rounds=3,
        )
        for peer, seconds in zip(("implicit", "cornac"), theirs, strict=True):
            yield row("F by BPR, 100 dimensions", ours, seconds, peer, 200 * len(self.facts))
        yield row(
            f"the same on {cores()} threads", ours, one, "itself on one", 200 * len(self.facts)
        )
        ours, theirs = side_by_side(
            partial(unischema.train, self.facts), partial(self.implicit_bpr, 1000), rounds=3
        )
        yield row("the default training, calibrated", ours, theirs, "implicit BPR, 1,000 epochs")

    def entities(self) -> Iterator[Row]:
        facts, n = self.facts, self.facts.n_pairs
        slots = [ones_at(np.arange(n), ids, (n, len(facts.entities))) for ids in facts.pairs.T]
        features = sparse.csr_matrix(sparse.hstack([sparse.eye_array(n, dtype=np.float32), *slots]))
        ours, theirs = side_by_side(
            partial(self.fit, components="FE", epochs=100),
            lambda: lightfm.LightFM(100, loss="bpr").fit(
                self.matrix, item_features=features, epochs=10, num_threads=cores()
            ),
            rounds=3,
        )
        yield row("F with E", ours, 10 * theirs, "LightFM", 100 * len(facts))

    def als(self) -> Iterator[Row]:
        ours, theirs = side_by_side(
            partial(self.fit, components="F", optimizer="als", epochs=15),
            partial(self.implicit_als, 15),
        )
        yield row("one ALS iteration, 100 dimensions", ours / 15, theirs / 15, "implicit")

        def accuracy(models: Iterator[unischema.Model]) -> float:
            return float(np.mean([self.nyt.figures(model)["weighted MAP"] for model in models]))

        for iterations in (3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30):
            fits = (self.implicit_als(iterations, seed) for seed in SEEDS)
            parts = (Latent(fit.user_factors, fit.item_factors) for fit in fits)
            settings = unischema.Settings(components="F")
            if (
                reached := accuracy(unischema.Model(self.facts, settings, (p,)) for p in parts)
            ) >= 0.65:
                break
        fast = partial(unischema.train, self.facts, "fast")
        yield row(
            f"`--preset fast`, to weighted MAP {accuracy(fast(seed=seed) for seed in SEEDS):.3f}",
            *side_by_side(fast, partial(self.implicit_als, iterations)),
            f"implicit ALS, to {reached:.3f} in {iterations} iterations",
        )

    def top(self) -> Iterator[Row]:
        ours, theirs = self.fit(components="F", optimizer="als"), self.implicit_als(10)
        everyone = np.arange(len(self.facts.relations))
        times = side_by_side(
            partial(rank, ours, top=100), partial(theirs.recommend, everyone, self.matrix, N=100)
        )
        yield row("the top 100 of every relation", *times, "implicit `recommend`")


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
    yield row("reading ten million facts", *times, "pandas `read_csv` and `factorize`")


def main(data: Path, chosen: list[str]) -> None:
    compile_kernels()
    race = Race(Judged(data / "nyt"))
    races = [race.bpr, race.entities, race.als, race.top, reading]
    rows = (found for run in races if run.__name__ in chosen or not chosen for found in run())
    table(["what", "unischema", "peer", "which peer", "ratio"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
