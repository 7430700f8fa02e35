"""What each signal is worth. `python -m benchmarks.fit_documents` prints the first two tables."""

from backscroll.documents.dialogue import TurnType

OF_QUESTION = {
    "words": 1.23,
    "coverage": 1.97,
    "meaning": 1.02,
    "meaning_if_terse": -0.84,
    "in_context": 0.69,
}
OF_HISTORY = {
    "earlier_words": 0.76,
    "topic": 0.44,
    "topic_if_terse": 0.91,
    "topic_if_repeated": -0.82,
}

# Not fitted: the labelled set has few error codes, and few documents that are alike in all but
# their subject, as one maker's manuals are.
BY_JUDGEMENT = {"identifier": 2.0, "same_document": 2.5}

# How much the history and the last citations count in each kind of turn.
HISTORY_SHARE: dict[TurnType, float] = {"new_topic": 0.9, "drill_down": 1, "comparison": 0.9}
CITATION_SHARE: dict[TurnType, float] = {"new_topic": 0, "drill_down": 1, "comparison": 0.5}


def for_turn(turn: TurnType) -> dict[str, float]:
    history = {name: weight * HISTORY_SHARE[turn] for name, weight in OF_HISTORY.items()}
    return OF_QUESTION | BY_JUDGEMENT | history
