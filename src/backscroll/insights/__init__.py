"""Entities, topics and sentiment, found without an LLM."""

from backscroll.insights.entities import Entity
from backscroll.insights.keywords import topics
from backscroll.insights.service import Insights
from backscroll.insights.summaries import Episode, Insight

__all__ = ["Entity", "Episode", "Insight", "Insights", "topics"]
