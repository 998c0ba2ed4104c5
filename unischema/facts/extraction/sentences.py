"""Paragraphs and sentences."""

import re
import unicodedata
from collections.abc import Iterator

from sentencex import get_sentence_boundaries

_WINDOW = 6000
"""The splitter's time grows with the square of a paragraph's length, so it gets this much."""
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\([^()\s]{1,2000}\)")
_BLOCK = re.compile(r"\n[ \t]*(?:\n|[-*+•] |\d{1,3}[.)] |(?=\||#+ ))")
_QUOTES = ('"', "“", "”", "‘", " '")
_HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
_ENDS_A_SENTENCE = re.compile(r"[.!?:。][\"'”’)*_]{0,3}[ \t]*$", re.MULTILINE)


def tidy(text: str) -> str:
    """One paragraph, heading or list item per line, with single spaces and no link targets.

    >>> tidy("# Oslo\\nIt lies in\\n[Norway](norway.md).\\n- One\\n- Two")
    'Oslo\\nIt lies in Norway.\\nOne\\nTwo'
    """
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "\n" not in text:
        return _spaced(text)
    lines: list[str] = []
    for block in _BLOCK.split(_HEADING.sub(r"\n\1\n", text)):
        # In prose a line break is only wrapping. Without full stops, it is all that there is.
        lines += [block] if _ENDS_A_SENTENCE.search(block) else block.split("\n")
    return "\n".join(filter(None, map(_spaced, lines)))


def _spaced(line: str) -> str:
    return line.strip() if line.isprintable() and "  " not in line else " ".join(line.split())


def sentence_starts(text: str) -> Iterator[int]:
    """Where the sentences of tidy text begin."""
    offset = 0
    # The splitter never ends a sentence within quotes, so one stray mark would join dozens.
    unquoted = text
    for quote in _QUOTES:
        unquoted = unquoted.replace(quote, " " * len(quote))
    for line in unquoted.split("\n"):
        yield offset
        at = 0
        while True:
            found = get_sentence_boundaries("en", line[at : at + _WINDOW])[1:]
            for sentence in found:
                start = offset + at + sentence["start_index"]
                yield start - (text[start - 1] in "\"“'‘")
            if at + _WINDOW >= len(line):
                break
            at += found[-1]["start_index"] if found else _WINDOW
        offset += len(line) + 1
