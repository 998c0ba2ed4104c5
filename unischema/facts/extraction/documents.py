"""The documents in users' files, one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from unischema.errors import UnischemaError
from unischema.facts.reading import Source, Upload, read_table, unpack
from unischema.facts.reading.encoding import CodePage, as_utf8
from unischema.facts.reading.json_records import looks_like_json
from unischema.facts.reading.options import PerFile, value_for
from unischema.facts.reading.sources import ZIP, is_file, name_of, path_of
from unischema.facts.reading.vocabulary import heading_key

_TABLES = ("jsonl", "ndjson", "json", "csv", "tsv", "xlsx", "xls", "ods", "parquet")
_BINARY = (ZIP, b"%PDF", b"PAR1", b"\xd0\xcf\x11\xe0")
"""How office documents, PDF and Parquet begin. They can pass for text in some encoding."""

_TEXT_HEADINGS = (
    *("text", "body", "content", "contents", "fulltext", "sentence", "paragraph", "abstract"),
    *("article", "description"),
)
_TITLE_HEADINGS = ("title", "document", "doc", "name", "docid", "documentid", "id", "file", "url")


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    share: float = 1.0
    """Its rough share of all the text, for progress."""


@dataclass
class Corpus:
    """Iterates over documents. A file that holds no text is noted, and does not stop the rest."""

    sources: Sequence[Source]
    encoding: PerFile[str] = None
    skipped: list[str] = field(default_factory=list)
    """For each such file, a line with its name, the cause and the remedy."""
    code_pages: dict[str, CodePage] = field(default_factory=dict)
    """Those of the files that are not in Unicode."""

    def __iter__(self) -> Iterator[Document]:
        sources = [file for source in self.sources for file in _in_folder(source)]
        for source in sources:
            if not is_file(source):
                yield from _rows(source, None, 1 / len(sources))
                continue
            files = list(unpack(source))
            size = sum(len(file.data) for file in files) or 1
            for file in files:
                try:
                    yield from self._documents(file, source, len(file.data) / size / len(sources))
                except UnischemaError as error:
                    self.skipped.append(str(error))

    def decoded(self, file: Upload, source: Source) -> tuple[bytes | None, str | None]:
        """A file's text, if it is text, and its code page, which is noted."""
        encoding = value_for(self.encoding, file.name, path_of(source))
        try:
            data, found = (None, None) if file.data.startswith(_BINARY) else as_utf8(file, encoding)
        except UnischemaError:
            if encoding:
                raise
            return None, None
        if found:
            self.code_pages[file.name] = found
        return data, found.name if found else None

    def _documents(self, file: Upload, source: Source, share: float) -> Iterator[Document]:
        data, code_page = self.decoded(file, source)
        if file.suffix[1:] in _TABLES or looks_like_json(data or b""):
            yield from _rows(file, code_page, share)
        elif data is None:
            raise UnischemaError(f"{file.name} is not a text file. Save it as plain text in UTF-8.")
        else:
            yield Document(file.name, data.decode(), share)


def code_pages_of(sources: Sequence[Source], encoding: PerFile[str] = None) -> dict[str, CodePage]:
    """The code page of each of the files that are not in Unicode."""
    corpus = Corpus(sources, encoding)
    for source in filter(is_file, (file for given in sources for file in _in_folder(given))):
        for file in unpack(source):
            corpus.decoded(file, source)
    return corpus.code_pages


def _in_folder(source: Source) -> Sequence[Source]:
    """A folder's files, but for hidden ones. Any other source stands for itself."""
    if not path_of(source) or not (folder := Path(path_of(source)).expanduser()).is_dir():
        return [source]
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]


def _rows(source: Source, encoding: str | None, share: float) -> Iterator[Document]:
    """A document for each row. Without a usual heading, the text is the longest column."""
    table = read_table(source, _TEXT_HEADINGS + _TITLE_HEADINGS, encoding)
    columns = {heading_key(heading): table[heading] for heading in table.columns}
    sizes = {key: cells.str.len().sum() for key, cells in columns.items()}
    texts = columns.pop(
        max([k for k in sizes if k in _TEXT_HEADINGS] or sizes, key=sizes.__getitem__)
    )
    titles = next((columns[key] for key in _TITLE_HEADINGS if key in columns), [""] * len(table))
    for line, title, text in zip(table.index, titles, texts, strict=True):
        yield Document(title or f"{name_of(source)}:{line}", text, share / len(table))
