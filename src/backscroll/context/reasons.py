"""Why a message or a passage was found, in words."""

from collections.abc import Mapping
from typing import Protocol

_SHOWN = 4


class Scored(Protocol):
    @property
    def signals(self) -> Mapping[str, float]: ...


def explain(found: Scored) -> str:
    """The signals that added most to the score, such as `keywords +1.30, speaker +2.50`."""
    reasons = [signal for signal in found.signals.items() if signal[0] != "base"]  # all share it
    strongest = sorted(reasons, key=lambda signal: -signal[1])[:_SHOWN]
    return ", ".join(
        f"{name.replace('_', ' ')} {size:+.2f}" for name, size in strongest if size > 0
    )
