import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.insights import topics
from backscroll.insights.entities import KINDS, entities
from backscroll.insights.summaries import notice


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Okafor said Ana Silva moved to Braga", "person:Okafor|person:Ana Silva|place:Braga"),
        ("Thanks Priya! Lisbon was lovely", "person:Priya|place:Lisbon"),
        ("ping @bo_k about Baker Street", "person:bo_k|place:Baker Street"),
        ("it was $1,200.50, or 1.100,00 €", "amount:1200.5 $|amount:1100 €"),
        ("about 3k euros", "amount:3000 €"),
        ("ring +44 20 7946 0958 or (415) 555-0132", "phone:+442079460958|phone:4155550132"),
        ("write to Ana@Example.com.", "email:ana@example.com"),
        (
            "see https://example.com/a?b=1, or example.org",
            "link:https://example.com/a?b=1|link:example.org",
        ),
        ("Great. Order 415 555 0132 came on Monday, 2023-05-08 10:30, from 10.20.30.140", ""),
    ],
)
def test_entities(text, expected):
    assert "|".join(f"{kind}:{value}" for kind, value in entities(text)) == expected


def test_topics_are_what_recurs_and_not_who_is_addressed():
    chat = [
        "Hey Priya, the boiler is leaking again",
        "Thanks Priya. Boilers never last, really",
        "I think we should really call a plumber about the boiler",
        "ok, which plumber?",
    ]
    assert topics(chat, limit=2) == ["boiler", "plumber"]


def test_topics_in_other_scripts():
    assert topics(["сломался котёл", "котёл опять течёт"], limit=1) == ["котёл"]
    assert topics(["カメラを買った", "そのカメラは高い"], limit=1) == ["カメラ"]


def test_sentiment_follows_negation():
    assert notice("this is good").sentiment > 0 > notice("this is not good").sentiment


@given(
    st.text()
    | st.lists(st.sampled_from(["Ana ", "@", "$", "+1", "555 ", "a.com", "\n", "In "])).map("".join)
)
def test_any_text_gives_a_row_that_reads_back(text):
    row = notice(text)
    assert -100 <= row.sentiment <= 100
    assert all(line.partition(":")[0] in KINDS for line in row.entities.split("\n") if line)
