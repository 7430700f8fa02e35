"""Which model turns text into vectors."""

from typing import Literal

from pydantic import BaseModel, Field, SecretStr


class EmbeddingSettings(BaseModel):
    embedding_provider: Literal["onnx", "openai", "sentence-transformers"] | None = Field(
        default=None,
        description="What runs the embedding model. By default `openai` if `embedding_url` is "
        "set, and otherwise `onnx`, on this machine.",
    )
    embedding_model: str | None = Field(
        default=None,
        min_length=1,
        description="A model's name or folder. By default `Xenova/all-MiniLM-L6-v2`, or "
        "`text-embedding-3-small` with the `openai` provider.",
    )
    multilingual: bool = Field(
        default=False,
        description="Use `paraphrase-multilingual-MiniLM-L12-v2`, for chats that are not in "
        "English, unless `embedding_model` names another.",
    )
    embedding_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        repr=False,  # a URL can hold a password
        description="The base URL of an OpenAI-compatible embeddings endpoint.",
    )
    embedding_key: SecretStr | None = Field(
        default=None,
        description="That endpoint's key. `OPENAI_API_KEY` stands in only at the address that "
        "it is for.",
    )
    embedding_batch_size: int | None = Field(
        default=None, ge=1, le=2048, description="Most texts in one call to the embedder."
    )
    embedding_query_prefix: str | None = Field(
        default=None, description="Put before each query, such as `query: ` for E5 models."
    )
    embedding_document_prefix: str | None = Field(
        default=None, description="Put before each stored text, such as `passage: `."
    )
    embedding_threads: int | None = Field(
        default=None,
        ge=1,
        description="Texts that a local model embeds at once. By default one a core, up to 8.",
    )
    embedding_timeout: float = Field(
        default=30, gt=0, description="Seconds to wait for an embeddings endpoint."
    )
    reranker_model: str | None = Field(
        default=None,
        min_length=1,
        description="A cross-encoder that reorders the best results, such as "
        "`cross-encoder/ms-marco-MiniLM-L6-v2`. It is slow, and off by default.",
    )
