"""The fitted model: a weighted sum of the signals, and one small layer for how they interact."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from backscroll.recall.arrays import Floats

WEIGHTS = files("backscroll.recall") / "weights.json"


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]  # of the signals
    direct: Floats  # a signal
    hidden: Floats  # a hidden unit and a signal
    bias: Floats  # a hidden unit
    output: Floats  # a hidden unit

    @classmethod
    def from_json(cls, text: str) -> "Model":
        fields = json.loads(text)
        names = tuple(fields.pop("names"))
        return cls(names, **{name: np.array(values, np.float32) for name, values in fields.items()})

    def to_json(self) -> str:
        arrays = {name: getattr(self, name) for name in ("direct", "hidden", "bias", "output")}
        rounded = {name: array.astype(float).round(4).tolist() for name, array in arrays.items()}
        return json.dumps({"names": self.names, **rounded}, separators=(",", ":")) + "\n"

    def scores(self, signals: Floats) -> Floats:
        """One score for each column."""
        active = np.maximum(self.hidden @ signals + self.bias[:, None], 0)
        return self.direct @ signals + self.output @ active

    def explain(self, signals: Floats, ordinary: Floats) -> dict[str, Floats]:
        """What each group of signals adds to each column's score, beyond an ordinary candidate's.

        The slope is taken halfway between the two, which is exact where the model is linear.
        """
        halfway = (signals + ordinary[:, None]) / 2
        active = self.hidden @ halfway + self.bias[:, None] > 0
        slopes = self.direct[:, None] + self.hidden.T @ (active * self.output[:, None])
        groups, members = self._groups
        return dict(zip(groups, members @ (slopes * (signals - ordinary[:, None])), strict=True))

    @functools.cached_property
    def _groups(self) -> tuple[list[str], Floats]:
        owners = [name.partition(".")[0] for name in self.names]
        groups = list(dict.fromkeys(owners))
        return groups, np.array([[owner == g for owner in owners] for g in groups], np.float32)


@functools.cache
def default_model() -> Model:
    return Model.from_json(WEIGHTS.read_text("utf-8"))


def stacked(signals: Mapping[str, Any], names: tuple[str, ...], count: int) -> Floats:
    """A row a signal and a column a candidate."""
    matrix = np.empty((len(names), count), np.float32)
    for row, name in enumerate(names):
        matrix[row] = signals[name]
    return matrix
