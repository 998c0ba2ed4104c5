"""The list that `predict --kind kb` prints: is its stated precision real, and does judging help?

The truth is every fact that was taken out of the KB, so a prediction outside it counts as wrong.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import unischema
from benchmarks.common import table
from unischema.analysis.predictions import rank
from unischema.analysis.review.judging_order import next_to_judge
from unischema.facts.drawing import BEST_FIRST, INFORMATIVE, RANDOM
from unischema.facts.reading import read_candidates, read_judgments
from unischema.training.feedback.adaptation import adapt

FACT = ["subject", "relation", "object"]
DEPTH, SAMPLES = 1_000, 5


@dataclass
class Case:
    name: str
    facts: unischema.Facts
    missing: pd.DataFrame
    relations: list[str]
    """Those whose missing facts are known."""

    @cached_property
    def model(self) -> unischema.Model:
        return unischema.train(self.facts)

    def listed(self, model: unischema.Model | None = None, **options: object) -> pd.DataFrame:
        return self.labelled(
            unischema.predict(model or self.model, relation=self.relations, **options)
        )

    def labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        true = pd.MultiIndex.from_frame(self.missing[FACT])
        return frame.assign(label=pd.MultiIndex.from_frame(frame[FACT]).isin(true))

    def found(self, frame: pd.DataFrame) -> float:
        """The sum of the precisions at each relation's true facts: weighted MAP, undivided."""
        rows = frame.groupby("relation").head(DEPTH).groupby("relation")["label"]
        return float((rows.cumsum() / (rows.cumcount() + 1) * rows.obj).sum())

    def gain(self, judged: pd.DataFrame, after: pd.DataFrame) -> float:
        """The AP of the unjudged, over what it was."""
        before = self.listed(top=DEPTH + len(judged)).merge(
            judged[FACT], how="left", indicator=True
        )
        return self.found(after) / self.found(before[before["_merge"] == "left_only"])


def from_text(folder: Path) -> Iterator[Case]:
    sources = (folder / name for name in ("documents.jsonl", "kb.tsv", "entities.tsv"))
    frame = unischema.extract(*sources).facts.to_frame()
    text, kb = frame[frame["kind"] == "text"], frame[frame["kind"] == "kb"]
    missing = read_judgments(folder / "missing.tsv")[FACT].assign(kind="kb")
    relations = missing["relation"].unique().tolist()
    pairs = kb[["subject", "object"]].drop_duplicates().sample(frac=0.5, random_state=0)
    in_half = kb.merge(pairs, how="left", indicator=True)["_merge"].to_numpy() == "both"
    variants = {
        "": (kb, missing),
        ", half the KB": (kb[in_half], pd.concat([missing, kb[~in_half]])),
        ", nothing missing": (pd.concat([kb, missing]), missing[:0]),
    }
    if (seeds := folder / "seeds.tsv").exists():
        known = unischema.read_facts(seeds).to_frame()
        variants[", five facts a relation"] = known, pd.concat([missing, kb])
    for words, (known, true) in variants.items():
        facts = unischema.Facts.from_frame(pd.concat([text, known]))
        yield Case(folder.name + words, facts, true[true["relation"].isin(relations)], relations)


def from_graph(name: str, train: Path, others: list[pd.DataFrame]) -> Case:
    facts = unischema.read_facts(train)
    return Case(name, facts, pd.concat(others), facts.relations.tolist())


def stated_and_real(case: Case) -> list[object]:
    whole = case.listed()
    top, errors = whole[:DEPTH], []
    for seed in range(SAMPLES):
        after = case.listed(judgments=top.sample(40, random_state=seed)[[*FACT, "label"]])[:DEPTH]
        errors.append(abs(after["probability"].mean() - after["label"].mean()))
    figures = [top[:k][column].mean() for k in (100, DEPTH) for column in ("probability", "label")]
    weighted_map = case.found(whole) / len(case.missing) if len(case.missing) else ""
    shown = (f"{float(x):.2f}" for x in (*figures, np.mean(errors)))
    return [case.name, weighted_map, f"{case.model.calibration.completeness:.2f}", *shown]


def gains(case: Case) -> Iterator[list[object]]:
    top = case.listed()[:DEPTH][[*FACT, "label"]]
    samples = [top.sample(200, random_state=seed) for seed in range(SAMPLES)]
    for name, drawn in (("the top 50", [top[:50]]), ("200 of the top 1,000, at random", samples)):
        at_once = [case.gain(judged, case.listed(judgments=judged)) for judged in drawn]
        retrained = [
            case.gain(judged, case.listed(unischema.train(case.facts, judgments=judged)))
            for judged in drawn
        ]
        yield [case.name, name, f"{np.mean(at_once):.2f}", f"{np.mean(retrained):.2f}"]


def orders(case: Case, relation: str, count: int = 60) -> list[object]:
    """One verdict at a time, as on the Judge page, for models of several seeds."""
    case, found = Case(case.name, case.facts, case.missing, [relation]), {}
    for seed in range(3):
        case.model = unischema.train(case.facts, seed=seed)
        for order in (BEST_FIRST, RANDOM, INFORMATIVE):
            model, judged = case.model, []
            for _ in range(count):
                ranking = rank(model, relations=[relation], unjudged=True)
                asked = case.labelled(next_to_judge(ranking, order, 1).to_frame()[FACT])
                judged.append(asked.assign(drawn=order))
                model = adapt(case.model, pd.concat(judged))
            verdicts = pd.concat(judged)
            found.setdefault(order, []).append(case.gain(verdicts, case.listed(judgments=verdicts)))
    return [f"{case.name}, {relation}", *(f"{np.mean(some):.2f}" for some in found.values())]


def main(data: Path) -> None:
    cases = [*from_text(data / "cdr"), *from_text(data / "redocred")]
    codex = [read_judgments(data / f"codex-s/{part}-judgments.tsv") for part in ("valid", "test")]
    umls = [read_candidates(data / f"umls/{part}.txt") for part in ("valid", "test")]
    cases += [
        from_graph("codex-s", data / "codex-s/facts.tsv", [some[some["label"]] for some in codex]),
        from_graph("umls", data / "umls/train.txt", umls),
    ]
    headings = ["weighted MAP", "completeness", "top 100: stated", "real", "top 1,000: stated"]
    table(["", *headings, "real", "error after 40 verdicts"], map(stated_and_real, cases))
    cdr, redocred = (case for case in cases if case.name in ("cdr", "redocred"))
    table(["", "judged", "at once", "retrained"], [*gains(cdr), *gains(redocred)])
    table(
        ["after 60 verdicts", "best first", "random", "most informative"],
        [orders(cdr, "CID"), orders(redocred, "country")],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
