"""Finding entities in text by their names and aliases."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from ahocorasick_rs import AhoCorasick, Implementation

from unischema.facts.extraction.tokens import Tokens

UNRESOLVED = -1
"""The entity of a mention that could mean several."""
_QUALIFIED = re.compile(r"(.+\S)[ _]\([^()]+\)")
_ACRONYM_LENGTH = 4

Spelling = tuple[str, int]
"""A name as the user wrote it, and its entity."""


@dataclass
class Ambiguities:
    """What became of the aliases that fit several entities."""

    entities: dict[str, tuple[int, ...]] = field(default_factory=dict)
    resolved: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)


class Matcher:
    """Finds the longest names, on word boundaries, however they are spaced.

    Letter case may differ, except that a word in lower case is no mention of a capitalized name
    (`apple`, `Apple`), and that short acronyms must be exact (`Who`, `WHO`).
    """

    def __init__(self, entities: pd.Index, aliases: pd.DataFrame) -> None:
        """`aliases` has the columns `entity`, a position in `entities`, and `alias`."""
        self.entities = entities
        self._names = entities.tolist()
        given = [(name, entity) for entity, name in enumerate(self._names)]
        given += zip(aliases["alias"].tolist(), aliases["entity"].tolist(), strict=True)
        # Text says "Paris" for "Paris (Texas)".
        given += [
            (bare[1], entity) for name, entity in given if (bare := _QUALIFIED.fullmatch(name))
        ]
        keys = Tokens.of("\n".join(name.replace("\n", " ") for name, _ in given)).folded
        spellings: dict[str, list[Spelling]] = defaultdict(list)
        for key, spelling in zip(keys.split("\n"), given, strict=True):
            if any(map(str.isalnum, key)):
                spellings[key].append(spelling)
        self._spellings = list(spellings.values())
        # Most hits spell exactly the one name with their key, and need no check of their case.
        self._sole = [found[0][0] if len(found) == 1 else "" for found in self._spellings]
        self._entity = np.array([found[0][1] for found in self._spellings], np.int64)
        self._automaton = AhoCorasick(
            list(spellings), store_patterns=False, implementation=Implementation.ContiguousNFA
        )

    def find(
        self, text: str, tokens: Tokens, documents: np.ndarray, ambiguities: Ambiguities
    ) -> np.ndarray:
        """Rows of first token, end token and entity, in order. `documents` are start offsets."""
        hits = self._automaton.find_matches_as_indexes(tokens.folded, overlapping=True)
        keys, left, right = np.fromiter(chain.from_iterable(hits), np.int64).reshape(-1, 3).T
        first, end = np.searchsorted(tokens.spaces, [left, right - 1])
        starts, stops = tokens.starts[first], tokens.ends[end - 1]
        owners = np.searchsorted(documents, starts, "right") - 1
        is_lower = [text[a:b].islower() for a, b in pairwise([*documents.tolist(), len(text)])]

        @cache
        def fits_of(words: str, key: int, caseless: bool) -> tuple[int, ...]:
            return _fitting(words, self._spellings[key], caseless)

        entities, unsure = self._entity[keys], {}
        fitting = np.ones(len(keys), bool)
        spans = zip(keys.tolist(), starts.tolist(), stops.tolist(), strict=True)
        for hit, (key, start, stop) in enumerate(spans):
            if (words := text[start:stop]) != self._sole[key]:
                fits = fits_of(words, key, is_lower[owners[hit]])
                fitting[hit], entities[hit] = bool(fits), fits[0] if len(fits) == 1 else UNRESOLVED
                if len(fits) > 1:
                    unsure[hit] = words, fits
        kept = np.flatnonzero(fitting)
        kept = kept[_longest(first[kept], end[kept], (right - left)[kept])]
        kept = kept[first[kept].argsort()]
        mentions = np.column_stack([first, end, entities, owners])[kept]
        if unsure:
            positions = np.flatnonzero(entities[kept] == UNRESOLVED).tolist()
            self._resolve(mentions, [(at, *unsure[kept[at]]) for at in positions], ambiguities)
        return mentions[:, :3]

    def _resolve(
        self,
        mentions: np.ndarray,
        unsure: list[tuple[int, str, tuple[int, ...]]],
        ambiguities: Ambiguities,
    ) -> None:
        """An alias means the one of its entities that its document also names beyond doubt.

        If the document names none, it means the entity whose own name it is, or is left out.
        """
        named = defaultdict(set)
        for entity, document in mentions[:, 2:].tolist():
            named[document].add(entity)
        for position, words, fits in unsure:
            present = named[mentions[position, 3]].intersection(fits)
            meant = present or {entity for entity in fits if self._names[entity] == words}
            ambiguities.entities[words] = fits
            if len(meant) == 1:
                mentions[position, 2] = meant.pop()
                ambiguities.resolved[words] += 1
            else:
                ambiguities.left_out[words] += 1


def _longest(first: np.ndarray, end: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Which spans of tokens remain when, wherever two overlap, the longer one wins."""
    size = end.max(initial=0) + 1
    depth = np.cumsum(np.bincount(first, minlength=size) - np.bincount(end, minlength=size))
    shared = np.r_[0, np.cumsum(depth > 1)]
    remains = shared[first] == shared[end]
    overlapping = np.flatnonzero(~remains)
    overlapping = overlapping[np.lexsort((first[overlapping], -lengths[overlapping]))]
    taken = bytearray(size)
    for span, a, b in zip(
        overlapping.tolist(), first[overlapping].tolist(), end[overlapping].tolist(), strict=True
    ):
        if 1 not in taken[a:b]:
            remains[span], taken[a:b] = True, b"\1" * (b - a)
    return remains


def _fitting(words: str, spellings: list[Spelling], caseless: bool) -> tuple[int, ...]:
    """The entities that `words` can mean: those spelt exactly so, or else in another case."""
    fits = [entity for name, entity in spellings if name == words] or [
        entity for name, entity in spellings if caseless or _case_fits(words, name)
    ]
    return tuple(dict.fromkeys(fits))


def _case_fits(words: str, name: str) -> bool:
    if name.isupper() and len(name) <= _ACRONYM_LENGTH:
        return words.isupper()
    return name.islower() or not words.islower()
