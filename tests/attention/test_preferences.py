from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll import Memory
from backscroll.attention import Preferences, parse_changes
from backscroll.errors import InputError
from tests.attention.chats import chat


def test_choices_lie_over_the_operators_defaults(db, monkeypatch):
    with Memory(db, worker=False) as memory:
        assert not memory.attention.preferences("ana").enabled
        memory.attention.set_preferences("ana", enabled=True, active_hours="9-18")
    monkeypatch.setenv(
        "BACKSCROLL_NOTIFY_DEFAULTS", '{"pause_seconds": 60, "quiet_hours": "22:00-08:00"}'
    )
    with Memory(db, worker=False) as memory:
        own = memory.attention.preferences("ana")
        assert (own.enabled, own.pause_seconds) == (True, 60)
        assert (own.active_hours, own.quiet_hours) == ("09:00-18:00", None)
        assert memory.attention.reset_preferences("ana") == memory.attention.preferences("bo")
        assert memory.attention.preferences("ana").quiet_hours == "22:00-08:00"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"pause_seconds": 0}, "greater than 0"),
        ({"pause_seconds": float("nan")}, "pause_seconds"),
        ({"active_messages": True}, "give a number"),
        ({"quiet_hours": "25:00-08:00"}, "such as 22:00-08:00"),
        ({"quiet_hours": "24:30-08:00"}, "such as 22:00-08:00"),
        ({"quiet_hours": "08:00-08:00"}, "must differ"),
        ({"quiet_hours": "22-8", "active_hours": "9-17"}, "not both"),
        ({"timezone": "Mars/Olympus"}, "IANA"),
        ({"keywords": ["ok", " "]}, "cannot be empty"),
        ({"llm_per_hour": -1}, "greater than or equal to 0"),
        ({"fallback": "panic"}, "'rules', 'notify' or 'suppress'"),
        ({"colour": "red"}, "Unknown preference 'colour'"),
    ],
)
def test_bad_values_are_refused_with_the_reason(changes, reason):
    with pytest.raises(InputError, match=reason):
        Preferences().changed(changes)


def test_a_bulk_change_is_all_or_nothing(memory):
    changes = {"ana": {"enabled": True}, "bo": {"timezone": "nowhere"}}
    with pytest.raises(InputError, match="'bo'"):
        memory.attention.set_preferences_many(changes)
    assert not memory.attention.preferences("ana").enabled


def test_changes_made_together_are_all_kept(memory):
    rooms = [f"room-{number}" for number in range(6)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda room: memory.attention.mute(room, user="ana"), rooms))
    assert sorted(memory.attention.mute("room-0", user="ana", muted=False).muted) == rooms[1:]


def test_choices_follow_links_and_die_with_their_owner(memory):
    chat(memory, "ana: hello")
    memory.attention.set_preferences("ana", enabled=True, muted=["team"])
    memory.link_user("ana", to="ana.lima")
    memory.link_conversation("team", to="crew")
    assert memory.attention.preferences("ana.lima").muted == ("crew",)
    memory.forget_user("ana.lima")
    assert memory.attention.preferences("ana.lima") == Preferences()


def test_chat_commands():
    own = Preferences()
    for command in ("ON", "quiet 22:00 to 7:30", "timezone europe/lisbon", "keywords Outage, a b"):
        own = own.changed(parse_changes(command))
    assert own.enabled
    assert (own.quiet_hours, own.timezone) == ("22:00-07:30", "Europe/Lisbon")
    assert "Keywords: Outage, a b" in own.describe()
    assert own.changed(parse_changes("quiet off")).quiet_hours is None
    with pytest.raises(InputError, match="Say on, off"):
        parse_changes("louder")


@pytest.mark.parametrize(
    ("hours", "now", "until"),
    [
        ({"quiet_hours": "22:00-08:00"}, "2024-01-10T20:59", None),
        ({"quiet_hours": "22:00-08:00"}, "2024-01-10T21:00", "2024-01-11T07:00"),
        ({"quiet_hours": "22:00-08:00"}, "2024-01-11T07:00", None),
        ({"quiet_hours": "22:00-08:00"}, "2024-03-30T22:00", "2024-03-31T06:00"),  # clocks go on
        ({"quiet_hours": "22:00-08:00"}, "2024-10-26T22:00", "2024-10-27T07:00"),  # and back
        ({"quiet_hours": "22:00-02:30"}, "2024-03-30T22:00", "2024-03-31T01:00"),  # no 02:30
        ({"active_hours": "09:00-17:00"}, "2024-01-10T12:00", None),
        ({"active_hours": "09:00-17:00"}, "2024-01-10T16:00", "2024-01-11T08:00"),
    ],
)
def test_quiet_time_in_berlin(hours, now, until):
    own = Preferences(timezone="Europe/Berlin", **hours)
    found = own.quiet_until(datetime.fromisoformat(f"{now}Z"))
    assert found == (until and datetime.fromisoformat(f"{until}Z"))


@given(
    st.datetimes(datetime(2024, 1, 1), datetime(2026, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"]),
)
def test_quiet_time_follows_the_wall_clock(now, zone):
    def is_quiet(moment):
        return not "07:10" <= f"{moment.astimezone(ZoneInfo(zone)):%H:%M}" < "23:20"

    until = Preferences(quiet_hours="23:20-07:10", timezone=zone).quiet_until(now)
    assert (until is not None) == is_quiet(now)
    if until:
        assert is_quiet(until - timedelta(seconds=1))
        assert not is_quiet(until)
        assert now < until < now + timedelta(hours=9)
