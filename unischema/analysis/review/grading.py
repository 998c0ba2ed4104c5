"""Grading: a run's ranked answers, each with its verdict. Every view of errors reads this table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from unischema.analysis.predictions import rank
from unischema.analysis.review.verdicts import (
    TRUE,
    UNJUDGED,
    VERDICTS,
    hashes_of,
    is_observed,
    keys_of,
    latest,
    verdict_codes,
    verdicts_of,
)
from unischema.errors import UnischemaError
from unischema.facts.labels import with_exact_relations
from unischema.facts.table import EMPTY, KB, TEXT, argument_columns, arguments_in, fact_columns
from unischema.model.model import Model
from unischema.model.validation import ALL

Ranker = Model | pd.DataFrame
"""A model, or an imported ranking: `subject relation object score [probability]`."""

DEPTH = 1000
"""Against judgments, a relation's answers past this rank earn nothing, as in the paper."""


@dataclass(frozen=True, eq=False)
class Graded:
    """One run, measured against judgments or held-out facts."""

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
        """The mean of the relations' average precision.

        Args:
            weighted: Whether to weigh each relation by its number of true facts.
            of: `ap`, or `chance` for a random order, which is known for held-out facts only.

        Returns:
            A number from 0 to 1, or NaN where it is not known.
        """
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
    """How the validation model ranked the facts that were held out from it.

    Args:
        model: A model that was trained with a held-out share.
        kind: Which held-out facts to use: `kb`, `text`, or `all` for both. By default, those of
            the model's headline figure.

    Returns:
        The graded answers, in the same form as `grade` gives.

    Raises:
        UnischemaError: If the model has no held-out facts.
    """
    if (validation := model.validation) is None:
        raise UnischemaError(
            "This run has no held-out facts. Train with a held-out share, or use judgments."
        )
    kind = kind or validation.kind
    # Link prediction ranks entities and not pairs, so its figures do not mix with these.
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
    runs: Mapping[str, Ranker], judgments: pd.DataFrame, candidates: pd.DataFrame | None = None
) -> dict[str, Graded]:
    """Measure runs against the same judgments, leaving out facts that any model learnt from.

    Args:
        runs: Models or imported rankings, by name. A ranking is a frame of `subject relation
            object score [probability]`, and is taken as it stands.
        judgments: A frame of `subject relation object label`. A missing label means unsure.
        candidates: The pairs for models to rank. By default, every pair that is judged or that an
            imported ranking lists for a judged relation.

    Returns:
        For each name, the run's `answers` with their ranks and verdicts, and its average precision
        `per_relation`.

    Raises:
        UnischemaError: If no fact that is left is judged true.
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
        if isinstance(run, Model):
            facts, scores = _predicted(run, relations, candidates)
        else:
            facts, scores = _indexed(imported[name], fact_columns(run)), imported[name]
        answers = _with_precision(_ranked(facts, scores, judgments, learnt, relations), DEPTH)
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


def _predicted(
    model: Model, relations: pd.Index, candidates: pd.DataFrame
) -> tuple[pd.MultiIndex, pd.DataFrame]:
    """The model's answers under its own ids, and their `score [probability]`."""
    known = relations[relations.isin(model.facts.relations)]
    if known.empty:
        raise UnischemaError(
            f"The model has none of the judged relations, such as {relations[0]!r}. "
            "Give judgments of the facts that it was trained on."
        )
    ranking = rank(model, relations=known.tolist(), candidates=candidates, top=0)
    names = model.facts.entities.append([ranking.new_entities, pd.Index([""])])
    slots = np.full((max(2, model.facts.arity), len(ranking)), EMPTY)
    slots[: model.facts.arity] = ranking.entities.T
    subjects, *others = np.where(slots == EMPTY, len(names) - 1, slots)
    facts = pd.MultiIndex(
        levels=[names, model.facts.relations, *[names] * len(others)],  # type: ignore[list-item]
        codes=[subjects, ranking.relations, *others],  # type: ignore[list-item]
        names=["subject", "relation", *argument_columns(len(slots))[1:]],
        verify_integrity=False,
    )
    probabilities = np.nan if ranking.probabilities is None else ranking.probabilities
    return facts, pd.DataFrame({"score": ranking.scores, "probability": probabilities})


def _indexed(frame: pd.DataFrame, columns: list) -> pd.MultiIndex:
    """The facts of a frame as ids, with "" in the slots that it lacks."""
    return pd.MultiIndex.from_frame(frame.reindex(columns=columns).astype("str").fillna(""))


def _positions(facts: pd.MultiIndex, frame: pd.DataFrame) -> np.ndarray:
    """Where each fact of `frame` is among the distinct `facts`, or -1."""
    found = facts.get_indexer(_indexed(frame, list(facts.names)))
    further = [slot for slot in arguments_in(frame) if slot not in facts.names]
    return np.where((frame[further].fillna("") == "").all(axis="columns"), found, -1)


def _ranked(
    facts: pd.MultiIndex,
    scores: pd.DataFrame,
    judgments: pd.DataFrame,
    learnt: pd.DataFrame,
    relations: pd.Index,
) -> pd.DataFrame:
    """Each relation's distinct answers, best first, then the true facts that are not among them."""
    queries = relations.get_indexer(facts.levels[1])[facts.codes[1]]
    values = scores["score"].to_numpy(float)
    tied = pd.DataFrame({"query": queries, "score": values}).duplicated(keep=False).to_numpy()
    hashes = np.zeros(len(facts), np.int64)  # of the names, so that every run breaks a tie alike
    hashes[tied] = hashes_of(keys_of(facts[tied].to_frame(index=False)))
    order = np.lexsort((hashes, -values, queries))
    order = order[~facts[order].duplicated()]
    if len(learnt):
        left_out = _positions(facts[order], learnt)
        order = np.delete(order, left_out[left_out >= 0])

    found, given = _positions(facts[order], judgments), verdict_codes(judgments)
    codes = np.full(len(order), VERDICTS.index(UNJUDGED))
    codes[found[found >= 0]] = given[found >= 0]
    missed = judgments.loc[(found < 0) & (given == VERDICTS.index(TRUE)), fact_columns(judgments)]
    codes = np.r_[codes, np.full(len(missed), VERDICTS.index(TRUE))]

    answers = facts[order].to_frame(index=False)
    for name, column in scores.reindex(columns=["score", "probability"]).items():
        answers[name] = column.array.take(order)
    answers["rank"] = answers.groupby(queries[order]).cumcount() + 1.0
    answers = pd.concat([answers, missed.assign(rank=np.inf)], ignore_index=True)
    answers = answers.fillna(dict.fromkeys(arguments_in(answers), ""))
    missed_queries = relations.get_indexer(pd.Index(missed["relation"]))
    answers.insert(0, "query", np.r_[queries[order], missed_queries])
    return answers.assign(hit=codes == VERDICTS.index(TRUE), verdict=pd.Index(VERDICTS).take(codes))


def _with_precision(answers: pd.DataFrame, depth: float) -> pd.DataFrame:
    ranks = answers["rank"]
    # Tied answers may share a rank, and then share the hits among them too.
    found = ranks.where(answers["hit"]).groupby(answers["query"]).rank()
    return answers.assign(precision=(found / ranks).mask(answers["hit"] & (ranks > depth), 0.0))


def _largest_first(per_relation: pd.DataFrame) -> pd.DataFrame:
    return per_relation.sort_values(
        ["true", "relation"], ascending=[False, True], ignore_index=True
    )
