"""How documents are searched."""

from typing import Literal

from pydantic import BaseModel, Field


class DocumentSettings(BaseModel):
    document_chunks: int = Field(default=12, ge=1, description="Passages for a new topic.")
    drill_down_chunks: int = Field(default=8, ge=1, description="Passages for a drill-down.")
    comparison_chunks: int = Field(default=12, ge=1, description="Passages for a comparison.")
    chunks_per_document: int = Field(
        default=10, ge=1, description="Most passages from one document. The classic value is 3."
    )
    document_fusion: Literal["weighted", "rrf"] = Field(
        default="weighted",
        description="`weighted` adds up signals from the question and the history. `rrf` is the "
        "classic reciprocal rank fusion of the question's keyword and vector rankings.",
    )
    rrf_k: int = Field(default=60, ge=0, description="The constant of reciprocal rank fusion.")
    citation_boost: float = Field(
        default=0.15, ge=0, le=100, description="Boost for documents cited in the last two replies."
    )
    tag_boost: float = Field(
        default=0.075, ge=0, le=100, description="Boost for documents with a tag of the persona."
    )
    document_half_life_days: float | None = Field(
        default=None,
        gt=0,
        description="Prefer recent documents: half of a dated one's score fades with this "
        "half-life. Off by default.",
    )
    document_min_similarity: float = Field(
        default=0.45,
        ge=-1,
        le=1,
        description="The cosine at which a passage is relevant without sharing the question's "
        "words. Each shared word lowers it. It suits the default embedder.",
    )
