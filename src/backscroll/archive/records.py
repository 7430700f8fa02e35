"""The export's format: JSON Lines, each an object with one key that names its kind.

A header comes first, then tombstones, conversations and their messages, ledgers, documents,
and last an `end` line, whose absence shows that a file was cut short.
"""

from dataclasses import dataclass

HEADER = "backscroll_export"
VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Cover:
    id: str
    title: str | None = None
    owner: str | None = None
