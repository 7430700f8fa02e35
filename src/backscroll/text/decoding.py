"""Bytes to text."""

import io
from typing import BinaryIO, TextIO

_SAMPLE_BYTES = 1 << 20


def open_text(file: BinaryIO) -> TextIO:
    """Read a seekable file as text, whatever its encoding, byte-order mark and line ends."""
    from charset_normalizer import from_bytes

    start = file.tell()
    guess = from_bytes(file.read(_SAMPLE_BYTES)).best()
    file.seek(start)
    return io.TextIOWrapper(file, guess.encoding if guess else "utf-8-sig", errors="replace")
