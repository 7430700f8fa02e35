"""What each signal is worth. `python -m benchmarks.fit_documents` prints these."""

from backscroll.documents.dialogue import TurnType

OF_QUESTION = {
    "words": 1.28,
    "coverage": 1.9,
    "meaning": 1.04,
    "meaning_if_terse": -0.81,
    "in_context": 0.65,
}
OF_HISTORY = {
    "earlier_words": 0.64,
    "topic": 0.45,
    "topic_if_terse": 1.13,
    "topic_if_repeated": -0.82,
}

# Set by judgement, since labelled questions seldom hold an error code or a part number.
OF_IDENTIFIERS = {"identifier": 2.0}

# How much the history and the last citations count in each kind of turn.
HISTORY_SHARE: dict[TurnType, float] = {"new_topic": 0.9, "drill_down": 1, "comparison": 0.9}
CITATION_SHARE: dict[TurnType, float] = {"new_topic": 0, "drill_down": 1, "comparison": 0.5}


def for_turn(turn: TurnType) -> dict[str, float]:
    history = {name: weight * HISTORY_SHARE[turn] for name, weight in OF_HISTORY.items()}
    return OF_QUESTION | OF_IDENTIFIERS | history
