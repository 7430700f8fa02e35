"""The part of a long text that bears on a query."""

import math
import re
from collections import Counter

from backscroll.text import terms
from backscroll.text.tokens import count, fits, truncate

GAP = "…"

_SENTENCE = re.compile(
    r"\S.{0,239}?(?:(?<!\d)[.!?][\"')\]]{0,3}(?=\s)|[。！？।؟]|(?=\n)|\Z)"
    r"|\S.{59,159}(?<![\d)-])(?=\s)|\S.{0,59}"  # text without stops is cut into short runs
)
_WORD = re.compile(r"[!-~]+|\S{1,6}")
_KIND_WEIGHTS = {terms.Kind.WORD: 1.0, terms.Kind.LOOSE: 0.25, terms.Kind.EXACT: 5.0}
_REACH = 4000  # characters on each side of `around` that are worth reading
_GAP_TOKENS = count(f"x {GAP}") + 1  # and what follows a gap may begin a little dearer

Span = tuple[int, int]


def excerpt(text: str, query: str, *, tokens: int, around: Span | None = None) -> str:
    """The text if it fits in `tokens`, or else its best sentences, in order, with gaps marked.

    `around` is the piece that a search matched, perhaps by meaning alone.
    """
    if fits(text, tokens):
        return text
    start, end = (max(0, around[0] - _REACH), around[1] + _REACH) if around else (0, len(text))
    spans = [match.span() for match in _SENTENCE.finditer(text, start, end)]
    if not spans:
        return ""
    scores = _scores([text[a:b] for a, b in spans], query)
    if around:
        inside = [around[0] < b and a < around[1] for a, b in spans]
        scores = [(s + 0.1) * (1.5 if i else 1) for s, i in zip(scores, inside, strict=True)]
    ranked = sorted(range(len(spans)), key=lambda i: -scores[i])
    chosen = _fitting(text, spans, ranked, tokens)
    if not chosen:
        return _within_sentence(text, spans[ranked[0]], query, tokens)
    return truncate(_joined(text, spans, sorted(chosen)), tokens)


def _scores(sentences: list[str], query: str) -> list[float]:
    """Rare query terms count most. Neighbours share in a match: they often hold the answer."""
    wanted = set(terms.term_ids(query))
    matches = [wanted.intersection(terms.term_ids(sentence)) for sentence in sentences]
    weights = {
        term: _KIND_WEIGHTS[terms.Kind(term >> terms.KIND_SHIFT)] * math.log(1 + len(matches) / n)
        for term, n in Counter(term for found in matches for term in found).items()
    }
    own = [0, 0, *(sum(weights[term] for term in sorted(found)) for found in matches), 0]
    return [
        0.15 * own[i] + 0.4 * own[i + 1] + own[i + 2] + 0.2 * own[i + 3]
        for i in range(len(matches))
    ]


def _fitting(text: str, spans: list[Span], ranked: list[int], tokens: int) -> set[int]:
    """As many of the best sentences as fit, or none if the very best does not."""
    chosen: set[int] = set()
    left = tokens - _GAP_TOKENS
    for i in ranked[: max(0, tokens)]:
        gaps_opened = 1 - (i - 1 in chosen or i == 0) - (i + 1 in chosen or i == len(spans) - 1)
        cost = count(text[spans[i][0] - 1 if i else spans[i][0] : spans[i][1]])
        cost += gaps_opened * _GAP_TOKENS
        if cost <= left:
            chosen.add(i)
            left -= cost
        elif not chosen or left < 8:
            break
    return chosen


def _joined(text: str, spans: list[Span], chosen: list[int]) -> str:
    runs: list[Span] = []
    for previous, i in zip([-2, *chosen], chosen, strict=False):
        start = runs.pop()[0] if i == previous + 1 else spans[i][0]
        runs.append((start, spans[i][1]))
    before = f"{GAP} " if text[: runs[0][0]].strip() else ""
    after = f" {GAP}" if text[runs[-1][1] :].strip() else ""
    return before + f" {GAP} ".join(text[a:b] for a, b in runs) + after


def _within_sentence(text: str, span: Span, query: str, tokens: int) -> str:
    """For a budget of less than a sentence: start just before the word that matches best."""
    words = list(_WORD.finditer(text, *span))
    scores = _scores([word[0] for word in words], query)
    start = words[max(0, scores.index(max(scores)) - 1)].start()
    before = f"{GAP} " if start else ""
    kept = truncate(before + text[start : span[1]], tokens - _GAP_TOKENS)
    return f"{kept} {GAP}" if len(kept) > len(before) else truncate(text[start:], tokens)
