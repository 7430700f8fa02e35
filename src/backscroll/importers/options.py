"""What the person importing can tell us that the files do not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from urllib.parse import quote
from zoneinfo import ZoneInfo

from backscroll.errors import InputError
from backscroll.importers.columns import HEADINGS
from backscroll.messages import checked_id

DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    owner: str | None = None  # whose personal export this is
    timezone: str | None = None  # of times that name none; UTC by default
    date_order: str | None = None  # for files that do not settle it themselves
    columns: Mapping[str, str] = field(default_factory=dict)  # message field: the table's column
    conversation: str | None = None  # for files that do not say which chat they hold
    private_to: str | None = None  # an untrusted uploader, who alone may read the result
    dry_run: bool = False

    def __post_init__(self) -> None:
        for name in ("owner", "conversation", "private_to"):
            if (value := getattr(self, name)) is not None:
                checked_id(value, name)
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"Unknown --date-order {self.date_order!r}: use dmy, mdy or ymd.")
        for name in self.columns:
            if name not in HEADINGS:
                raise InputError(f"--map has no field {name!r}: use {', '.join(HEADINGS)}.")
        _ = self.zone  # a misspelt zone is refused before any file is read

    @cached_property
    def zone(self) -> tzinfo:
        try:
            return UTC if self.timezone in (None, "utc") else ZoneInfo(str(self.timezone))
        except (LookupError, ValueError, OSError):
            raise InputError(
                f"Unknown time zone {self.timezone!r}: give --timezone a name like Europe/Berlin."
            ) from None

    @cached_property
    def namespace(self) -> str:
        """What precedes the conversations and people of an untrusted upload."""
        return f"import:{quote(self.private_to, safe='')}:" if self.private_to else ""
