"""Which model turns text into vectors."""

from pydantic import BaseModel


class EmbeddingSettings(BaseModel):
    pass
