"""The documents in users' files, one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.reading import Source, Upload, decode, read_table, unpack
from unischema.facts.reading.records import looks_like_json
from unischema.facts.reading.sources import ZIP, name_of
from unischema.facts.reading.vocabulary import heading_key

_TABLES = ("jsonl", "ndjson", "json", "csv", "tsv", "xlsx", "xls", "ods", "parquet")
DOCUMENT_EXTENSIONS = ("txt", "md", "markdown", *_TABLES, "gz", "zip")
"""The usual endings of the files that documents can be read from."""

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
    skipped: list[str] = field(default_factory=list)
    """For each such file, a line with its name, the cause and the remedy."""

    def __iter__(self) -> Iterator[Document]:
        sources = [file for source in self.sources for file in _in_folder(source)]
        for source in sources:
            if isinstance(source, pd.DataFrame):
                yield from _rows(source, 1 / len(sources))
                continue
            files = list(unpack(source))
            size = sum(len(file.data) for file in files) or 1
            for file in files:
                try:
                    yield from _documents(file, len(file.data) / size / len(sources))
                except UnischemaError as error:
                    self.skipped.append(str(error))


def _in_folder(source: Source) -> Sequence[Source]:
    """A folder's files, but for hidden ones. Any other source stands for itself."""
    if isinstance(source, Upload | pd.DataFrame) or not Path(source).expanduser().is_dir():
        return [source]
    folder = Path(source).expanduser()
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]


def _documents(file: Upload, share: float) -> Iterator[Document]:
    if file.suffix[1:] in _TABLES or looks_like_json(file.data):
        yield from _rows(file, share)
        return
    try:
        # These two can pass for text in some encoding.
        text = None if file.data.startswith((ZIP, b"%PDF")) else decode(file)
    except UnischemaError:
        text = None
    if text is None:
        raise UnischemaError(f"{file.name} is not a text file. Save it as plain text in UTF-8.")
    yield Document(file.name, text, share)


def _rows(source: Upload | pd.DataFrame, share: float) -> Iterator[Document]:
    """A document for each row. Without a telling heading, the text is the longest column."""
    table = read_table(source, _TEXT_HEADINGS + _TITLE_HEADINGS)
    columns = {heading_key(heading): table[heading] for heading in table.columns}
    sizes = {key: cells.str.len().sum() for key, cells in columns.items()}
    texts = columns.pop(
        max([k for k in sizes if k in _TEXT_HEADINGS] or sizes, key=sizes.__getitem__)
    )
    titles = next((columns[key] for key in _TITLE_HEADINGS if key in columns), [""] * len(table))
    for line, title, text in zip(table.index, titles, texts, strict=True):
        yield Document(title or f"{name_of(source)}:{line}", text, share / len(table))
