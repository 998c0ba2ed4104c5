"""RDF graphs, with a readable name for each IRI: its label, its prefixed name or its last part."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyoxigraph as ox

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid, Skip
from unischema.facts.reading.names import clean_name
from unischema.facts.reading.vocabulary import TRIPLE

_LABELS = (
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://www.w3.org/2004/02/skos/core#prefLabel",
)
_BASE = "file:///"


@dataclass(frozen=True)
class _Graph:
    name: str
    format: str
    triples: np.ndarray
    """(triples, 3) term ids."""
    lines: list[int]
    skipped: list[Skip]


class Graphs:
    """The graphs of one load. They are named together, so that an IRI has one name in all."""

    def __init__(self) -> None:
        self._graphs: list[_Graph] = []
        self._ids: dict[object, int] = {}
        self._labels: dict[object, tuple[bool, str]] = {}
        self._prefixes: dict[str, str] = {}

    def add(self, name: str, data: bytes, extension: str) -> None:
        """Parse a file. A triple's position stands for its line."""
        format = ox.RdfFormat.from_extension(extension)
        assert format is not None
        ids, lines, skipped, number = [], [], [], 0
        try:
            parser = ox.parse(data, format, base_iri=_BASE, lenient=True)
            for number, quad in enumerate(parser, 1):
                subject, predicate, value = quad.subject, quad.predicate, quad.object
                if isinstance(value, ox.Literal):
                    if predicate.value in _LABELS:
                        self._note_label(self._key(subject), value)
                        continue
                    if len(value.value) > limits.NAME_LENGTH.most:
                        skipped.append((number, "a text too long for a name", str(quad)))
                        continue
                for term in (subject, predicate, value):
                    ids.append(self._ids.setdefault(self._key(term), len(self._ids)))
                lines.append(number)
                limits.ROWS.check(number, name)
        except SyntaxError as error:
            raise UnischemaError(
                f"{name} is not valid {format.name}: {clean_name(error.msg)}. Mend it there."
            ) from error
        self._prefixes |= {iri: prefix for prefix, iri in parser.prefixes.items()}
        triples = np.array(ids, np.int32).reshape(-1, 3)
        self._graphs.append(_Graph(name, format.name, triples, lines, skipped))

    def grids(self) -> Iterator[Grid]:
        names = pd.array(self._names(), dtype="str")
        for graph in self._graphs:
            columns = {at: names.take(ids) for at, ids in enumerate(graph.triples.T)}
            cells = pd.DataFrame(columns, index=graph.lines)
            yield Grid(graph.name, graph.format, cells, list(TRIPLE), graph.skipped)

    def _key(self, term: object) -> object:
        """A blank node belongs to its file."""
        return (len(self._graphs), term.value) if isinstance(term, ox.BlankNode) else term

    def _note_label(self, term: object, label: ox.Literal) -> None:
        foreign = (label.language or "en").split("-")[0] != "en"
        if text := clean_name(label.value):
            self._labels[term] = min((foreign, text), self._labels.get(term, (True, text)))

    def _names(self) -> list[str]:
        """Each term's plainest name that no other IRI or blank node has."""
        blanks: dict[object, int] = {}
        options = [self._options(term, blanks) for term in self._ids]
        nodes = [at for at, term in enumerate(self._ids) if not isinstance(term, ox.Literal)]
        names = [choices[0] for choices in options]
        for level in (1, 2):
            uses = Counter(names[at] for at in nodes)
            for at in nodes:
                if uses[names[at]] > 1:
                    names[at] = options[at][level]
        return names

    def _options(self, term: object, blanks: dict[object, int]) -> Sequence[str]:
        if isinstance(term, ox.Literal):
            return [term.value]
        if isinstance(term, ox.NamedNode):
            full = term.value.removeprefix(_BASE)
            local = re.split("[/#]", full.rstrip("/#"))[-1] or full
            prefix = self._prefixes.get(term.value.removesuffix(local))
            short = full if prefix is None else f"{prefix}:{local}"
            plain = clean_name(unquote(local)) or full
        else:
            # Parsers name anonymous nodes at random, and a load must be repeatable.
            plain = short = full = (
                f"_:{blanks.setdefault(term, len(blanks) + 1)}"
                if isinstance(term, tuple)
                else str(term)
            )
        if term not in self._labels:
            return plain, short, full
        label = self._labels[term][1]
        return label, f"{label} ({short})", f"{label} ({full})"
