"""Graphs with no text, with default settings, and PyKEEN's ComplEx given ten times as long."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import unischema
from benchmarks.common import compile_kernels, duration, table, timed
from unischema.facts.indexing import ones_at
from unischema.facts.reading import read_judgments
from unischema.metrics import filtered_ranks, rank_summary
from unischema.model import scoring
from unischema.model.part import Questions
from unischema.threads import cores

FACT = ["subject", "relation", "object"]


def ids_of(facts: unischema.Facts, frame: pd.DataFrame) -> np.ndarray:
    names = (facts.entities, facts.relations, facts.entities)
    return np.column_stack([n.get_indexer(frame[c]) for n, c in zip(names, FACT, strict=True)])


class Graph:
    def __init__(self, facts: unischema.Facts, valid: pd.DataFrame, test: pd.DataFrame) -> None:
        self.facts, self.train, self.test = (
            facts,
            ids_of(facts, facts.to_frame()),
            ids_of(facts, test),
        )
        self.true = np.vstack([self.train, ids_of(facts, valid), self.test])

    def ranks(self, objects: np.ndarray, subjects: np.ndarray) -> dict[str, float]:
        """From (test facts, entities) scores, filtered by the true facts of all three parts."""
        n, width, ranks = len(self.facts.entities), len(self.facts.relations), []
        for scores, given, asked in ((objects, 0, 2), (subjects, 2, 0)):
            keys = [some[:, given] * width + some[:, 1] for some in (self.true, self.test)]
            false = ones_at(keys[0], self.true[:, asked], (n * width, n))[keys[1]].toarray() == 0
            for row, answer, others in zip(scores, self.test[:, asked], false, strict=True):
                ranks.append(filtered_ranks(row[[answer]], row[others]))
        return rank_summary(np.concatenate(ranks))

    def ranks_of(self, model: unischema.Model) -> dict[str, float]:
        everyone, (s, r, o) = np.arange(len(self.facts.entities)), self.test.T
        return self.ranks(
            *(scoring.answers(model, Questions(r, *ask, everyone)) for ask in ((s, 1), (o, 0)))
        )


def accuracy(model: unischema.Model, valid: pd.DataFrame, test: pd.DataFrame) -> float:
    """With the threshold of each relation that does best on `valid`."""
    valid, test = (
        part.merge(unischema.predict(model, candidates=part[FACT])) for part in (valid, test)
    )

    def best_threshold(rows: pd.DataFrame) -> float:
        scores, labels = np.sort(rows["score"]), rows["label"].to_numpy(bool)
        cuts = np.r_[-np.inf, (scores[1:] + scores[:-1]) / 2, np.inf]
        return cuts[((rows["score"].to_numpy() > cuts[:, None]) == labels).sum(axis=1).argmax()]

    thresholds = {relation: best_threshold(rows) for relation, rows in valid.groupby("relation")}
    cut = test["relation"].map(thresholds).fillna(best_threshold(valid))
    return float(((test["score"] > cut) == test["label"]).mean())


def pykeen_complex(graph: Graph, budget: float) -> tuple[float, int]:
    """Its best test MRR within the budget, checked for free now and then, and its epochs.

    The settings are those that work best for ComplEx: all entities as negatives, cross-entropy,
    inverse triples, AdaGrad and a cubic penalty.
    """
    import torch
    from pykeen.models import ComplEx
    from pykeen.regularizers import PowerSumRegularizer
    from pykeen.training import LCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    torch.set_num_threads(cores())
    sizes = len(graph.facts.entities), len(graph.facts.relations)
    triples = CoreTriplesFactory.create(
        torch.tensor(graph.train), *sizes, create_inverse_triples=True
    )
    small = {"initializer": lambda x: torch.nn.init.normal_(x, std=0.01)}
    model = ComplEx(
        triples_factory=triples,
        embedding_dim=256,
        loss="crossentropy",
        regularizer=PowerSumRegularizer,
        regularizer_kwargs={"weight": 0.01, "p": 3.0},
        entity_initializer=small["initializer"],
        relation_initializer=small["initializer"],
        random_seed=0,
    )
    loop = LCWATrainingLoop(
        model=model,
        triples_factory=triples,
        optimizer="adagrad",
        optimizer_kwargs={"lr": 0.1},
        automatic_memory_optimization=False,
    )
    test, spent, best, epochs = torch.tensor(graph.test), 0.0, 0.0, 0
    while spent < budget:
        start = time.perf_counter()
        loop.train(
            triples, epochs + 2, 512, continue_training=epochs > 0, use_tqdm=False, pin_memory=False
        )
        spent, epochs = spent + time.perf_counter() - start, epochs + 2
        with torch.no_grad():
            scores = model.predict_t(test[:, :2]).numpy(), model.predict_h(test[:, 1:]).numpy()
        best = max(best, graph.ranks(*scores)["MRR"])
    return best, epochs


def main(data: Path) -> None:
    compile_kernels()
    valid, test = (read_judgments(data / f"codex-s/{p}-judgments.tsv") for p in ("valid", "test"))
    codex = Graph(
        unischema.read_facts(data / "codex-s/facts.tsv"), *(p[p["label"]] for p in (valid, test))
    )
    train, *others = (
        unischema.read_facts(data / f"umls/{p}.txt") for p in ("train", "valid", "test")
    )
    rows, times = [], {}
    for name, graph in (
        ("codex-s", codex),
        ("umls", Graph(train, *(p.to_frame() for p in others))),
    ):
        model, times[name] = timed(unischema.train, graph.facts)
        classified = accuracy(model, valid, test) if graph is codex else ""
        rows.append([name, *graph.ranks_of(model).values(), classified, duration(times[name])])
    table(["graph", "MRR", "Hits@1", "Hits@3", "Hits@10", "accuracy", "training"], rows)
    best, epochs = pykeen_complex(codex, 10 * times["codex-s"])
    print(f"\nPyKEEN's ComplEx on codex-s: best MRR {best:.3f} in {epochs} epochs.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
