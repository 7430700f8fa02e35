"""Array types and the few array operations that numpy lacks."""

import functools
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from backscroll.errors import EmbedderError

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Vectors = NDArray[np.int8]


@functools.cache
def reuse_large_blocks() -> None:
    """glibc maps fresh pages for every large array, until it has seen a larger one freed.

    Faulting those pages in would take a third of a large search.
    """
    np.empty(30_000_000, np.uint8)


def top(scores: Floats, count: int) -> Ints:
    """Where the best scores are, best first. Of equals the later wins; -inf never does."""
    floor = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    leaders = np.flatnonzero((scores >= floor) & (scores > -np.inf))
    return leaders[np.argsort(scores[leaders], kind="stable")[: -count - 1 : -1]]


def changes(values: NDArray[Any]) -> Mask:
    """True where a run of equal values starts."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Runs of consecutive numbers, end to end."""
    offsets = starts - lengths.cumsum() + lengths
    numbers: Ints = np.arange(lengths.sum()) + offsets.repeat(lengths)
    return numbers


def locate(values: Ints, wanted: Ints) -> Ints:
    """The position of each wanted value among distinct `values`, or -1."""
    near = np.flatnonzero(values >= wanted.min()) if len(wanted) else wanted
    if not len(near):
        return np.full(len(wanted), -1)
    near = near[np.argsort(values[near], kind="stable")]
    found = near[np.searchsorted(values[near], wanted).clip(max=len(near) - 1)]
    return np.where(values[found] == wanted, found, -1)


def of_best(scores: Floats) -> Floats:
    """Scores as shares of the best along the last axis."""
    shares: Floats = scores / np.maximum(scores.max(-1, keepdims=True, initial=0), 1e-9)
    return shares


def dots(blocks: Sequence[Vectors], queries: Vectors) -> Floats:
    """Exact products with blocks of vectors end to end, one row a query, without a float copy."""
    if any(block.shape[1] != queries.shape[1] for block in blocks):
        raise EmbedderError("The embedder's vectors changed in length: give it a new `name`.")
    packed = numkong.dots_pack(queries, dtype="int8")
    products = np.concatenate([np.asarray(numkong.dots_packed(each, packed)) for each in blocks])
    return products.T.astype(np.float32, order="C")


def inverse_norms(vectors: Vectors) -> Floats:
    squares = np.asarray(numkong.dot(vectors, vectors), np.float32).reshape(-1)
    return 1 / np.sqrt(np.maximum(squares, 1))


def code(label: str | None) -> int:
    """A number that stands for a label, the same in every process. None is 0."""
    if label is None:
        return 0
    digest = blake2b(label.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def codes(labels: Iterable[str | None]) -> list[int]:
    labels = list(labels)
    known = {label: code(label) for label in set(labels)}
    return [known[label] for label in labels]
