"""Bytes to text."""

import io
from typing import BinaryIO, TextIO

_SAMPLE_BYTES = 4_000_000
# What chat apps, editors and spreadsheets write. Rarer code pages would only win wrong guesses.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5"),
)


def open_text(file: BinaryIO) -> TextIO:
    """Read a seekable file as text, whatever its encoding, byte-order mark and line ends."""
    from chardet import detect

    start = file.tell()
    guess = detect(file.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    file.seek(start)
    encoding = "utf-8" if guess["encoding"] in ("ascii", None) else guess["encoding"]
    return io.TextIOWrapper(file, encoding, errors="replace")
