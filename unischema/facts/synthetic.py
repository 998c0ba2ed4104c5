"""A synthetic world of any size, whose truth is known. Every name in it is invented.

Each pair stands in a few ties, such as `historian` and so `professor` and so `employee`. A relation
expresses one tie, or any of several if it is a vague pattern, and is true of the pairs that have
it. The facts are a small, skewed sample of what is true.
"""

import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.facts.indexing import ones_at
from unischema.facts.table import Facts

_IN_KB = 0.45
"""The share of pairs that the KB knows of."""
_KB_RECALL = 0.85
"""The share of such a pair's true KB facts that the KB holds."""
_VAGUE = 0.15
"""The share of mentions that use a vague pattern."""
_MENTIONS = 2.9
"""The mean number of times that text mentions a pair."""
_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
_ENDINGS = ["", "l", "n", "r", "s", "th"]

Plan = dict[str, Any]
"""The contents of `data/synthetic/world.toml`."""


@dataclass(frozen=True, eq=False)
class World:
    """Observed facts, and the truth behind them."""

    facts: Facts
    implications: pd.DataFrame
    """`premise conclusion`: the planted implications, none of which holds in reverse."""
    corrupted: pd.DataFrame
    """`subject relation object kind`: the observed facts that are false."""
    pair_ties: np.ndarray
    """int64 (pairs,): a bit for each tie in which the pair stands."""
    relation_ties: np.ndarray
    """int64 (relations,): a bit for each tie that makes the relation true."""

    def is_true(self, frame: pd.DataFrame) -> np.ndarray:
        """Whether each row of `subject relation object` holds. Unknown names make it false."""
        slots = [self.facts.entities.get_indexer(pd.Index(frame[s])) for s in ("subject", "object")]
        pairs = self.facts.find_pairs(np.column_stack(slots))
        relations = self.facts.find_relations(frame["relation"])
        holds = self.pair_ties[pairs] & self.relation_ties[relations] != 0
        return holds & (pairs >= 0) & (relations >= 0)

    @cached_property
    def unobserved(self) -> pd.DataFrame:
        """`subject relation object kind`: the true KB facts that `facts` lacks."""
        kb = np.flatnonzero(self.facts.is_kb)
        holders = [np.flatnonzero(self.pair_ties & ties) for ties in self.relation_ties[kb]]
        columns = np.repeat(kb, [len(pairs) for pairs in holders])
        true = self.facts.with_cells(np.concatenate(holders), columns)
        return true.with_cells(*(true.matrix > self.facts.matrix).nonzero()).to_frame()


def synthetic_world(n_facts: int = 20_000, seed: int = 0, corrupted: float = 0.0) -> World:
    """Generate invented facts whose truth is known.

    Args:
        n_facts: The number of observed facts, at least 100.
        seed: The same seed gives the same world.
        corrupted: The share of the observed facts that are false, from 0 to 0.5.

    Returns:
        A world with the observed `facts`, the true KB facts that are `unobserved`, the planted
        `implications`, the `corrupted` facts, and `is_true(frame)`.

    >>> world = synthetic_world(1000)
    >>> len(world.facts), bool(world.is_true(world.unobserved).all())
    (1000, True)
    """
    if n_facts < 100 or not 0 <= corrupted <= 0.5:
        raise UnischemaError(
            "A synthetic world needs 100 facts or more, with a corrupted share from 0 to 0.5."
        )
    plan = tomllib.loads(bundled("data", "synthetic", "world.toml").read_text("utf-8"))
    random = np.random.default_rng(seed)
    types, pairs, pair_ties = _draw_pairs(plan, n_facts, random)
    relations = _relations(plan, per_tie=max(4, round(n_facts**0.72 / 50)))
    rows, columns = _observe(relations, pair_ties, n_facts, random)

    # Keep only what the facts mention, in the sorted order that `Facts` promises.
    used = np.unique(rows)
    used = used[np.lexsort(pairs[used].T[::-1])]
    position = np.zeros(len(pairs), np.int32)
    position[used] = np.arange(len(used))
    rows, pair_ties = position[rows], pair_ties[used]
    wrong = _corrupt(rows, columns, pair_ties, relations["ties"].to_numpy(), corrupted, random)
    relations = relations.iloc[np.unique(columns)].sort_values("name")
    columns = relations.index.get_indexer(pd.Index(columns))
    entities, slots = np.unique(pairs[used], return_inverse=True)

    names = _invent_names(len(entities), random)
    facts = Facts(
        entities=names,
        relations=pd.Index(relations["name"].array),
        is_kb=relations["is_kb"].to_numpy(),
        pairs=slots.reshape(-1, 2).astype(np.int32),
        matrix=ones_at(rows, columns, (len(used), len(relations))),
    )
    features = pd.Index([f"type={name}" for name in plan["types"]]).take(types[entities])
    ids = np.arange(len(names), dtype=np.int32)
    facts = replace(facts, attributes=pd.DataFrame({"entity": ids, "feature": features}))
    errors = facts.with_cells(rows[wrong], columns[wrong]).to_frame()
    return World(facts, _implications(plan, facts), errors, pair_ties, relations["ties"].to_numpy())


def _bits(plan: Plan) -> dict[str, int]:
    return {name: 1 << position for position, name in enumerate(plan["ties"])}


def _draw_pairs(
    plan: Plan, n_facts: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each entity's type, and more than enough distinct pairs, in random order, with their ties."""
    kinds, shares = list(plan["types"]), np.array(list(plan["types"].values()))
    counts = np.maximum(shares * n_facts / 6, 8).astype(int)
    types = random.permutation(np.repeat(np.arange(len(kinds)), counts))
    members = {kind: np.flatnonzero(types == code) for code, kind in enumerate(kinds)}
    bits, total = _bits(plan), sum(tie["weight"] for tie in plan["ties"].values())
    drawn, masks = [], []
    for name, tie in plan["ties"].items():
        n = int(0.6 * n_facts * tie["weight"] / total) + 1
        # Raising to a power makes a few entities famous.
        slots = [members[kind] for kind in tie["between"]]
        drawn.append([ids[(random.random(n) ** 1.7 * len(ids)).astype(int)] for ids in slots])
        masks.append(np.full(n, bits[name]))
    pairs, ties = np.concatenate(drawn, axis=1).T, np.concatenate(masks)
    for name, tie in plan["ties"].items():  # A tie is listed before those that it brings.
        holders = np.flatnonzero(ties & bits[name])
        for other, chance in tie.get("brings", {}).items():
            ties[holders[random.random(len(holders)) < chance]] |= bits[other]
    first = np.unique(pairs[:, 0] * len(types) + pairs[:, 1], return_index=True)[1]
    kept = random.permutation(first[pairs[first, 0] != pairs[first, 1]])
    return types, pairs[kept], ties[kept]


def _relations(plan: Plan, per_tie: int) -> pd.DataFrame:
    """`name is_kb is_vague ties` of every relation; a tie's patterns come commonest first."""
    bits, adverbs, rows = _bits(plan), plan["adverbs"], []
    for name, tie in plan["ties"].items():
        if "kb" in tie:
            rows.append((tie["kb"], True, False, bits[name]))
        for rank in range(per_tie):
            variant, phrase = divmod(rank, len(tie["patterns"]))
            words = tie["patterns"][phrase]
            while variant:
                variant, adverb = divmod(variant - 1, len(adverbs))
                words = f"{adverbs[adverb]} {words}"
            rows.append((f"X {words} Y", False, False, bits[name]))
    for words, names in plan["vague"].items():
        rows.append((f"X {words} Y", False, True, sum(bits[name] for name in names)))
    return pd.DataFrame(rows, columns=["name", "is_kb", "is_vague", "ties"])


def _observe(
    relations: pd.DataFrame, pair_ties: np.ndarray, n_facts: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The pair and the relation of `n_facts` distinct true facts."""
    ties, is_kb, is_vague = (relations[name].to_numpy() for name in ("ties", "is_kb", "is_vague"))
    zipf = 1 / (relations.groupby(["ties", "is_kb"]).cumcount().to_numpy() + 1) ** 1.2
    keys = []
    for mask in np.unique(pair_ties):
        pairs, true = np.flatnonzero(pair_ties == mask), ties & mask != 0
        known = pairs[random.random(len(pairs)) < _IN_KB]
        cells = (known[:, None] * len(ties) + np.flatnonzero(true & is_kb)).ravel()
        keys.append(cells[random.random(len(cells)) < _KB_RECALL])
        plain, vague = zipf * (true & ~is_kb & ~is_vague), true & is_vague
        chances = (1 - _VAGUE) * plain / plain.sum() + _VAGUE * vague / vague.sum()
        mentions = np.repeat(pairs, random.geometric(1 / _MENTIONS, len(pairs)))
        keys.append(mentions * len(ties) + random.choice(len(ties), len(mentions), p=chances))
    ordered = np.sort(np.concatenate(keys))
    return np.divmod(ordered[np.r_[True, np.diff(ordered) > 0]][:n_facts], len(ties))


def _corrupt(
    rows: np.ndarray,
    columns: np.ndarray,
    pair_ties: np.ndarray,
    relation_ties: np.ndarray,
    share: float,
    random: np.random.Generator,
) -> np.ndarray:
    """Give some facts, in place, another fact's relation that is false of their pair."""
    wrong = random.choice(len(rows), round(share * len(rows)), replace=False)
    pool, pending = columns.copy(), wrong
    while len(pending):
        columns[pending] = random.choice(pool, len(pending))
        cells = pd.Index(rows[wrong].astype(np.int64) * len(relation_ties) + columns[wrong])
        still_true = pair_ties[rows[wrong]] & relation_ties[columns[wrong]] != 0
        pending = wrong[still_true | cells.duplicated()]
    return wrong


def _invent_names(n: int, random: np.random.Generator) -> pd.Index:
    """Sorted distinct names of two words, which say nothing of an entity's type."""
    words = pd.Index(
        [(a + b + end).title() for a in _SYLLABLES for b in _SYLLABLES for end in _ENDINGS]
    )
    first, last = np.divmod(random.choice(len(words) ** 2, n, replace=False), len(words))
    return (words.take(first) + " " + words.take(last)).sort_values()


def _implications(plan: Plan, facts: Facts) -> pd.DataFrame:
    """Each certain step between ties, for their commonest patterns and for their KB relations."""
    rows = []
    for tie in plan["ties"].values():
        for other in (plan["ties"][name] for name, p in tie.get("brings", {}).items() if p == 1):
            rows.append((f"X {tie['patterns'][0]} Y", f"X {other['patterns'][0]} Y"))
            rows.append((tie.get("kb"), other.get("kb")))
    observed = [row for row in rows if all(name in facts.relations for name in row)]
    return pd.DataFrame(observed, columns=["premise", "conclusion"], dtype="str")
