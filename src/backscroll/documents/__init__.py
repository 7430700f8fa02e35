"""Collections of documents: reading files, chunking them, and search that follows a dialogue."""

from backscroll.documents.library import Documents
from backscroll.documents.model import DEFAULT_COLLECTION, Document, Filed, Passage, Section

__all__ = ["DEFAULT_COLLECTION", "Document", "Documents", "Filed", "Passage", "Section"]
