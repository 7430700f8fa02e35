"""The search engine.

`cache` holds each `shelf` as arrays, and joins a scope's into a `view`, which scores keywords and
vectors for messages and documents alike. For messages, `search` reads the `query`, nominates
`candidates` along the `timeline`, and has the fitted `model` and the `rules` weigh their `signals`.
"""

from backscroll.recall.filters import Filters
from backscroll.recall.search import Recall

__all__ = ["Filters", "Recall"]
