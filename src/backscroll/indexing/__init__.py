"""From text to what search reads: terms as a message is written, vectors behind it."""

from backscroll.indexing.indexer import Indexer, IndexReport, Progress
from backscroll.indexing.worker import Worker

__all__ = ["IndexReport", "Indexer", "Progress", "Worker"]
