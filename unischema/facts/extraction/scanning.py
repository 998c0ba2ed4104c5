"""Pattern facts from documents, a batch of text at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.extraction import parsing
from unischema.facts.extraction.documents import Document
from unischema.facts.extraction.mentions import UNRESOLVED, Ambiguities, Matcher
from unischema.facts.extraction.patterns import both_ways, words_between
from unischema.facts.extraction.sentences import sentence_starts, tidy
from unischema.facts.extraction.tokens import Tokens
from unischema.facts.reading.limits import ROWS
from unischema.progress import Callback, Progress, ignore
from unischema.threads import in_order

MAX_MENTIONS, MAX_LENGTH = 60, 3000
"""A sentence with more mentions or characters is a list or a table, and is left out. Its pairs
grow with the square of its mentions, and each would keep a copy of it."""
_BATCH, _PARSED_BATCH = 500_000, 10_000
"""Characters between two reports of progress."""


@dataclass
class ScanTotals:
    """The counts and lists of a scan, for its report."""

    seen: np.ndarray
    """bool (known entities,): the text mentions it."""
    share: float = 0
    """How much of the text has been scanned."""
    documents: int = 0
    sentences: int = 0
    mentions: int = 0
    long_sentences: list[str] = field(default_factory=list)
    """The document of each sentence that was left out."""
    without_mentions: list[str] = field(default_factory=list)
    ambiguities: Ambiguities = field(default_factory=Ambiguities)

    def add(self, batch: ScanTotals) -> None:
        self.seen |= batch.seen
        self.share += batch.share
        self.sentences += batch.sentences
        self.mentions += batch.mentions
        self.long_sentences += batch.long_sentences
        self.without_mentions += batch.without_mentions
        self.ambiguities.entities |= batch.ambiguities.entities
        self.ambiguities.resolved.update(batch.ambiguities.resolved)
        self.ambiguities.left_out.update(batch.ambiguities.left_out)


class Scanner:
    """Gives each two mentions in a sentence one pattern fact in each direction."""

    def __init__(
        self, matcher: Matcher, spacy: str | None = None, plain: Sequence[str] = ()
    ) -> None:
        """`plain` are names that patterns keep as words."""
        self._plain = plain
        self._matcher = matcher
        self._pipeline = parsing.load_pipeline(spacy) if spacy else None
        self._ids: dict[str, int] = {}
        """The entities that spaCy found, numbered after the known ones."""
        self.totals = ScanTotals(np.zeros(len(matcher.entities), bool))

    def scan(self, documents: Iterable[Document], watch: Callback = ignore) -> pa.Table:
        """Rows of `subject relation object` and the evidence columns.

        The text columns but `relation` are Arrow dictionaries, so a sentence is held only once.
        """
        batches = _batches(self._in_parts(documents), _PARSED_BATCH if self._pipeline else _BATCH)
        tables = []
        # A pipeline is not for sharing between threads, and numbers the names that it finds.
        for table, totals in (map if self._pipeline else in_order)(self._scan_batch, batches):
            tables.append(table)
            self.totals.add(totals)
            ROWS.check(sum(map(len, tables)), "What the text holds")
            watch(Progress(f"Read {self.totals.sentences:,} sentences", min(self.totals.share, 1)))
        table = pa.concat_tables(tables or [self._scan_batch([Document("", "")])[0]])
        names = pa.array([*self._matcher.entities.tolist(), *self._ids], pa.large_string())
        for at, slot in ((0, "subject"), (2, "object")):
            ids = table[slot].combine_chunks()
            table = table.set_column(at, slot, pa.DictionaryArray.from_arrays(ids, names))
        return table

    def _in_parts(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Tidy documents. One that is longer than a batch goes in parts."""
        for document in documents:
            text, start = tidy(document.text), 0
            self.totals.documents += bool(text)
            while start < len(text):
                end = start + _BATCH
                if end < len(text):
                    cuts = (text.rfind(mark, start, end) + 1 for mark in ("\n", ". ", " "))
                    end = next((cut for cut in cuts if cut > start), end)
                part = text[start:end]
                yield Document(document.name, part, document.share * len(part) / len(text))
                start = end

    def _scan_batch(self, batch: list[Document]) -> tuple[pa.Table, ScanTotals]:
        totals = ScanTotals(
            np.zeros_like(self.totals.seen), sum(document.share for document in batch)
        )
        text = "\n".join(document.text for document in batch)
        origins = np.cumsum([0, *(len(document.text) + 1 for document in batch[:-1])])
        titles = [document.name for document in batch]
        tokens = Tokens.of(text)
        mentions = self._matcher.find(text, tokens, origins, totals.ambiguities)
        edges = _sentence_edges(text, _offsets(tokens, mentions))
        owners = np.searchsorted(origins, edges[:-1], "right") - 1

        def sentence(number: int) -> str:
            return text[edges[number] : edges[number + 1]].rstrip()

        docs = {}
        if self._pipeline:
            short = np.flatnonzero(np.diff(edges) <= MAX_LENGTH).tolist()
            parsed = parsing.parse(self._pipeline, [sentence(number) for number in short])
            docs = dict(zip(short, parsed, strict=True))
            names = [edges[n] + span for n, doc in docs.items() for span in parsing.names_in(doc)]
            mentions = self._with_names(mentions, names, text, tokens)
        spans, entities = _offsets(tokens, mentions), mentions[:, 2]
        sentence_ids = np.searchsorted(edges, spans[:, 0], "right") - 1
        spans = (spans - edges[sentence_ids, None]).astype(np.int32)
        counts = np.bincount(sentence_ids, minlength=len(owners))
        too_long = (counts > MAX_MENTIONS) | ((np.diff(edges) > MAX_LENGTH) & (counts > 1))
        left, right = _pairs(sentence_ids, entities, ~too_long[sentence_ids])

        totals.sentences += len(owners)
        totals.mentions += int((entities != UNRESOLVED).sum())
        totals.seen[entities[(entities >= 0) & (entities < len(totals.seen))]] = True
        totals.long_sentences += [titles[owner] for owner in owners[too_long]]
        silent = np.setdiff1d(np.arange(len(batch)), owners[sentence_ids])
        totals.without_mentions += [titles[owner] for owner in silent]

        forward, backward = both_ways(words_between(tokens, mentions, left, right, self._plain))
        if docs:
            paths = pa.array(_paths(docs, sentence_ids, spans, left, right), pa.string())
            forward = pc.coalesce(paths, forward)
            backward = pc.coalesce(pc.binary_join_element_wise(paths, ":INV", ""), backward)
        subjects, objects = np.r_[left, right], np.r_[right, left]
        used, position = np.unique(sentence_ids[subjects], return_inverse=True)
        table = pa.table(
            {
                "subject": entities[subjects].astype(np.int32),
                "relation": pa.concat_arrays([forward, backward]).cast(pa.large_string()),
                "object": entities[objects].astype(np.int32),
                "sentence": _repeated([sentence(number) for number in used], position),
                "document": _repeated(titles, owners[sentence_ids[subjects]]),
                "subject_start": spans[subjects, 0],
                "subject_end": spans[subjects, 1],
                "object_start": spans[objects, 0],
                "object_end": spans[objects, 1],
            }
        )
        return table, totals

    def _with_names(
        self, mentions: np.ndarray, names: list[np.ndarray], text: str, tokens: Tokens
    ) -> np.ndarray:
        """Add the names at these offsets as new entities, where no known one is mentioned."""
        taken = np.zeros(len(tokens.starts), bool)
        rows = mentions.tolist()
        for first, end, _ in rows:
            taken[first:end] = True
        for start, stop in names:
            first, end = np.searchsorted(tokens.starts, [start, stop])
            if first < end and not taken[first:end].any():
                name = text[tokens.starts[first] : tokens.ends[end - 1]]
                entity = self._ids.setdefault(name, len(self.totals.seen) + len(self._ids))
                rows.append([first, end, entity])
                taken[first:end] = True
        return np.array(sorted(rows), np.int64).reshape(-1, 3)


def as_text(rows: pa.Table) -> pd.DataFrame:
    """The rows of a scan, with their dictionaries spelt out."""
    plain = [
        column.dictionary.take(column.indices) if pa.types.is_dictionary(column.type) else column
        for column in (chunks.combine_chunks() for chunks in rows.columns)
    ]
    return pa.table(plain, names=rows.column_names).to_pandas()


def _batches(documents: Iterable[Document], size: int) -> Iterator[list[Document]]:
    batch, length = [], 0
    for document in documents:
        batch.append(document)
        length += len(document.text)
        if length >= size:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _offsets(tokens: Tokens, mentions: np.ndarray) -> np.ndarray:
    """Where each mention starts and ends in the text."""
    return np.column_stack([tokens.starts[mentions[:, 0]], tokens.ends[mentions[:, 1] - 1]])


def _sentence_edges(text: str, spans: np.ndarray) -> np.ndarray:
    """Where sentences start, never within a name such as `Yahoo! Japan`, and the text's end."""
    starts = np.fromiter(sentence_starts(text), np.int64)
    within = np.searchsorted(spans[:, 0], starts) > np.searchsorted(spans[:, 1], starts, "right")
    return np.r_[starts[~within], len(text)]


def _pairs(sentence_ids: np.ndarray, entities: np.ndarray, usable: np.ndarray) -> list[np.ndarray]:
    """The earlier and the later of each two mentions of different entities in one sentence."""
    ids = np.flatnonzero(usable & (entities != UNRESOLVED))
    later = np.searchsorted(sentence_ids[ids], sentence_ids[ids], "right") - np.arange(len(ids)) - 1
    left = np.repeat(np.arange(len(ids)), later)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(later) - later, later)
    differ = entities[ids[left]] != entities[ids[right]]
    return [ids[left[differ]], ids[right[differ]]]


def _paths(
    docs: dict, sentence_ids: np.ndarray, spans: np.ndarray, left: np.ndarray, right: np.ndarray
) -> list[str | None]:
    offsets = [(start, end) for start, end in spans.tolist()]
    firsts, ends = (np.searchsorted(sentence_ids, sentence_ids, side) for side in ("left", "right"))
    return [
        parsing.path_between(
            docs[sentence_ids[a]], offsets[a], offsets[b], offsets[firsts[a] : ends[a]]
        )
        for a, b in zip(left, right, strict=True)
    ]


def _repeated(values: list[str], positions: np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(
        positions.astype(np.int32), pa.array(values, pa.large_string())
    )
