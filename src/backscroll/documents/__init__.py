"""Collections of documents: reading files, chunking them, and search that follows a dialogue."""

from backscroll.documents.library import Documents
from backscroll.documents.model import (
    DEFAULT_COLLECTION,
    CollectionInfo,
    Document,
    DocumentInfo,
    Filed,
    Passage,
    Section,
)

__all__ = [
    "DEFAULT_COLLECTION",
    "CollectionInfo",
    "Document",
    "DocumentInfo",
    "Documents",
    "Filed",
    "Passage",
    "Section",
]
