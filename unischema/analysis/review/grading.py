"""A run's ranked answers, each with its verdict: the one table that every view of errors reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from unischema.analysis.predictions import rank
from unischema.analysis.review.verdicts import (
    TRUE,
    UNJUDGED,
    hashes_of,
    is_observed,
    keys_of,
    latest,
    verdicts_of,
)
from unischema.errors import UnischemaError
from unischema.facts.labels import with_exact_relations
from unischema.facts.table import KB, TEXT, arguments_in, fact_columns
from unischema.model.model import Model
from unischema.model.validation import ALL

Run = Model | pd.DataFrame
"""A model, or an imported ranking: `subject relation object score [probability]`."""

DEPTH = 1000
"""Against judgments, a relation's answers past this rank earn nothing."""


@dataclass(frozen=True, eq=False)
class Graded:
    answers: pd.DataFrame
    """`query subject relation object ... score probability rank hit verdict precision`.

    A query is one ranked list. A hit is a fact that was to be found, and one that the run never
    ranked has an infinite rank. `precision` is that of the list down to a hit, and so the hit's
    share of AP.
    """
    per_relation: pd.DataFrame
    """`relation true ap`, those with most true facts first. Held-out facts also have `chance`."""
    test: str
    """Equal for two runs exactly when they were to find the same facts."""
    protocol: str
    held_out: bool = False

    @property
    def hits(self) -> pd.DataFrame:
        return self.answers[self.answers["hit"]]

    def map(self, *, weighted: bool = False, of: str = "ap") -> float:
        """The mean AP, or that `of="chance"`, which is NaN against judgments."""
        table = self.per_relation.reindex(columns=["true", of])
        return float(np.average(table[of], weights=table["true"] if weighted else None))

    def only(self, relations: Iterable[str]) -> Self:
        wanted = list(relations)
        return replace(
            self,
            answers=self.answers[self.answers["relation"].isin(wanted)],
            per_relation=self.per_relation[self.per_relation["relation"].isin(wanted)],
        )

    def judged(self, judgments: pd.DataFrame) -> Self:
        """With verdicts on the answers that are not hits. The figures stay as they are."""
        verdicts = np.where(self.answers["hit"], TRUE, verdicts_of(self.answers, judgments))
        return replace(self, answers=self.answers.assign(verdict=verdicts))


def grade_held_out(model: Model, kind: str | None = None) -> Graded:
    """How the model's twin ranked the facts hidden from it: one kind, `all` or the headline."""
    if (validation := model.validation) is None:
        raise UnischemaError(
            "This run has no held-out facts. Train with a held-out share, or use judgments."
        )
    kind = kind or validation.kind
    # A relation's open questions and its list of pairs make no one figure.
    kinds = [KB, TEXT] if kind == ALL else [kind]
    answers, table = (
        frame[frame["kind"].isin(kinds)].drop(columns="kind")
        for frame in (validation.ranking.rename(columns={"true": "hit"}), validation.per_relation)
    )
    answers = answers.assign(verdict=np.where(answers["hit"], TRUE, UNJUDGED))
    return Graded(
        _with_precision(answers, np.inf),
        _largest_first(table),
        validation.split,
        validation.protocol,
        held_out=True,
    )


def grade(
    runs: Mapping[str, Run], judgments: pd.DataFrame, candidates: pd.DataFrame | None = None
) -> dict[str, Graded]:
    """Each run against the same judgments: those that none of the models learnt from.

    Models rank the `candidates`, by default every pair that is judged or that an imported ranking
    lists for a judged relation. An imported ranking is taken as it stands.
    """
    models = [run for run in runs.values() if isinstance(run, Model)]
    judgments, learnt = split_learnt(judgments, models)
    if not judgments["label"].any():
        cause = "that the runs have not learnt from " * (len(learnt) > 0)
        raise UnischemaError(
            f"No fact {cause}is judged true, so there is nothing to find. Judge more predictions."
        )
    relations = pd.Index(judgments["relation"].unique()).sort_values()
    imported = {
        name: run[run["relation"].isin(relations)]
        for name, run in runs.items()
        if not isinstance(run, Model)
    }
    if candidates is None:
        listed = [frame[arguments_in(frame)] for frame in (judgments, *imported.values())]
        candidates = pd.concat(listed).fillna("").drop_duplicates()
        pool = f"the {len(candidates):,} pairs that are judged" + " or imported" * bool(imported)
    else:
        pool = f"the {len(candidates):,} candidates"
    true = judgments[judgments["label"].fillna(False)]
    protocol = f"{len(true):,} facts judged true were to be found in each relation's top {DEPTH:,}."
    protocol += f" Models ranked {pool}." * bool(models)
    if len(learnt):
        protocol += f" Left out {len(learnt):,} judgments of facts that a model learnt from."
    test = str(pd.util.hash_pandas_object(keys_of(true)).sum())

    graded = {}
    for name, run in runs.items():
        scored = _scored(run, relations, candidates) if isinstance(run, Model) else imported[name]
        answers = _ranked(scored[~keys_of(scored).isin(keys_of(learnt))], true, relations)
        verdicts = verdicts_of(answers, judgments)
        answers = _with_precision(answers.assign(hit=verdicts == TRUE, verdict=verdicts), DEPTH)
        hits = answers[answers["hit"]].groupby("relation")["precision"]
        per_relation = pd.DataFrame({"true": hits.size(), "ap": hits.mean()}).reset_index()
        graded[name] = Graded(answers, _largest_first(per_relation), test, protocol)
    return graded


def split_learnt(judgments: pd.DataFrame, models: list[Model]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The judgments that can test all the models, and those of facts that one learnt from."""
    for model in models:
        judgments = with_exact_relations(judgments, model.facts)
    judgments = latest(judgments)
    learnt = np.zeros(len(judgments), bool)
    for model in models:
        learnt |= is_observed(model.facts, judgments)
        learnt |= keys_of(judgments).isin(keys_of(model.judged))
    return judgments[~learnt], judgments[learnt]


def _scored(model: Model, relations: pd.Index, candidates: pd.DataFrame) -> pd.DataFrame:
    known = relations[relations.isin(model.facts.relations)]
    if known.empty:
        raise UnischemaError(
            f"The model has none of the judged relations, such as {relations[0]!r}. "
            "Give judgments of the facts that it was trained on."
        )
    return rank(model, relations=known.tolist(), candidates=candidates, top=0).to_frame()


def _ranked(scored: pd.DataFrame, true: pd.DataFrame, relations: pd.Index) -> pd.DataFrame:
    """Each relation's distinct answers, best first, then the true facts that it lacks."""
    keys, scores = keys_of(scored), scored["score"].to_numpy(float)
    queries = relations.get_indexer(pd.Index(scored["relation"]))
    tied = pd.DataFrame({"query": queries, "score": scores}).duplicated(keep=False).to_numpy()
    hashes = np.zeros(len(keys), np.int64)
    hashes[tied] = hashes_of(keys[tied])
    order = np.lexsort((hashes, -scores, queries))
    order = order[~keys[order].duplicated()]
    answers = scored.iloc[order].reindex(columns=[*fact_columns(scored), "score", "probability"])
    answers["rank"] = answers.groupby("relation").cumcount() + 1.0
    missed = true.loc[~keys_of(true).isin(keys), fact_columns(true)].assign(rank=np.inf)
    answers = pd.concat([answers, missed], ignore_index=True)
    answers = answers.fillna(dict.fromkeys(arguments_in(answers), ""))
    answers.insert(0, "query", relations.get_indexer(pd.Index(answers["relation"])))
    return answers


def _with_precision(answers: pd.DataFrame, depth: float) -> pd.DataFrame:
    ranks = answers["rank"]
    # Tied answers may share a rank, and then share the hits among them too.
    found = ranks.where(answers["hit"]).groupby(answers["query"]).rank()
    return answers.assign(precision=(found / ranks).mask(answers["hit"] & (ranks > depth), 0.0))


def _largest_first(per_relation: pd.DataFrame) -> pd.DataFrame:
    return per_relation.sort_values(
        ["true", "relation"], ascending=[False, True], ignore_index=True
    )
