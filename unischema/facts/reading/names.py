"""One spelling for each name, and cell values as the text that the user saw."""

import datetime
import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Unicode's spaces, with the invisible ones that copying from the web leaves around a name.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\0"
_BREAKS = re.compile("[\0\t-\r\x1c-\x1f\x85\u2028\u2029]+")
_GAPS = re.compile(_BREAKS.pattern + "|[\xa0\u2000-\u200a\u202f\u205f\u3000]")
NAME_KEYS = ("name", "label", "text", "value", "id")
"""Where a nested record has its name."""


def clean_text(text: str) -> str:
    """Composed (NFC), without surrounding spaces."""
    return unicodedata.normalize("NFC", text.strip(_SPACES))


def clean_name(name: str) -> str:
    """Like `clean_text`, and tabs, line breaks and spaces such as the no-break one become a space.

    >>> clean_name(" New\\nYork\\xa0City ")
    'New York City'
    """
    is_plain = name.isascii() and name.isprintable()
    return name.strip() if is_plain else _GAPS.sub(" ", clean_text(name))


def as_name(value: object) -> str:
    """A name from a caller or a command line. It keeps no-break spaces, which old models have.

    >>> as_name(42.0)
    '42'
    """
    # Under an ASCII locale, Python hands over the bytes of other letters as surrogates.
    text = as_text(value).encode(errors="surrogateescape").decode(errors="replace")
    return _BREAKS.sub(" ", clean_text(text))


def clean_column(column: pd.Series, clean: Callable[[str], str] = clean_name) -> pd.Series:
    """`clean` applied to every cell. Only the distinct cells that it could change reach Python."""
    cells = pa.chunked_array(pa.array(column, pa.large_string()))
    suspect = np.concatenate([np.zeros(0, bool), *map(_could_change, cells.chunks)])
    if not suspect.any():
        return column
    codes, distinct = column[suspect].factorize()
    before = [str(name) for name in distinct.tolist()]
    after = [clean(name) for name in before]
    if after == before:
        return column
    cleaned = pa.array(after, pa.large_string()).take(codes)
    cells = pc.replace_with_mask(cells.combine_chunks(), pa.array(suspect), cleaned)
    return pd.Series(pd.array(cells, dtype="str"), index=column.index)


def _could_change(cells: pa.LargeStringArray) -> np.ndarray:
    """The cells with a space at an end, or with any byte that is not printable ASCII."""
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    letters = np.frombuffer(data or b"", np.int8)[ends[0] : ends[-1]]
    if not len(letters):
        return np.zeros(len(cells), bool)
    ends = ends - ends[0]
    suspect = letters.take(ends[:-1], mode="clip") == ord(" ")
    suspect |= letters[ends[1:] - 1] == ord(" ")
    # As signed numbers, the bytes beyond ASCII lie below the space too.
    suspect[np.searchsorted(ends, np.flatnonzero(letters < ord(" ")), "right") - 1] = True
    return suspect


def as_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it: 42.0 is `42`, and a date has no time of day."""
    match value:
        case str():
            return value
        case _ if value is None or value is pd.NA or value is pd.NaT:
            return ""
        case bool() | np.bool_():
            return "TRUE" if value else "FALSE"
        case float() | np.floating():
            if abs(float(value)) >= 1e16:  # a long id, which `str` would give an exponent
                return np.format_float_positional(value, trim="-")
            return "" if np.isnan(value) else str(value).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case bytes():
            return value.decode(errors="replace")
        case list() | np.ndarray():
            return " ".join(map(as_text, value))
        case dict() if not value.keys().isdisjoint(NAME_KEYS):
            return as_text(next(value[key] for key in NAME_KEYS if key in value))
    return str(value)


def text_column(column: pd.Series) -> pd.Series:
    """`as_text` for a column of any type."""
    if isinstance(column.dtype, pd.StringDtype) or pd.api.types.is_integer_dtype(column):
        return column.astype("str").fillna("")
    if column.dtype == object:  # factorizing would take 1 and True for one value
        return pd.Series([as_text(value) for value in column], index=column.index, dtype="str")
    codes, distinct = column.factorize()
    texts = pd.Index([*map(as_text, pd.Index(distinct).array), ""], dtype="str").array
    return pd.Series(texts.take(codes), index=column.index)


def as_numbers(column: pd.Series) -> pd.Series:
    """Cells as floats, with a decimal point or comma; NaN where there is no number."""
    plain = clean_column(column).str.replace("−", "-")
    # Beside a decimal mark, the other mark can only group thousands.
    for grouped, mark in ((r",[0-9]{3}\.", ","), (r"\.[0-9]{3},", "."), (" [0-9]{3}", " ")):
        if (found := plain.str.contains(grouped)).any():
            plain = plain.mask(found, plain.str.replace(mark, ""))
    plain = plain.str.replace(",", ".")
    is_number = plain.str.fullmatch(r"(?i)[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf)")
    numbers = pc.cast(pa.array(plain.where(is_number)), pa.float64())
    return pd.Series(numbers.to_numpy(zero_copy_only=False), index=column.index)
