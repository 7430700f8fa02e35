"""The chat model, and what goes into its prompt."""

from pathlib import Path

from pydantic import BaseModel, Field, SecretStr


class AssistantSettings(BaseModel):
    openai_base_url: str | None = Field(
        default=None,
        validation_alias="OPENAI_BASE_URL",
        pattern=r"^https?://\S+$",
        repr=False,  # a URL can hold a password
        description="An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`.",
    )
    openai_api_key: SecretStr | None = Field(
        default=None,
        validation_alias="OPENAI_API_KEY",
        description="The chat model's key. A local endpoint needs none.",
    )
    model: str = Field(default="gpt-4o-mini", min_length=1, description="The chat model's name.")
    model_timeout: float = Field(
        default=120, gt=0, description="Seconds that the chat model may stay silent."
    )
    prices: dict[str, tuple[float, float]] = Field(
        default_factory=dict,
        description="Dollars for a million input and output tokens, for cost estimates: "
        '`{"my-model": [0.5, 1.5]}`.',
    )
    personas: Path | None = Field(default=None, description="A TOML file that defines personas.")
    context_budget: int = Field(
        default=3000,
        ge=1,
        description="Most tokens in a prompt. The default leaves room to reply within 4,096.",
    )
    recent_messages: int = Field(
        default=10, ge=0, description="Window size: how many of the latest messages a prompt holds."
    )
    recall_enabled: bool = Field(
        default=True, description="Recall earlier messages into prompts. Indexing goes on if off."
    )
    max_recalled: int = Field(default=40, ge=1, description="Most messages recalled into a prompt.")
    rewrite: bool = Field(
        default=True, description="Let the chat model rewrite follow-ups for document search."
    )
    rewrite_timeout: float = Field(
        default=3, gt=0, description="Seconds to wait for a rewrite before searching without it."
    )
    answer_cache_size: int = Field(
        default=1000, ge=0, description="Most answers from documents kept for reuse. 0 is off."
    )
