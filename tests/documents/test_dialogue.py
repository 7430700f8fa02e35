import pytest

from backscroll.documents.dialogue import Dialogue
from backscroll.errors import InputError
from tests.documents.samples import said

HISTORY = said("What is DLB?", "DLB drives each zone of a display's backlight on its own.")


@pytest.mark.parametrize(
    ("question", "turn"),
    [
        ("How does it improve brightness?", "drill_down"),
        ("What about power?", "drill_down"),
        ("What are the key claims?", "drill_down"),
        ("How many zones does the backlight have?", "drill_down"),
        ("Now tell me about its price", "drill_down"),
        ("Does it last longer than 5 years?", "drill_down"),
        ("Now tell me about heat pumps", "new_topic"),
        ("Thanks! Let's talk about the backlight of kettles.", "new_topic"),
        ("New question: how do I descale a kettle?", "new_topic"),
        ("How do I descale a kettle?", "new_topic"),
        ("How do I install VS Code on a laptop?", "new_topic"),
        ("How does it compare with the street lamp?", "comparison"),
        ("DLB vs OLED", "comparison"),
        ("Is the lamp cheaper than the kettle?", "comparison"),
        ("Which one is better?", "comparison"),
        ("What is the difference between a pump and a kettle?", "comparison"),
    ],
)
def test_turn_types(question, turn):
    assert Dialogue(question, HISTORY).type == turn


def test_an_announced_switch_cuts_the_history_for_later_turns_too():
    assert Dialogue("Now tell me about kettles", HISTORY).exchanges == []
    later = Dialogue(
        "How do I clean it?", HISTORY + said("Now tell me about kettles", "They boil.")
    )
    assert [exchange.answer for exchange in later.exchanges] == ["They boil."]


def test_a_comparison_finds_the_side_that_it_only_points_at():
    dialogue = Dialogue(
        "How does it compare with the lamp?", HISTORY + said("And its power?", "Low.")
    )
    assert [side.strip() for side in dialogue.sides] == ["the lamp?", "What is DLB?"]


def test_a_history_may_come_straight_from_a_chat_completions_request():
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is DLB?"}]},
        {"role": "assistant", "content": None},
        {"role": "user", "content": "And its power?"},
    ]
    assert [e.question for e in Dialogue("And its power?", history).exchanges] == ["What is DLB?"]


@pytest.mark.parametrize("history", ["hello", ["hello"], [{"text": "hello"}]])
def test_a_malformed_history_is_refused(history):
    with pytest.raises(InputError, match="history"):
        Dialogue("why?", history)
