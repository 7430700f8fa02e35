"""A logistic model of whom a message answers, fitted by `benchmarks.addressed`."""

import json
import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from backscroll.attention.signals import Scene, Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

POSSIBLE = 0.12  # worth a chat model's opinion
LIKELY = 0.3  # addressed
SURE = 0.6  # needs no second opinion

_NEXT_LINE = 0.5  # set by judgement: there are no labels for calm conversations


@dataclass(frozen=True, slots=True)
class AddressModel:
    """Each signal has two weights: for a message that names someone, and for one that does not."""

    weights: Mapping[str, tuple[float, float]]

    @classmethod
    def shipped(cls) -> "AddressModel":
        return cls(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))

    def chances(self, scene: Scene, people: Set[str], *, is_free: bool) -> dict[str, float]:
        """How likely the message is meant for each of these people who spoke lately.

        A message is free if it names nobody.
        """
        if people.isdisjoint(scene.present):
            return {}
        question = scene.open_question() if is_free and not scene.turn.to_all else None
        signals = scene.signals(scene.present if question else people)
        chances = {person: self._probability(own) for person, own in signals.items()}
        # The weights come from crowded channels, where the next line is seldom the answer.
        if question and max(chances.values()) < LIKELY:
            asker, between = question
            least = POSSIBLE if between or scene.turn.asks else _NEXT_LINE
            chances[asker] = max(chances[asker], least)
        return chances

    def _probability(self, signals: Signals) -> float:
        column = int(names_nobody(signals))
        odds = sum(self.weights[name][column] * value for name, value in signals.items() if value)
        return 1 / (1 + math.exp(-odds))


def names_nobody(signals: Signals) -> bool:
    return not (signals["named"] or signals["names_another"])
