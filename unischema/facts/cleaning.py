"""Changes to a fact table. Each gives a new one, with evidence, context, attributes and aliases."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.errors import UnischemaError
from unischema.facts.annotations import ANY_RELATION
from unischema.facts.reading import clean_name
from unischema.facts.summary import facts_per_entity, facts_per_pair, facts_per_relation
from unischema.facts.table import EMPTY, KB, TEXT, Facts, arguments_in

# Signs that tell names apart stay: C, C# and C++; 3.10 and 31.0; -5 and 5; 5% and 5.
_NOISE = r"(\pN[.,:/\-]\pN)|(^-\pN)|([#%])|[\pP\pZ\p{Cf}]"
_ACRONYM = r"^\p{Lu}{2,4}$"


def near_misses(facts: Facts, acronyms: bool = False) -> pd.DataFrame:
    """List the names that differ only in case, spaces, underscores or punctuation.

    To merge them all, call `merge_entities(facts, dict(zip(misses["name"], misses["into"])))`.

    Args:
        facts: The facts to look at.
        acronyms: Whether to pair a name of up to four capitals with one in another case too.
            These are often different things, as `WHO` and `Who` are.

    Returns:
        A row for each `name` to give up, with the spelling `into` which to merge it (the KB's, or
        else the commonest), the `facts` and `into_facts` of the two, and whether merging `links`
        text to the KB. Those that do come first.
    """
    bare = pc.replace_substring_regex(pa.array(facts.entities), _NOISE, r"\1\2\3")
    keeps_case = pc.and_(pc.match_substring_regex(bare, _ACRONYM), not acronyms)
    keys = pd.Series(pd.array(pc.if_else(keeps_case, bare, pc.utf8_lower(bare)), dtype="str"))
    groups = keys.factorize()[0]
    ids = np.flatnonzero((np.bincount(groups)[groups] > 1) & (keys != "").to_numpy())
    in_kb, in_text = facts_per_entity(facts)
    total = in_kb + in_text
    ids = ids[np.lexsort((-total[ids], in_kb[ids] == 0, groups[ids]))]
    first = np.diff(groups[ids], prepend=-1) != 0
    names, into = ids[~first], ids[first][np.cumsum(first) - 1][~first]
    misses = pd.DataFrame(
        {
            "name": facts.entities.take(names),
            "into": facts.entities.take(into),
            "facts": total[names],
            "into_facts": total[into],
            "links": (in_kb[names] == 0) & (in_kb[into] > 0),
        }
    )
    order = ["links", "facts", "name"]
    return misses.sort_values(order, ascending=[False, False, True], ignore_index=True)


def merge_entities(facts: Facts, mapping: Mapping[str, str]) -> Facts:
    """Rename entities, and merge those that then share a name.

    Args:
        facts: The facts to change.
        mapping: The new name for each old one. Chains of renamings are followed.

    Returns:
        New facts, which keep the old names as aliases.
    """
    spelt = {name: _spelt(name, facts.entities) for name in (*mapping, *mapping.values())}
    renames = {spelt[old]: spelt[new] for old, new in mapping.items()}
    renames = {old: new for old, new in renames.items() if old != new}
    ids = _ids(facts.entities, renames, "entity")
    names = facts.entities.to_numpy(object, copy=True)
    names[ids] = [_final_name(old, renames) for old in renames]
    old_names = pd.DataFrame({"entity": ids, "alias": pd.array(list(renames), dtype="str")})
    aliases = pd.concat([facts.aliases, old_names])
    return merge(replace(facts, entities=pd.Index(names, dtype="str"), aliases=aliases))


def set_kind(facts: Facts, relations: Collection[str], kind: str) -> Facts:
    """Make relations KB relations or text patterns.

    Args:
        facts: The facts to change.
        relations: The names of the relations.
        kind: `"kb"` or `"text"`.

    Returns:
        New facts.
    """
    if kind not in (KB, TEXT):
        raise UnischemaError(f"{kind} is not a kind of relation. Choose {KB} or {TEXT}.")
    names = [relations] if isinstance(relations, str) else relations
    is_kb = facts.is_kb.copy()
    is_kb[_ids(facts.relations, [_spelt(name, facts.relations) for name in names], "relation")] = (
        kind == KB
    )
    return replace(facts, is_kb=is_kb)


@dataclass(frozen=True, eq=False)
class Removal:
    """What `drop_rare_patterns` would take away."""

    patterns: pd.DataFrame
    """`relation kind facts`, the commonest first."""
    facts: int
    pairs: int
    """Pairs that would be left without a fact."""


def rare_patterns(facts: Facts, min_facts: int) -> Removal:
    """Say what `drop_rare_patterns` would remove.

    Args:
        facts: The facts to look at.
        min_facts: The fewest facts that a pattern needs to stay.

    Returns:
        The rare `patterns`, and how many `facts` and `pairs` would go with them.
    """
    relations = facts_per_relation(facts)
    rare = relations[(relations["kind"] == TEXT) & (relations["facts"] < min_facts)]
    left = facts_per_pair(facts, _common(facts, min_facts))
    return Removal(rare.reset_index(drop=True), int(rare["facts"].sum()), int((left == 0).sum()))


def drop_rare_patterns(facts: Facts, min_facts: int) -> Facts:
    """Remove the patterns that have few facts. KB relations always stay.

    Args:
        facts: The facts to change.
        min_facts: The fewest facts that a pattern needs to stay.

    Returns:
        New facts.
    """
    pairs, relations = facts.cells
    kept = _common(facts, min_facts)[relations]
    if not kept.any():
        raise UnischemaError(f"No pattern has {min_facts:,} facts. Choose a lower minimum.")
    return facts if kept.all() else merge(facts.with_cells(pairs[kept], relations[kept]))


def merge(*tables: Facts) -> Facts:
    """Join data sets. A relation is a KB relation if it is one in any of them.

    Args:
        tables: The `Facts` to join.

    Returns:
        All their facts, with their evidence, context, attributes and aliases.
    """
    if not tables:
        raise UnischemaError("There is nothing to merge. Give at least one data set.")
    rows = pd.concat([facts.to_frame() for facts in tables], ignore_index=True)
    merged = Facts.from_frame(rows.fillna(dict.fromkeys(arguments_in(rows), "")))
    carried = [_carried_over(facts, merged) for facts in tables]
    extras = {}
    for name in carried[0]:
        table = pd.concat([parts[name] for parts in carried]).drop_duplicates()
        extras[name] = table.sort_values(list(table.columns[:2]), kind="stable", ignore_index=True)
    return replace(merged, **extras)  # type: ignore[arg-type]


def _carried_over(old: Facts, new: Facts) -> dict[str, pd.DataFrame]:
    """The annotations of `old` with the ids of `new`, less those of what `new` lacks."""
    entities = _positions(new.entities, old.entities)
    slots = np.full((old.n_pairs, max(old.arity, new.arity)), EMPTY, np.int32)
    # An entity that is gone must not pass for an empty slot.
    known = np.where(entities < 0, len(new.entities), entities)
    slots[:, : old.arity] = np.r_[known, EMPTY][old.pairs]

    def renumbered(table: pd.DataFrame) -> pd.DataFrame:
        ids = {}
        if "entity" in table:
            ids["entity"] = entities[table["entity"]]
        else:
            rows = slots[table["pair"]]
            fits = (rows[:, new.arity :] == EMPTY).all(axis=1)
            ids["pair"] = np.where(fits, new.find_pairs(rows), -1)
        there = np.all([column >= 0 for column in ids.values()], axis=0)
        if "relation" in table:
            relations = np.r_[_positions(new.relations, old.relations), ANY_RELATION]
            ids["relation"] = relations[table["relation"]]
            there &= (ids["relation"] >= 0) | (table["relation"] == ANY_RELATION)
        return table.assign(**{name: column.astype(np.int32) for name, column in ids.items()})[
            there
        ]

    names = ("evidence", "context", "attributes", "aliases")
    return {name: renumbered(getattr(old, name)) for name in names}


def _spelt(name: str, known: pd.Index) -> str:
    """Facts that an earlier release read may have names that `clean_name` would change."""
    clean = clean_name(name)
    return name if name != clean and name in known else clean


def _common(facts: Facts, min_facts: int) -> np.ndarray:
    return facts.is_kb | (facts.support >= min_facts)


def _positions(known: pd.Index, names: pd.Index) -> np.ndarray:
    return pc.index_in(pa.array(names), pa.array(known)).fill_null(-1).to_numpy()


def _ids(known: pd.Index, names: Collection[str], noun: str) -> np.ndarray:
    ids = _positions(known, pd.Index(list(names), dtype="str"))
    if (ids < 0).any():
        unknown = list(names)[np.argmin(ids)]
        raise UnischemaError(f"There is no {noun} named {unknown}. Check its spelling.")
    return ids


def _final_name(name: str, renames: Mapping[str, str]) -> str:
    seen = set()
    while name in renames:
        if name in seen:
            raise UnischemaError(f"The new names for {name} go round in a circle. Choose one.")
        seen.add(name)
        name = renames[name]
    if not name:
        raise UnischemaError("An entity's new name is empty. Give it a name.")
    return name
