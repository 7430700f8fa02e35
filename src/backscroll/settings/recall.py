"""How messages are searched."""

from pydantic import BaseModel, Field


class RecallSettings(BaseModel):
    min_similarity: float = Field(
        default=0.25,
        ge=-1,
        le=1,
        description="Least cosine at which meaning alone brings a message into a prompt.",
    )
    rerank_depth: int = Field(
        default=25, ge=1, le=1000, description="How many of the best hits a reranker reads."
    )
