import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from backscroll import BackscrollError, Hit, Message
from backscroll.cli.app import build_app
from backscroll.evaluation.messages import keeps_answer

MESSAGES = [
    {"conversation": "c", "id": n, "sender": "ana", "sent_at": f"2024-0{n}-01T09:00Z", "text": text}
    for n, text in enumerate(["I adopted a greyhound.", "The rent is 950.", "Nice day."], 1)
]
DOG = {"conversation": "c", "question": "Which dog did Ana adopt?", "evidence": [1]}
RENT = {"conversation": "c", "question": "How much is the rent?", "evidence": ["2", "3"]}


def evaluate(questions, *options):
    for name, rows in (("messages", MESSAGES), ("questions", questions)):
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return CliRunner().invoke(build_app(), ["eval", ".", *options], catch_exceptions=False).stdout


def test_scores_by_category_without_touching_the_default_database():
    questions = [DOG | {"category": "one"}, RENT | {"category": "two"}, DOG | {"evidence": []}]
    scores = json.loads(evaluate(questions, "-k", "1", "--json"))["scores"]
    assert [(each["category"], each["questions"], each["recall"]) for each in scores] == [
        ("one", 1, 1.0),
        ("two", 1, 0.5),
        ("all", 2, 0.75),
    ]
    assert scores[0]["recall_in_budget"] == 1
    assert not Path("default.db").exists()


def test_a_table_from_a_kept_database():
    assert "Recall@10" in evaluate([DOG], "--db", "kept.db")
    assert "1.000" in evaluate([DOG], "--db", "kept.db")


@pytest.mark.parametrize(
    ("questions", "complaint"),
    [
        ([DOG, {"conversation": "c"}], "line 2: question"),
        ([DOG | {"conversation": "other"}], "'other'"),
        ([], "No question"),
    ],
)
def test_bad_questions_are_explained(questions, complaint):
    with pytest.raises(BackscrollError, match=complaint):
        evaluate(questions)


def test_an_excerpt_counts_only_if_it_keeps_the_answer():
    padding = "Some other words. " * 15
    message = Message(text=f"A brindle greyhound. {padding * 2}", conversation="c", sender="ana")

    def counts(excerpt):
        hit = Hit(message=message, score=0, similarity=None, excerpt=excerpt)
        return keeps_answer(hit, "a brindle greyhound called Pip")

    assert counts(f"greyhound. {padding}")
    assert not counts(padding)
    assert not counts("A brindle greyhound.")
