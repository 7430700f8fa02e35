import pytest

from backscroll.assistant.intent import classify
from backscroll.assistant.rewriting import needs_rewrite


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("@ada hello!", "small_talk"),
        ("Thanks, Ada", "small_talk"),
        ("What did I miss?", "catch_up"),
        ("Morning all! What've I missed while I was away?", "catch_up"),
        ("ada, could you catch me up please", "catch_up"),
        ("Did I miss anything important today?", "catch_up"),
        ("What did I miss in the contract?", "memory"),
        ("Did I miss the train?", "memory"),
        ("Catch me up on the Lisbon trip", "memory"),
        ("hi, what's Bo's number?", "memory"),
        ("Simu ya Juma ni ipi", "memory"),
    ],
)
def test_intent(text, intent):
    assert classify(text, "ada") == intent


@pytest.mark.parametrize(
    "question",
    [
        "How does it improve brightness?",
        "What about power?",
        "Does the warranty also cover water damage?",
        "In winter?",
        "What are the key claims?",
    ],
)
def test_turns_that_lean_on_earlier_ones_are_rewritten(question):
    assert needs_rewrite(question)


@pytest.mark.parametrize(
    "question",
    ["What is DLB?", "Now tell me about kettles", "How often should I descale the Brisk Kettle?"],
)
def test_standalone_turns_are_not(question):
    assert not needs_rewrite(question)
