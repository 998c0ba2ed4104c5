"""Text in any encoding, as UTF-8."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from itertools import islice

import pyarrow as pa

from unischema.errors import UnischemaError
from unischema.facts.reading.sources import Upload

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CODE_PAGES = [
    *("cp1252", "cp1251", "cp1250", "cp932", "gb18030", "cp949", "cp950"),
    *("cp1253", "cp1254", "cp1255", "cp1256"),
]
"""A few names are often too little to tell these apart, and then the earlier one wins."""
_ACCENTED_CELL = re.compile(rb"(?<![^\t\n\r,;])[^\t\n\r,;\x80-\xff]*+[\x80-\xff][^\t\n\r,;]{0,200}")


def decode(file: Upload) -> str:
    """The text of a file, whatever its encoding, with `\\n` line ends."""
    return as_utf8(file)[0].decode()


def as_utf8(file: Upload) -> tuple[bytes, str | None]:
    """Like `decode`, but as UTF-8, which seldom needs a copy; and any other encoding it had."""
    data, encoding = file.data.removeprefix(BOM_UTF8), None
    top = data[:400]
    wide = top.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or top.count(0) > len(top) / 8
    if wide or not _is_utf8(data):
        try:
            encoding = _detect(data, _WIDE) if wide else _code_page(data)
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise UnischemaError(
                f"{file.name} is not text in one known encoding. Save it as UTF-8 CSV or as xlsx."
            ) from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, encoding


def as_string(data: bytes | memoryview) -> pa.LargeStringArray:
    """An array of one string, without a copy."""
    ends = pa.array([0, len(data)]).buffers()[1]
    return pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data))


def _is_utf8(data: bytes) -> bool:
    try:
        as_string(data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _code_page(data: bytes) -> str:
    # Most of a table is ASCII, which would drown the few names that tell the code page.
    sample = b" ".join(found[0] for found in islice(_ACCENTED_CELL.finditer(data), 2_000))
    high = [byte for byte in sample if byte > 127]
    not_utf8 = len(sample) - len(sample.decode(errors="ignore").encode())
    if 0 in data or not_utf8 < len(high) / 4:  # not text, or UTF-8 with some damage
        raise UnicodeError
    return _detect(sample, _CODE_PAGES) if len(set(high)) > 3 else _CODE_PAGES[0]


def _detect(sample: bytes, encodings: list[str]) -> str:
    from charset_normalizer import from_bytes

    ranked = [
        (reading.chaos, encodings.index(name))
        for reading in from_bytes(sample, cp_isolation=encodings)
        for name in reading.could_be_from_charset
        if name in encodings
    ]
    return encodings[min(ranked)[-1] if ranked else 0]
