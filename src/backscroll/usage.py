"""Tokens used, kept as counters named `tokens.<purpose>.<model>.input|output`, and their cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

# OpenAI's list prices in 2025: dollars for a million input and output tokens.
_PRICES = {
    "gpt-4o": (2.50, 10.00),
    "gpt-4o-mini": (0.15, 0.60),
    "gpt-4.1": (2.00, 8.00),
    "gpt-4.1-mini": (0.40, 1.60),
    "gpt-4.1-nano": (0.10, 0.40),
    "text-embedding-3-small": (0.02, 0.0),
    "text-embedding-3-large": (0.13, 0.0),
    "text-embedding-ada-002": (0.10, 0.0),
}
_INPUT_COUNTER = re.compile(r"tokens\.([^.]+)\.(.+)\.input")


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    purpose: str
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None  # estimated dollars; None if the model has no known price


def usage_counters(purpose: str, model: str, read: int, written: int = 0) -> dict[str, int]:
    return {f"tokens.{purpose}.{model}.input": read, f"tokens.{purpose}.{model}.output": written}


def usage_report(
    counters: Mapping[str, int], prices: Mapping[str, tuple[float, float]]
) -> list[Usage]:
    """One row for each purpose and model. `prices` add to the built-in ones, or replace them."""
    report = []
    for match in filter(None, map(_INPUT_COUNTER.fullmatch, sorted(counters))):
        purpose, model = match.groups()
        read, written = (counters.get(name, 0) for name in usage_counters(purpose, model, 0))
        price = prices.get(model) or _PRICES.get(model)
        cost = (read * price[0] + written * price[1]) / 1e6 if price else None
        report.append(
            Usage(purpose=purpose, model=model, input_tokens=read, output_tokens=written, cost=cost)
        )
    return report
