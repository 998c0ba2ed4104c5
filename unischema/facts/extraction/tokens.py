"""Text as words and signs. Names and documents are cut the same way, so that they can be matched.

A batch of text is handled as one array of code points, which spares a Python step per word.
"""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

_GAP, _LETTER, _SIGN = range(3)
_LOOKALIKES = str.maketrans("‘’ʼ“”„‐‑–—", "'''\"\"\"----")
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI")
"""Scripts without spaces, where a name may start at any character."""


@dataclass(frozen=True, eq=False)
class Tokens:
    """A token is a run of letters and digits, a single sign, or a line break."""

    starts: np.ndarray
    ends: np.ndarray
    """Where each token stands in the text."""
    folded: str
    """The tokens in lower case, with one space before, between and after them."""
    spaces: np.ndarray
    """Where those spaces stand in `folded`: token `i` follows `spaces[i]`."""

    @classmethod
    def of(cls, text: str) -> Self:
        """
        >>> Tokens.of("Saint-Denis,  Réunion’s capital").folded
        " saint - denis , réunion ' s capital "
        """
        classes, lower = _tables()
        codes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
        kinds = classes.take(codes, mode="clip")
        inside = kinds != _GAP
        joined = (kinds[1:] == _LETTER) & (kinds[:-1] == _LETTER)
        starts = np.flatnonzero(inside & np.r_[True, ~joined])
        ends = np.flatnonzero(inside & np.r_[~joined, True]) + 1
        spaces = np.r_[0, np.cumsum(ends - starts + 1)]
        is_space = np.zeros(spaces[-1] + 1, bool)
        is_space[spaces] = True
        folded = np.full(len(is_space), ord(" "), "<u4")
        folded[~is_space] = lower[codes[inside]]
        return cls(starts, ends, folded.tobytes().decode("utf-32-le"), spaces)


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """The class and the lower case of each code point. Those beyond 16 bits count as signs."""
    characters = [chr(code) for code in range(0x10000)]
    lower = np.arange(0x110000, dtype="<u4")
    lower[:0x10000] = [ord(sign.lower()[0].translate(_LOOKALIKES)) for sign in characters]
    lower[ord("ς")] = ord("σ")
    return np.array([_class_of(character) for character in characters], np.int8), lower


def _class_of(character: str) -> int:
    category = unicodedata.category(character)
    # Underscores join the words of KB names, and like stars they mark emphasis in Markdown.
    if character in "_*`" or (character != "\n" and category in ("Zs", "Zl", "Zp", "Cc", "Cf")):
        return _GAP
    is_letter = category[0] in "LMN" and not unicodedata.name(character, "").startswith(_UNSPACED)
    return _LETTER if is_letter else _SIGN
