"""Notifications and catching up."""

from pydantic import BaseModel, Field, HttpUrl, SecretStr

from backscroll.settings.preferences import Preferences


class AttentionSettings(BaseModel):
    notify_defaults: Preferences = Field(
        default=Preferences(),
        description='Preferences that a user has not set, as JSON: `{"pause_seconds": 60}`.',
    )
    notify_llm_per_hour: int = Field(
        default=200,
        ge=0,
        description="Most triage analyses by the chat model in an hour, over all users and "
        "processes. 0 keeps triage local.",
    )
    notify_timeout: float = Field(
        default=15, gt=0, description="Seconds that a triage analysis or a delivery may take."
    )
    webhook_url: HttpUrl | None = Field(
        default=None, repr=False, description="Where notifications are posted."
    )
    webhook_secret: SecretStr | None = Field(
        default=None, description="The key that signs them. Required with `webhook_url`."
    )
