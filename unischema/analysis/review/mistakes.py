"""The examples behind a figure: wrong answers, missed facts, confusions and swapped arguments."""

import numpy as np
import pandas as pd

from unischema.analysis.review.grading import Graded
from unischema.analysis.review.verdicts import TRUE, is_observed, keys_of
from unischema.caching import once_per
from unischema.facts.table import Facts, arguments_in
from unischema.model.model import Model
from unischema.model.pairs import Pairs


def wrong(answers: pd.DataFrame) -> pd.DataFrame:
    """The answers that are not known to be true. Many may be merely unjudged.

    Args:
        answers: The `answers` of a graded run, or some of them.

    Returns:
        Those rows, the most confident first.
    """
    others = answers[answers["verdict"] != TRUE]
    return others.sort_values(["probability", "rank"], ascending=[False, True], kind="stable")


def missed(answers: pd.DataFrame) -> pd.DataFrame:
    """The true facts, to see which of them a run ranks poorly.

    Args:
        answers: The `answers` of a graded run, or some of them.

    Returns:
        Those rows, the worst ranked first. A fact that was never ranked has an infinite rank.
    """
    return answers[answers["hit"]].sort_values("rank", ascending=False, kind="stable")


def leading(graded: Graded) -> pd.DataFrame:
    """The true facts and the top-ranked errors.

    A top-ranked error is an answer that is not known to be true, within the top n of a list that
    has n true facts.

    Args:
        graded: One run, from `grade` or `grade_held_out`.

    Returns:
        Those rows of its `answers`. The column `hit` marks the true facts.
    """
    answers = graded.answers
    places = answers.groupby("query")["hit"].transform("sum")
    return answers[answers["hit"] | ((answers["rank"] <= places) & (answers["verdict"] != TRUE))]


def confusions(graded: Graded, facts: Facts) -> pd.DataFrame:
    """The top-ranked errors whose pair is known to have another KB relation.

    Args:
        graded: One run, from `grade` or `grade_held_out`.
        facts: The run's facts.

    Returns:
        Those rows of its `answers`, once for each relation that the pair has `instead`.
    """
    errors = wrong(leading(graded))
    slots = arguments_in(errors)
    pairs = errors[slots].drop_duplicates()
    at, relations = Pairs.of_names(facts, pairs).observed.nonzero()
    is_kb = facts.is_kb[relations]
    observed = pairs.iloc[at[is_kb]].assign(instead=facts.relations.take(relations[is_kb]))
    true = graded.answers[graded.answers["verdict"] == TRUE]
    known = pd.concat([observed, true[slots].assign(instead=true["relation"])]).drop_duplicates()
    found = errors.merge(known, on=slots)
    return found[found["instead"] != found["relation"]]


def swapped(graded: Graded, facts: Facts) -> pd.DataFrame:
    """The top-ranked errors that are true with their subject and object exchanged.

    Args:
        graded: One run, from `grade` or `grade_held_out`.
        facts: The run's facts.

    Returns:
        Those rows of its `answers`.
    """
    errors = wrong(leading(graded))
    errors = errors[errors["object"] != ""]
    turned = errors.assign(subject=errors["object"], object=errors["subject"])
    true = keys_of(graded.answers[graded.answers["verdict"] == TRUE])
    return errors[keys_of(turned).isin(true) | is_observed(facts, turned)]


def shared_relations(answers: pd.DataFrame, facts: Facts, top: int = 10) -> pd.DataFrame:
    """`relation errors hits hit_rank pairs`: what is most often observed for the pairs.

    `answers` are some of `leading`. A pattern with many top-ranked errors misleads the model, and
    one whose hits have a poor median rank has not been learnt. For answers of one relation,
    `with_relation` counts those of the pattern's `pairs` that had the relation in training.
    """
    at, relations = Pairs.of_names(facts, answers).observed.nonzero()
    hit = answers["hit"].to_numpy()[at]
    ranks = np.where(hit, answers["rank"].to_numpy()[at], np.nan)
    long = pd.DataFrame({"id": relations, "errors": ~hit, "hits": hit, "rank": ranks})
    table = long.groupby("id").agg(
        errors=("errors", "sum"), hits=("hits", "sum"), hit_rank=("rank", "median")
    )
    table = table.loc[(table["errors"] + table["hits"]).nlargest(top).index]
    ids = table.index.to_numpy()
    table.insert(0, "relation", facts.relations.take(ids))
    table["pairs"] = facts.support[ids]
    asked = facts.find_relations(answers["relation"].unique())
    if len(asked) == 1 and asked[0] >= 0:
        table["with_relation"] = (facts.by_relation[ids] @ facts.by_relation[asked].T).sum(
            axis=1, dtype=int
        )
    return table.reset_index(drop=True)


def having(answers: pd.DataFrame, facts: Facts, relation: str) -> pd.DataFrame:
    """The answers for whose pair `relation` is observed."""
    return answers[is_observed(facts, answers.assign(relation=relation))]


def facts_seen(model: Model, graded: Graded) -> Facts:
    """The facts that were trained on for `graded`, which exclude any that it holds out."""
    return _without_hidden(model) if graded.held_out else model.facts


@once_per
def _without_hidden(model: Model) -> Facts:
    facts = model.facts
    if model.validation is None:
        return facts
    hidden = model.validation.ranking[model.validation.ranking["true"]]
    relations = facts.find_relations(hidden["relation"])
    lost = facts.with_cells(Pairs.of_names(facts, hidden).rows, relations)
    return facts.with_cells(*(facts.matrix > lost.matrix).nonzero())
