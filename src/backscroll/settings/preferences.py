"""What one person wants to be told, and when. The operator's defaults have the same shape."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from backscroll.errors import InputError
from backscroll.messages import as_utc, checked_id, clean

_DAY = 24 * 60
_CLOCK = r"([01]?[0-9]|2[0-3]|24(?=:00|[^:]|$))(?::([0-5][0-9]))?"
_HOURS = re.compile(rf"\s*{_CLOCK}\s*(?:-|–|to)\s*{_CLOCK}\s*")


def _span(hours: str) -> tuple[int, int]:
    """The start and the end, in minutes after midnight."""
    if not (match := _HOURS.fullmatch(hours)):
        raise ValueError("give two times of day, such as 22:00-08:00")
    start_hour, start_minute, end_hour, end_minute = (int(part or 0) for part in match.groups())
    return (start_hour * 60 + start_minute) % _DAY, (end_hour * 60 + end_minute) % _DAY


def _checked_hours(hours: str) -> str:
    start, end = _span(hours)
    if start == end:
        raise ValueError("the start and the end must differ")
    return "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in (start, end))


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones() - {"localtime"}}


def _checked_zone(zone: str) -> str:
    if not (known := _zones().get(zone.strip().lower())):
        raise ValueError("give an IANA time zone, such as Europe/Lisbon or UTC")
    return known


def _checked_keyword(keyword: str) -> str:
    if not (words := clean(keyword).split()):
        raise ValueError("a keyword cannot be empty")
    return " ".join(words)


def _off_is_none(value: object) -> object:
    return None if isinstance(value, str) and value.strip().lower() in {"off", "none"} else value


def _split_at_commas(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [part.strip() for part in value.split(",") if part.strip() and _off_is_none(value)]


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Hours = Annotated[
    Annotated[str, AfterValidator(_checked_hours)] | None, BeforeValidator(_off_is_none)
]
Keyword = Annotated[str, Field(max_length=100), AfterValidator(_checked_keyword)]
ConversationId = Annotated[str, AfterValidator(lambda id: checked_id(id, "conversation"))]
Count = Annotated[int, BeforeValidator(_no_boolean)]


class Preferences(BaseModel):
    """What one person wants to be told, and when."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    enabled: bool = Field(default=False, description="Whether to notify at all.")
    pause_seconds: Annotated[float, BeforeValidator(_no_boolean)] = Field(
        default=120, gt=0, le=86_400, description="Silence after which a conversation is judged."
    )
    active_messages: Count = Field(
        default=20, ge=1, le=1000, description="Messages after which a busy one is judged."
    )
    quiet_hours: Hours = Field(default=None, description="Hold notifications, as in 22:00-08:00.")
    active_hours: Hours = Field(default=None, description="Hold them outside these hours.")
    timezone: Annotated[str, AfterValidator(_checked_zone)] = Field(
        default="UTC", description="The IANA time zone of those hours."
    )
    keywords: Annotated[tuple[Keyword, ...], BeforeValidator(_split_at_commas)] = Field(
        default=("urgent", "ASAP", "production down", "blocker"),
        max_length=100,
        description="Whole words and phrases that notify at once.",
    )
    muted: Annotated[tuple[ConversationId, ...], BeforeValidator(_split_at_commas)] = Field(
        default=(), max_length=10_000, description="Conversations that never notify."
    )
    llm_per_hour: Count = Field(
        default=10, ge=0, le=100_000, description="Most analyses by the chat model in an hour."
    )
    fallback: Literal["rules", "notify", "suppress"] = Field(
        default="rules", description="What becomes of an unclear case that the model cannot judge."
    )

    @model_validator(mode="after")
    def _one_kind_of_hours(self) -> Self:
        if self.quiet_hours and self.active_hours:
            raise ValueError("set quiet_hours or active_hours, not both")
        return self

    def changed(self, changes: Mapping[str, Any]) -> "Preferences":
        """A checked copy. Setting one kind of hours clears the other."""
        if unknown := [name for name in changes if name not in Preferences.model_fields]:
            known = ", ".join(Preferences.model_fields)
            raise InputError(f"Unknown preference {unknown[0]!r}: use one of {known}.")
        values = self.model_dump(exclude_unset=True)
        if any(_off_is_none(changes.get(name)) for name in ("quiet_hours", "active_hours")):
            values |= {"quiet_hours": None, "active_hours": None}
        try:
            return Preferences.model_validate(values | dict(changes))
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0] if first["loc"] else "hours"
            reason = first["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"Bad preference {name}: {reason}.") from None

    def follows(self, conversation: str) -> bool:
        return self.enabled and conversation not in self.muted

    def quiet_until(self, now: datetime) -> datetime | None:
        """When the quiet time that `now` lies in ends, or None outside it."""
        moment = start = as_utc(now).replace(second=0, microsecond=0)
        while left := self._quiet_minutes_left(moment):
            # Clocks change on a quarter hour, so look at the wall clock again at each.
            moment += timedelta(minutes=min(left, 15 - moment.minute % 15))
        return moment if moment > start else None

    def _quiet_minutes_left(self, moment: datetime) -> int:
        if self.quiet_hours:
            start, end = _span(self.quiet_hours)
        elif self.active_hours:
            end, start = _span(self.active_hours)
        else:
            return 0
        local = moment.astimezone(ZoneInfo(self.timezone))
        minute = local.hour * 60 + local.minute
        return (end - minute) % _DAY if (minute - start) % _DAY < (end - start) % _DAY else 0

    def describe(self) -> str:
        """The preferences as plain lines."""
        hours = f"Active hours: {self.active_hours}" if self.active_hours else None
        return "\n".join(
            [
                f"Notifications: {'on' if self.enabled else 'off'}",
                f"Judged after: a pause of {self.pause_seconds:g} s, "
                f"or {self.active_messages} messages",
                hours or f"Quiet hours: {self.quiet_hours or 'none'}",
                f"Time zone: {self.timezone}",
                f"Keywords: {', '.join(self.keywords) or 'none'}",
                f"Muted: {', '.join(self.muted) or 'none'}",
                f"Model analyses an hour: {self.llm_per_hour}, then fall back to {self.fallback}",
            ]
        )
