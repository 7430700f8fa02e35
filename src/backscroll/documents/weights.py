"""What each signal is worth. `python -m benchmarks.fit_documents` prints these."""

from backscroll.documents.dialogue import TurnType

OF_QUESTION = {
    "words": 1.1,
    "coverage": 1.9,
    "meaning": 1.0,
    "meaning_if_terse": -0.75,
    "in_context": 0.6,
}
OF_HISTORY = {
    "earlier_words": 0.5,
    "topic": 0.45,
    "topic_if_terse": 1.1,
    "topic_if_repeated": -1.0,
}

# Set by judgement, since labelled questions seldom hold an error code or a part number.
OF_IDENTIFIERS = {"identifier": 2.0}

# How much the history and the last citations count in each kind of turn.
HISTORY_SHARE: dict[TurnType, float] = {"new_topic": 0.7, "drill_down": 1, "comparison": 0.7}
CITATION_SHARE: dict[TurnType, float] = {"new_topic": 0, "drill_down": 1, "comparison": 0.5}


def for_turn(turn: TurnType) -> dict[str, float]:
    history = {name: weight * HISTORY_SHARE[turn] for name, weight in OF_HISTORY.items()}
    return OF_QUESTION | OF_IDENTIFIERS | history
