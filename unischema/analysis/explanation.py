"""Why a fact gets its score: the terms of the sum, and the observed facts behind them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unischema.analysis.catalogue import highest, relation_labels
from unischema.analysis.evidence import observed_text, sentences_of
from unischema.analysis.lookup import relation_id
from unischema.analysis.spaces import space_of
from unischema.analysis.typed_patterns import as_extracted
from unischema.display import as_html
from unischema.errors import UnischemaError
from unischema.facts.labels import label
from unischema.facts.reading import as_name
from unischema.facts.table import EMPTY, TEXT, Facts, argument_columns
from unischema.model import scoring
from unischema.model.coverage import BIAS, REASONS
from unischema.model.hubs import prominence
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.registry import COMPONENTS

SIMILAR_PAIRS = 5
_SHORTLIST = 300
"""Similar pairs are sought among this many of the relation's, so that a page answers at once."""
_PUSH_BUDGET, _LEAST_PUSHES = 200_000, 10
"""Each push scores all the pair's facts again. This many in all take a moment."""
_TERMS_SHOWN = 8
_NOTHING = "nothing that it knows of this pair"


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `explain` returns: one fact's score, taken apart.

    Attributes:
        score: θ, which ranks the fact within its relation.
        probability: The chance that the fact is true, or None if its relation gets none.
        terms: `component reason contribution`. The contributions sum to the score.
        shares: Each component's share of the score.
        pushes: How much each observed fact of the pair raises the score.
        similar: The most similar pairs that have the relation.
        sentences: The pair's sentences, the most telling first.
    """

    fact: tuple[str, ...]
    """(subject, relation, object, ...) by their exact names."""
    terms: pd.DataFrame
    observed: bool
    """The model was trained on this very fact, which flatters its score."""
    approximate: bool
    """Whether leaving out or adding a fact only estimates the score of a retrained pair."""
    unknown_entities: tuple[str, ...]
    model: Model
    _relation: int
    _whole: Pairs
    _pair: Pairs
    """`_whole` without the facts that are left out."""

    @property
    def score(self) -> float:
        return float(self.terms["contribution"].sum())

    @property
    def probability(self) -> float | None:
        """None if the relation gets no probabilities."""
        calibration, relation = self.model.calibration, np.array([self._relation])
        if calibration is None or not calibration.covers[self._relation]:
            return None
        return float(calibration.probability(np.array([self.score]), relation)[0])

    @property
    def shares(self) -> pd.Series:
        """Each component's share of the score, by letter, and any `bias`."""
        return self.terms.groupby("component", sort=False)["contribution"].sum()

    def summary(self) -> list[str]:
        """What goes with `terms`, as plain lines."""
        lines = [f"{self._figures().capitalize()}."]
        if self.observed:
            lines.append("The model was trained on this very fact, which flatters its score.")
        if self.approximate:
            lines.append(
                "The pair's vector was not retrained for the change, so this is an estimate."
            )
        lines += [f"The model never saw the name {name!r}." for name in self.unknown_entities]
        pushes = self.pushes[["relation", "push"]].head(10).to_numpy()
        lines += [f"Observed fact: {label(name)} ({push:+.3f})" for name, push in pushes]
        for pair in self.similar.drop(columns=["similarity", "observed"]).to_numpy():
            lines.append(f"Similar pair with the relation: {', '.join(filter(None, pair))}")
        return lines + [f"Sentence: {text}" for text in self.sentences["sentence"].unique()[:5]]

    def __repr__(self) -> str:
        return f"<Explanation of {self.fact}: {self._figures()}>"

    def _repr_html_(self) -> str:
        terms = self.terms.loc[self.terms["contribution"].abs().nlargest(_TERMS_SHOWN).index]
        titles = {letter: component.title for letter, component in COMPONENTS.items()}
        rest = f"The {len(terms)} largest of {len(self.terms)} terms."
        return as_html(
            f"{' · '.join(filter(None, self.fact))}: {self._figures()}",
            terms.replace({"component": titles}),
            rest * (len(terms) < len(self.terms)),
            *(f"“{text}”" for text in self.sentences["sentence"].unique()[:3]),
        )

    def _figures(self) -> str:
        chance = "" if self.probability is None else f", probability {self.probability:.3f}"
        return f"score {self.score:.3f}{chance}"

    @cached_property
    def pushes(self) -> pd.DataFrame:
        """`relation kind push used` for the pair's other observed facts, strongest push first.

        A push is the score with that fact less the score without it. Facts overlap in what they
        say, so pushes do not sum to the score. Of many hundreds, the commonest are listed.
        """
        ids = np.setdiff1d(self._whole.observed.indices, [self._relation])
        used = np.isin(ids, self._pair.observed.indices)
        is_own = ~used | (ids >= len(self.model.facts.relations))  # the user removed or added it
        first = np.where(is_own, np.inf, prominence(self.model.facts).take(ids, mode="clip"))
        listed = np.sort(highest(first, max(_LEAST_PUSHES, _PUSH_BUDGET // max(len(ids), 1))))
        ids, used = ids[listed], used[listed]
        names = self._whole.relation_names.take(ids)
        push = np.zeros(len(ids))
        if len(ids):
            toggled = self._pair[np.zeros(len(ids), int)].removing(ids)
            toggled = toggled.adding(np.flatnonzero(~used), names[~used])
            change = (
                scoring.cells(self.model, toggled, np.full(len(ids), self._relation)) - self.score
            )
            push = np.where(used, -change, change).round(5) + 0.0
        kinds = np.r_[self.model.facts.kinds, [TEXT] * len(self._whole.new_patterns)][ids]
        frame = pd.DataFrame({"relation": names, "kind": kinds, "push": push, "used": used})
        return frame.sort_values("push", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def similar(self) -> pd.DataFrame:
        """`subject object ... similarity observed`: the most alike pairs that have the relation."""
        facts, rows = self.model.facts, _shortlist(self._pair, self._relation)
        others = Pairs.of_rows(facts, rows).hiding(np.full(len(rows), self._relation))
        similarity = np.zeros(len(rows), np.float32)
        with suppress(UnischemaError):  # a model that learnt nothing finds no pairs alike
            space = space_of(scoring.origin(self.model), "pair")
            query = space.vectors(self._pair.hiding(np.array([self._relation])))[0]
            similarity = (space.vectors(others) @ query).clip(-1, 1)
        best = highest(np.where(similarity != 0, similarity, -np.inf), SIMILAR_PAIRS)
        return facts.pair_names(rows[best]).assign(
            similarity=similarity[best], observed=observed_text(others[best])
        )

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """`relation` and the evidence columns of the pair's sentences, the most telling first."""
        found = sentences_of(self.model.facts, self.fact)
        if len(found) < 2:
            return found
        ranked = pd.Index([self.fact[1], *self.pushes["relation"]])
        place = ranked.get_indexer(pd.Index(found["relation"])) % (len(ranked) + 1)
        return found.iloc[np.argsort(place, kind="stable")].reset_index(drop=True)


def explain(
    model: Model,
    subject: str,
    relation: str,
    object: str = "",
    *more_arguments: str,
    patterns: Sequence[str] = (),
    without: Sequence[str] = (),
) -> Explanation:
    """Explain any fact, also of names that training never saw.

    Args:
        model: A trained model.
        subject: The fact's subject.
        relation: Its relation, by name or by label.
        object: Its object, unless the relation takes one name.
        *more_arguments: Its further names, if the relation takes more than two.
        patterns: Patterns, known or new, to count as observed for the pair.
        without: Observed relations of the pair to leave out.

    Returns:
        An `Explanation`.
    """
    facts = model.facts
    asked = relation_id(facts, relation)
    arguments = [as_name(name) for name in (subject, object, *more_arguments)]
    slots = argument_columns(len(arguments))
    whole = Pairs.of_names(facts, pd.DataFrame([arguments], columns=slots, dtype="str"))
    _check_arguments(facts, asked, arguments)
    observed = asked in whole.observed.indices
    if len(added := _typed_relations(facts, patterns)):
        whole = whole.with_text(np.zeros(len(added), int), added)
    pair, present = whole, whole.relation_names.take(whole.observed.indices)
    for name in _typed_relations(facts, without):
        if name not in present:
            raise UnischemaError(
                f"{name!r} is not observed for this pair. Leave out only what the pair has."
            )
        pair = pair.removing(whole.observed.indices[present == name])
    return Explanation(
        fact=(arguments[0], facts.relations[asked], *arguments[1:]),
        terms=_terms(model, pair, asked),
        observed=observed,
        approximate=not all(part.exact for part in model.parts),
        unknown_entities=tuple(whole.new_entities),
        model=model,
        _relation=asked,
        _whole=whole,
        _pair=pair,
    )


def _check_arguments(facts: Facts, relation: int, arguments: list[str]) -> None:
    count = sum(map(bool, arguments))
    if not arguments[0] or not facts.takes[relation, count]:
        takes = " or ".join(map(str, np.flatnonzero(facts.takes[relation])))
        noun = "name" if takes == "1" else "names"
        raise UnischemaError(
            f"{relation_labels(facts)[relation]!r} takes {takes} {noun}. Give that many, starting "
            "with the subject."
        )


def _typed_relations(facts: Facts, names: Sequence[str]) -> pd.Index:
    cleaned = map(as_name, [names] if isinstance(names, str) else names)
    return as_extracted(facts, pd.Index(list(filter(None, cleaned)), dtype="str"))


def _terms(model: Model, pair: Pairs, relation: int) -> pd.DataFrame:
    rows, asked = [], np.array([relation])
    groups, pair = scoring.groups(model, pair, asked), pair.hiding(asked)
    weights = dict(
        zip(model.parts, scoring.weights(model, groups, asked)[:, 0].tolist(), strict=True)
    )
    for letter, parts in scoring.parts_by_component(model).items():
        summed: dict[str, float] = {}  # several fits of one component give the same reasons
        for part in (used := [part for part in parts if weights[part]]):
            for text, contribution in part.reasons(pair, relation):
                summed[text] = summed.get(text, 0.0) + weights[part] * contribution
        ordered = sorted(summed.items(), key=lambda term: -abs(term[1])) or [(_NOTHING, 0.0)]
        rows += [(letter, *term) for term in ordered if used]
    if bias := float(scoring.bias(model)[relation, groups[0]]):
        rows.append((BIAS, REASONS[groups[0]], bias))
    return pd.DataFrame(rows, columns=["component", "reason", "contribution"])


def _shortlist(pair: Pairs, relation: int) -> np.ndarray:
    """The relation's other pairs; of very many, those that share most with this one."""
    facts = pair.facts
    rows = facts.by_relation[[relation]].indices
    rows = rows[rows != pair.rows[0]]
    if len(rows) <= _SHORTLIST:
        return rows
    observed = facts.matrix[rows]
    shared = observed @ pair.known.toarray()[0] / np.sqrt(np.diff(observed.indptr))
    same = (facts.pairs[rows] == pair.entities) & (pair.entities != EMPTY)
    return rows[highest(shared + same.sum(axis=1), _SHORTLIST)]
