"""Sentiment, by VADER's word list and rules, which know English and emoji."""

import functools
from typing import Any

THRESHOLD = 0.05  # VADER's own, between neutral and not
LABELS = ("negative", "neutral", "positive")


def sentiment(text: str) -> float:
    """From -1 to 1."""
    return float(_analyser().polarity_scores(text)["compound"])


def label(score: float) -> str:
    return LABELS[1 + (score >= THRESHOLD) - (score <= -THRESHOLD)]


@functools.cache
def _analyser() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
