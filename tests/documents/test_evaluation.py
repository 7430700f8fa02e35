import json
from math import log2

import pytest

from backscroll.errors import InputError
from backscroll.evaluation import documents as evaluation


def write(file, *rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_recall_and_ndcg_of_a_small_set(sqlite_memory, tmp_path):
    texts = {"a": "otter otter otter", "b": "an otter eats fish in rivers", "c": "badger"}
    write(
        tmp_path / "passages.jsonl",
        *({"document": id, "id": id, "text": text} for id, text in texts.items()),
    )
    write(
        tmp_path / "turns.jsonl",
        {"question": "otter", "relevant": ["b", "c"]},
        {"question": "weasel", "relevant": []},
    )
    evaluation.load(sqlite_memory, tmp_path)
    scores, _ = evaluation.evaluate(sqlite_memory, evaluation.read_turns(tmp_path))
    second = 1 / log2(3)
    assert (scores.turns, scores.recall) == (1, 0.5)
    assert scores.ndcg == pytest.approx(second / (1 + second))


def test_a_set_without_labels_is_refused(tmp_path):
    write(tmp_path / "turns.jsonl", {"question": "otter", "relevant": []})
    with pytest.raises(InputError, match="relevant"):
        evaluation.read_turns(tmp_path)
