"""Documents and a KB become one fact table."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unischema.errors import UnischemaError
from unischema.facts.annotations import ANY_RELATION, EVIDENCE_COLUMNS
from unischema.facts.extraction.documents import Corpus, code_pages_of
from unischema.facts.extraction.entity_list import read_entities
from unischema.facts.extraction.extraction_report import ExtractionReport, left_out, some
from unischema.facts.extraction.mentions import Matcher
from unischema.facts.extraction.scanning import Scanner, ScanTotals, as_text
from unischema.facts.reading import Source, read_facts
from unischema.facts.reading.limits import within_memory
from unischema.facts.reading.options import PerFile, value_for
from unischema.facts.reading.sources import as_sources, name_of, path_of
from unischema.facts.table import EMPTY, TEXT, Facts
from unischema.progress import Callback, Progress, progress_bar
from unischema.threads import in_parallel

_READING = 0.7
"""The share of the time that goes into the text, as opposed to the table."""


@dataclass(frozen=True, eq=False)
class Extracted:
    facts: Facts
    """The KB's facts and the pattern facts, with evidence and aliases."""
    report: ExtractionReport


@within_memory()
def extract(
    documents: Source | Sequence[Source],
    kb: Facts | Source,
    entities: Source | None = None,
    spacy: str | None = None,
    watch: Callback | None = None,
    encoding: PerFile[str] = None,
) -> Extracted:
    """Find the KB's entities in documents, and add a pattern fact for each two in a sentence.

    Args:
        documents: Text or Markdown files, folders or zips of them, or tables with a text column.
            A string is a path, so give pasted text as an `Upload`.
        kb: The known facts, or a table of them.
        entities: A table of entities and their aliases. It may add entities that the KB lacks.
        spacy: A spaCy pipeline or its folder, for dependency paths and for further named entities.
        watch: A function that is called with the progress. By default, long work shows a bar.
        encoding: The code page of files that are not in Unicode, or code pages by file name.

    Returns:
        The `facts` of the KB and of the text together, and a `report` on how far they overlap.

    >>> from unischema.facts.reading import Upload
    >>> text = Upload("pasted", b"Oslo is the capital of Norway.")
    >>> list(extract(text, Upload("kb", b"Oslo,located in,Norway")).facts.relations)
    ['X is capital of Y', 'Y is capital of X', 'located in']
    """
    with progress_bar(watch) as watch:
        return _extract(Corpus(as_sources(documents), encoding), kb, entities, spacy, watch)


def _extract(
    corpus: Corpus, kb: Facts | Source, entities: Source | None, spacy: str | None, watch: Callback
) -> Extracted:
    watch(Progress("Reading the knowledge base", 0))
    encoding = corpus.encoding
    if not isinstance(kb, Facts):
        kb = read_facts(kb, encoding=value_for(encoding, name_of(kb), path_of(kb)))
    aliases = kb.aliases.assign(entity=kb.entities.take(kb.aliases["entity"].to_numpy()))
    attributes = None
    if entities is not None:
        corpus.code_pages |= code_pages_of([entities], encoding)
        code_page = next((found.name for found in corpus.code_pages.values()), None)
        listed, attributes = read_entities(entities, kb.entities, code_page)
        aliases = pd.concat([aliases, listed])
    names = kb.entities.append(pd.Index(aliases["entity"]).difference(kb.entities))
    aliases = aliases[aliases["entity"] != aliases["alias"]]
    scanner = Scanner(Matcher(names, _with_ids(aliases, names)), spacy)

    rows = scanner.scan(corpus, lambda at: watch(Progress(at.stage, _READING * at.fraction)))
    if not len(rows):
        raise _nothing_found(scanner.totals, corpus, kb)
    watch(Progress("Indexing facts", _READING))
    facts = _join(kb, rows, watch)
    if attributes is not None and attributes.shape[1] > 1:
        both = pd.concat([facts.attributes, facts.with_attributes(attributes).attributes])
        facts = replace(facts, attributes=_tidied(both))
    facts = replace(facts, aliases=_with_ids(aliases, facts.entities))
    report = ExtractionReport.of(facts, kb, names, scanner.totals, corpus)
    watch(Progress("Indexing facts", 1))
    return Extracted(facts, report)


def _with_ids(table: pd.DataFrame, entities: pd.Index) -> pd.DataFrame:
    """The rows about these entities, with ids for the names in the column `entity`."""
    ids = entities.get_indexer(pd.Index(table["entity"])).astype(np.int32)
    return _tidied(table.assign(entity=ids)[ids >= 0])


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop_duplicates().sort_values(list(table.columns), ignore_index=True)


def _join(kb: Facts, rows: pa.Table, watch: Callback) -> Facts:
    """One table of the KB, with all that it knows, and the rows of a scan."""
    found = as_text(rows.select(["subject", "relation", "object"])).assign(kind=TEXT)
    facts = Facts.from_frame(pd.concat([kb.to_frame(), found], ignore_index=True))
    watch(Progress("Indexing sentences", 0.85))

    def pair_ids(slots: np.ndarray) -> np.ndarray:
        padding = (0, 0), (0, facts.arity - slots.shape[1])
        return facts.find_pairs(np.pad(slots, padding, constant_values=EMPTY)).astype(np.int32)

    def ids_of(slot: str) -> np.ndarray:
        (names,) = rows[slot].chunks
        return facts.entities.get_indexer(pd.Index(names.dictionary, dtype="str"))[names.indices]

    pairs, relations = in_parallel(
        operator.call,
        [
            lambda: pair_ids(np.column_stack([ids_of("subject"), ids_of("object")])),
            lambda: pc.index_in(rows["relation"], pa.array(facts.relations)).to_numpy(),
        ],
    )
    order = np.lexsort((relations, pairs))
    evidence = as_text(rows.select(list(EVIDENCE_COLUMNS)).take(order))
    evidence.insert(0, "pair", pairs[order])
    evidence.insert(1, "relation", relations[order])

    # The last entry keeps `EMPTY`, which is -1, as it is.
    entity = np.r_[facts.entities.get_indexer(kb.entities), EMPTY].astype(np.int32)
    pair = pair_ids(entity[kb.pairs])
    found_at = pc.index_in(pa.array(kb.relations), pa.array(facts.relations)).to_numpy()
    relation = np.r_[found_at, ANY_RELATION].astype(np.int32)

    def renumbered(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(pair=pair[table["pair"]], relation=relation[table["relation"]])

    if len(kb.evidence):
        evidence = _tidied(pd.concat([renumbered(kb.evidence), evidence]))
    return replace(
        facts,
        evidence=evidence,
        context=renumbered(kb.context),
        attributes=kb.attributes.assign(entity=entity[kb.attributes["entity"]]),
    )


def _nothing_found(totals: ScanTotals, corpus: Corpus, kb: Facts) -> UnischemaError:
    if not totals.documents:
        cause = corpus.skipped[0] if corpus.skipped else "There is no text. Give some documents."
    elif totals.long_sentences:
        cause = f"No pattern was found. {left_out(totals.long_sentences)}"
    elif totals.ambiguities.left_out:
        cause = (
            f"No pattern was found, and aliases that fit several entities were left out "
            f"({some(list(totals.ambiguities.left_out))}). Give each alias to one entity."
        )
    elif not totals.mentions:
        cause = (
            f"The text mentions none of the KB's names ({some(kb.entities.tolist())}). Add a list "
            "of aliases as the text spells them, or documents about these entities."
        )
    else:
        cause = (
            "No sentence mentions two entities, so there is no pattern. Add more documents, or a "
            "list of entities and aliases."
        )
    return UnischemaError(cause)
