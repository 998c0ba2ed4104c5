"""RDF graphs, with a readable name for each IRI: its label, its prefixed name or its last part."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any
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
_TURTLE = re.compile(
    rb"(?:\s|#[^\n]*\n)*+(?:@prefix\s|@base\s|(?i:prefix) +\S*: *<"
    rb"|(?:<[^>\s]+>|_:\S+)[ \t]+<[^>\s]+>[ \t]+[^\n]*\.[ \t]*(?:\n|$))"
)
_RDF_XML = re.compile(rb"(?s)\s*(<[?!].*?)?<\w+:RDF\s")
_XML_DECLARATION = re.compile(rb"\A\s*<\?xml[^>]*>")


def rdf_format(extension: str, data: bytes) -> str | None:
    """The usual extension of the text's RDF syntax, if it is RDF."""
    if extension in ("nt", "nq", "ttl", "trig", "n3", "rdf"):
        return extension
    top = data[:100_000]
    return "ttl" if _TURTLE.match(top) else "rdf" if _RDF_XML.match(top) else None


class Graphs:
    """The graphs of one load. They are parsed as ids of terms, and then named together."""

    def __init__(self) -> None:
        self._ids: dict[Any, int] = {}
        self._labels: dict[Any, tuple[int, str]] = {}
        self._prefixes: dict[str, str] = {}
        self._predicates: set[int] = set()
        self._files = 0

    def parse(self, name: str, data: bytes, extension: str) -> Grid:
        """A table of term ids. A triple's position stands for its line."""
        format = ox.RdfFormat.from_extension(extension)
        assert format is not None
        self._files += 1
        ids, lines, formulas = [], [], set()
        skipped: list[Skip] = []
        try:
            # The text is UTF-8 by now, whatever it declares.
            text = _XML_DECLARATION.sub(b"", data) if extension == "rdf" else data
            parser = ox.parse(text, format, base_iri=_BASE, lenient=True)
            for number, quad in enumerate(parser, 1):
                subject, predicate, value = quad.subject, quad.predicate, quad.object
                limits.ROWS.check(number, name)
                if extension == "n3" and isinstance(quad.graph_name, ox.BlankNode):
                    formulas.add(quad.graph_name)
                is_literal = isinstance(value, ox.Literal)
                if isinstance(value, ox.Triple) or (formulas and not formulas.isdisjoint(quad)):
                    skipped.append((number, "a quoted triple, which is not asserted", str(quad)))
                elif isinstance(value, ox.Literal) and predicate.value in _LABELS:
                    self._note_label(self._key(subject), value)
                elif is_literal and len(value.value) > limits.NAME_LENGTH.most:
                    skipped.append((number, "a text too long for a name", str(quad)))
                else:
                    for term in (subject, predicate, value):
                        ids.append(self._ids.setdefault(self._key(term), len(self._ids)))
                    lines.append(number)
        except SyntaxError as error:
            raise UnischemaError(
                f"{name} cannot be read as {format.name}: {clean_name(error.msg)}. Mend it there."
            ) from error
        self._prefixes |= {iri: prefix for prefix, iri in parser.prefixes.items()}
        self._predicates.update(ids[1::3])
        cells = pd.DataFrame(np.array(ids, np.int32).reshape(-1, 3), index=lines)
        return Grid(name, format.name, cells, list(TRIPLE), skipped, keyed=True)

    @staticmethod
    def holds(grid: Grid) -> bool:
        """Whether a table is one of term ids."""
        return bool((grid.cells.dtypes == np.int32).any())

    def named(self, grid: Grid) -> Grid:
        columns = {at: self._names.take(ids.to_numpy()) for at, ids in grid.cells.items()}
        return replace(grid, cells=pd.DataFrame(columns, index=grid.cells.index))

    def _key(self, term: object) -> object:
        """A blank node belongs to its file."""
        return (self._files, term.value) if isinstance(term, ox.BlankNode) else term

    def _note_label(self, term: object, label: ox.Literal) -> None:
        """English comes first, then a label without a language, then the others."""
        language = (label.language or "").lower()
        rank = 0 if language == "en" else 1 if language.startswith("en-") else 2 + bool(language)
        if text := clean_name(label.value):
            self._labels[term] = min((rank, text), self._labels.get(term, (rank, text)))

    @cached_property
    def _names(self) -> pd.api.extensions.ExtensionArray:
        """Each term's plainest name that no other has. A literal may need quotes for that."""
        terms = list(self._ids)
        nodes = [at for at, term in enumerate(terms) if not isinstance(term, ox.Literal)]
        iris = {at: terms[at].value for at in nodes if isinstance(terms[at], ox.NamedNode)}
        folders = {at: _folder(iri) for at, iri in iris.items()}
        members = Counter(folder for at, folder in folders.items() if at not in self._predicates)
        spaces = {folder: _namespace(folder, members) for folder in members}
        # Parsers name anonymous nodes at random, and a load must be repeatable.
        blanks = {at: f"_:{n}" for n, at in enumerate((at for at in nodes if at not in iris), 1)}
        choices = {}
        for at in nodes:
            plain = short = full = blanks.get(at) or iris[at].removeprefix(_BASE)
            if at in iris:
                space = folders[at] if at in self._predicates else spaces[folders[at]]
                local = iris[at].removeprefix(space).rstrip("/#")
                short = f"{self._prefixes[space]}:{local}" if space in self._prefixes else full
                plain = clean_name(unquote(local)) or full
            label = self._labels.get(terms[at], (0, ""))[1]
            if label:
                plain, short, full = label, f"{label} ({short})", f"{label} ({full})"
            choices[at] = plain, short, full
        names = {at: options[0] for at, options in choices.items()}
        for level in (1, 2):
            uses = Counter(names.values())
            names |= {at: choices[at][level] for at, name in names.items() if uses[name] > 1}
        taken = {name for at, name in names.items() if at not in self._predicates}
        for at, term in enumerate(terms):
            if at not in names:
                names[at] = f'"{text}"' if (text := clean_name(term.value)) in taken else text
        return pd.array([names[at] for at in range(len(terms))], dtype="str")


def _folder(iri: str) -> str:
    bare = iri.rstrip("/#")
    return iri[: bare.rfind("#" if "#" in bare else "/") + 1]


def _namespace(folder: str, members: Counter[str]) -> str:
    """The part of a folder that is not part of the names in it, as `AC/` is of `AC/DC`.

    Of the folders along its path, it is the one with the most entities directly in it.
    """
    if found := re.match(r".*#|.*?/(?:resource|wiki)/(?=[^/]*[^a-z/])", folder):
        return found[0]
    above = [folder[: slash.end()] for slash in re.finditer("/", folder[:500])]
    return max([*above, folder], key=members.__getitem__)
