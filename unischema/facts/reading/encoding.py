"""Text in any encoding, as UTF-8."""

import codecs
import io
import re
from collections.abc import Iterable
from itertools import filterfalse, islice
from typing import NamedTuple

import chardet

from unischema.errors import UnischemaError
from unischema.facts.reading.sources import Upload

_SAMPLE_LINES = 1_000
"""More than chardet's statistics use, which is 16 KB."""
_WORD = re.compile(r'[^ \t\n,;|"]{1,30}')
_WORDS_SHOWN = 5


class CodePage(NamedTuple):
    """The encoding of a file that is not in Unicode, and some words that it decides."""

    name: str
    words: list[str]

    def note(self, file: str) -> str:
        return (
            f"{file} is not in Unicode, and was read as {self.name}: {', '.join(self.words)}. "
            "If that looks wrong, choose another encoding."
        )


def as_utf8(file: Upload, encoding: str | None = None) -> tuple[bytes, CodePage | None]:
    """A file's text with `\\n` line ends, and its code page if it was not in Unicode.

    `encoding` is for a file that is not in Unicode, so one value can serve a mixed folder.
    """
    found = _detect(file.data)
    encoding = found if found.lower().startswith("utf") else encoding or found or "utf-8"
    try:
        name = codecs.lookup(encoding).name
        is_ascii = not name.startswith("utf") and file.data.isascii()
        text = "" if is_ascii else file.data.decode(name)
        data = file.data if is_ascii or name == "utf-8" else text.encode()
    except LookupError:
        raise UnischemaError(f"There is no encoding {encoding}. Give one such as cp1250.") from None
    except UnicodeError as error:
        line = file.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UnischemaError(
            f"{file.name} is not text in the encoding {encoding} (line {line}). Choose another "
            "encoding, or save it as UTF-8."
        ) from None
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if name.startswith("utf") or is_ascii:
        return data, None
    words = (word for line in _accented(io.BytesIO(data)) for word in _WORD.findall(line.decode()))
    return data, CodePage(name, list(dict.fromkeys(filterfalse(str.isascii, words)))[:_WORDS_SHOWN])


def _detect(data: bytes) -> str:
    # Most lines of a table are ASCII, and would drown the few names that tell the code page.
    lines = io.BytesIO(data)
    sample = b"".join([lines.readline(), *_accented(() if data.isascii() else lines)])
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        exclude_encodings=["utf-7", "hz"],  # plain ASCII names can pass for these
    )
    return found["encoding"] or ""


def _accented(lines: Iterable[bytes]) -> Iterable[bytes]:
    return islice(filterfalse(bytes.isascii, lines), _SAMPLE_LINES)
