"""The search engine.

`cache` holds each `shelf` as arrays, and joins a scope's into a `view`, which scores keywords and
vectors for messages and documents alike. For messages, `search` reads the `query`, gathers its
`evidence` along the `timeline`, and nominates `candidates`. Their `ranking` has the fitted `model`
weigh their `signals`, adds the `rules`, and for a prompt judges their `relevance`.
"""

from backscroll.recall.filters import Filters
from backscroll.recall.search import Recall

__all__ = ["Filters", "Recall"]
