"""From what a user types to the relations, entities or pairs that it may mean, best first."""

import re
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from Stemmer import Stemmer

from unischema.analysis.catalogue import (
    entity_support,
    highest,
    pair_support,
    relation_labels,
)
from unischema.caching import once_per
from unischema.errors import Cancelled
from unischema.facts.table import Facts
from unischema.model import encoder
from unischema.model.pooling import bag_of
from unischema.progress import Progress

MOST_BY_MEANING = 20_000
"""Only this many relations, the best supported, are searched by meaning."""
_CLOSE_IN_MEANING = 0.5
"""The least cosine of the encoder's vectors at which a relation counts as a match."""
_MOST_WORDS = 12
_WORD = re.compile(r"[^\W_]+")
_FILLERS = frozenset(
    _WORD.findall("a an the is was are be of in at on to for by with from as and that s x y")
)
_ENCODING = ThreadPoolExecutor(1, "unischema-search")


def find_relations(
    facts: Facts, text: str, limit: int = 20, *, patience: float | None = 0.1
) -> np.ndarray:
    """The ids of relations that match `text` by their words, in any inflection.

    Where the pretrained encoder is on this machine, they also match by meaning. It reads the
    relations once, in the background; a search waits `patience` seconds for that (`None`: until
    it is done) and otherwise goes by words alone.
    """
    weight = np.log1p(facts.support) / np.log1p(len(facts))
    if not (text := text.strip()):
        return highest(weight, limit)
    literal = _fold(text)
    shown, exact = _folded_relations(facts)
    match = _shared_words(facts, literal)
    for names in (shown, exact):
        match = np.maximum(match, 0.6 * _mask(pc.match_substring(names, literal)))
        match[_mask(pc.equal(names, literal))] = 4
    match += _shared_meaning(facts, text, patience)
    return highest(np.where(match > 0, match + 0.5 * weight + 0.1 * facts.is_kb, -np.inf), limit)


def find_entities(facts: Facts, text: str, limit: int = 20) -> np.ndarray:
    """The ids of entities whose name has every word of `text`, whatever the case or accents."""
    support = entity_support(facts)
    match = np.sum([_holding(facts, word) for word in _terms(text)], axis=0)
    match += 4 * _mask(pc.equal(_folded_entities(facts), _fold(text.strip())))
    return highest(match + support / (support.max() + 1), limit)


def find_pairs(facts: Facts, text: str, limit: int = 20) -> np.ndarray:
    """The ids of pairs whose names have every word of `text` between them."""
    support = pair_support(facts)
    match = support / (support.max() + 1)
    for word in _terms(text):
        holding = np.r_[_holding(facts, word), -np.inf]  # the last stands for an empty slot
        match += np.maximum.reduce([holding[ids] for ids in facts.pairs.T])
    return highest(match, limit)


def _terms(text: str) -> list[str]:
    """Its words, or the text itself if it has none."""
    return _WORD.findall(_fold(text))[:_MOST_WORDS] or [_fold(text.strip())]


def _holding(facts: Facts, word: str) -> np.ndarray:
    """For each entity: 2 if its name has the word, 1 if a word starts so, 0 if inside, or -inf."""
    names = _folded_entities(facts)
    if not word:
        return np.zeros(len(names), np.float32)
    grades = np.full(len(names), -np.inf, np.float32)
    found = np.flatnonzero(_mask(pc.match_substring(names, word)))
    grades[found] = 0
    if word.isalnum() and len(word) > 1:
        some = names.take(found)
        for pattern in (rf"\b{word}", rf"\b{word}\b"):
            grades[found] += _mask(pc.match_substring_regex(some, pattern))
    return grades


def _shared_words(facts: Facts, text: str) -> np.ndarray:
    """How much of `text` each relation has, from 0 to 1, less a little for its other words."""
    vocabulary, words = _relation_words(facts)
    asked = _stems(text)[:_MOST_WORDS]
    telling = [stem for stem in asked if stem not in _FILLERS] or asked
    found, needed, total = np.zeros(words.shape[0]), np.zeros(words.shape[0], bool), 0.0
    for stem in asked:
        # A word that is half typed, or a relative such as "founder", counts for less.
        begins = vocabulary.str.startswith(stem) & (stem not in _FILLERS)
        has = np.maximum(words @ (vocabulary == stem) > 0, 0.8 * (words @ begins > 0))
        weight = 1.0 if stem in telling else 0.3
        found, total = found + weight * has, total + weight
        needed |= (has > 0) & (stem in telling)
    return needed * found / (total or 1) * 0.97 ** np.diff(words.indptr).clip(max=12)


def _shared_meaning(facts: Facts, text: str, patience: float | None) -> np.ndarray:
    closeness = np.zeros(len(facts.relations))
    if _WORD.search(text) and encoder.is_ready():
        reading = _meanings(facts)
        if wait([reading], patience).done and not reading.exception():
            ids, vectors = reading.result()
            similarity = vectors @ encoder.encode([_bare(text)])[0]
            closeness[ids] = np.maximum(similarity - _CLOSE_IN_MEANING, 0) / (1 - _CLOSE_IN_MEANING)
    return closeness


@once_per
def _meanings(facts: Facts) -> Future[tuple[np.ndarray, np.ndarray]]:
    def stop_at_exit(progress: Progress) -> None:
        if not threading.main_thread().is_alive():
            raise Cancelled

    def read() -> tuple[np.ndarray, np.ndarray]:
        texts = [_bare(text) for text in relation_labels(facts)[ids]]
        return ids, encoder.encode(texts, watch=stop_at_exit)

    ids = highest(facts.support, MOST_BY_MEANING)
    return _ENCODING.submit(read)


def _bare(text: str) -> str:
    """Without X and Y, which every pattern has and which would make them all alike."""
    return " ".join(word for word in _WORD.findall(text) if word not in ("X", "Y"))


@once_per
def _relation_words(facts: Facts) -> tuple[pd.Index, sparse.csr_array]:
    """The stems in the relations' labels, and which of them each relation has."""
    shown = pd.Index(_folded_relations(facts)[0], dtype="str")
    stemmer = Stemmer("english")
    return bag_of(shown, lambda text: stemmer.stemWords(_WORD.findall(text)))


def _stems(text: str) -> list[str]:
    return Stemmer("english").stemWords(_WORD.findall(text))  # not shared among threads


@once_per
def _folded_relations(facts: Facts) -> tuple[pa.Array, pa.Array]:
    return _folded(relation_labels(facts)), _folded(facts.relations)


@once_per
def _folded_entities(facts: Facts) -> pa.Array:
    return _folded(facts.entities)


def _folded(names: pd.Index) -> pa.Array:
    """In lower case and without accents."""
    text = pa.chunked_array(pa.array(names)).combine_chunks()
    if pc.all(pc.string_is_ascii(text)).as_py():
        return pc.ascii_lower(text)
    plain = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKD"), "[\u0300-\u036f]", "")
    return pc.utf8_lower(plain)


def _fold(text: str) -> str:
    return _folded(pd.Index([text], dtype="str"))[0].as_py()


def _mask(found: pa.Array) -> np.ndarray:
    return found.to_numpy(zero_copy_only=False)
