from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.text.dates import period

NOW = datetime(2024, 3, 13, 12, tzinfo=UTC)  # a Wednesday


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("what broke yesterday?", "2024-03-12", "2024-03-13"),
        ("the day before yesterday", "2024-03-11", "2024-03-12"),
        ("3 days ago", "2024-03-10", "2024-03-11"),
        ("last Friday", "2024-03-08", "2024-03-09"),
        ("last Wednesday", "2024-03-06", "2024-03-07"),
        ("last week", "2024-03-04", "2024-03-11"),
        ("last weekend", "2024-03-09", "2024-03-11"),
        ("last month", "2024-02-01", "2024-03-01"),
        ("this year", "2024-01-01", "2025-01-01"),
        ("in May 2023", "2023-05-01", "2023-06-01"),
        ("in May", "2023-05-01", "2023-06-01"),
        ("in January last year", "2023-01-01", "2023-02-01"),
        ("last March", "2023-03-01", "2023-04-01"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("on Feb. 2nd", "2024-02-02", "2024-02-03"),
        ("on Friday the 1st of March", "2024-03-01", "2024-03-02"),
        ("on Monday, March 4", "2024-03-04", "2024-03-05"),
        ("2023-05-08", "2023-05-08", "2023-05-09"),
        ("25/12/2023", "2023-12-25", "2023-12-26"),
        ("in 2022", "2022-01-01", "2023-01-01"),
        ("last summer", "2023-06-01", "2023-09-01"),
        ("the last week of May 2023", "2023-05-22", "2023-06-01"),
        ("between March and May 2021", "2021-03-01", "2021-06-01"),
        ("from March to May 2021", "2021-03-01", "2021-06-01"),
        ("from March to May", "2023-03-01", "2023-06-01"),
        ("the week before 9 June 2023", "2023-06-02", "2023-06-10"),
        ("before May 2023", "1800-01-01", "2023-05-01"),
        ("since January", "2024-01-01", "2024-03-14"),
        ("¿qué pasó la semana pasada?", "2024-03-04", "2024-03-11"),
        ("le 3 février 2023", "2023-02-03", "2023-02-04"),
        ("что было в мае", "2023-05-01", "2023-06-01"),
        ("2023年5月8日发生了什么", "2023-05-08", "2023-05-09"),
    ],
)
def test_reads_the_period(query, start, end):
    found = period(query, NOW)
    assert (str(found.start.date()), str(found.end.date())) == (start, end)


@pytest.mark.parametrize(
    "query",
    [
        "may I ask what June said?",
        "is it in April's folder?",
        "order 2023-1234",
        "ticket AB-2023-05-08",
        "on 2023-02-31",
        "what is the last day of the trip?",
        "which of the 2 may break?",
        "9999 years ago",
    ],
)
def test_finds_none_where_none_is_named(query):
    assert period(query, NOW) is None


def test_a_rough_distance_has_slack():
    found = period("two weeks ago", NOW)
    assert found.start < NOW - timedelta(days=16) < NOW - timedelta(days=12) < found.end
    assert found.end < NOW - timedelta(days=7)


def test_days_follow_the_zone_of_now():
    tokyo = ZoneInfo("Asia/Tokyo")
    assert period("today", datetime(2024, 3, 14, 1, tzinfo=tokyo)).start == datetime(
        2024, 3, 13, 15, tzinfo=UTC
    )


def test_the_span_is_in_the_original_query():
    query = "Weißt du, was gestern war?"
    assert query[slice(*period(query, NOW).span)] == "gestern"


WORDS = "in last since before between and to the week ago 0 31 29 9999 2023 may feb past a - of"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7), st.datetimes(timezones=st.just(UTC)))
def test_any_period_runs_forwards(words, now):
    query = " ".join(words)
    if found := period(query, now):
        assert found.start < found.end
        assert query[slice(*found.span)]
