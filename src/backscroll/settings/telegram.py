"""The Telegram bot."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, SecretStr, field_validator
from pydantic_settings import NoDecode


class TelegramSettings(BaseModel):
    telegram_token: SecretStr | None = Field(
        default=None, description="The bot's token, from @BotFather."
    )
    telegram_allow: Annotated[list[int], NoDecode] = Field(
        default=[], description="Ids of the users and groups that the bot serves, with commas."
    )
    telegram_open: bool = Field(default=False, description="Serve everyone, with a rate limit.")
    telegram_rate_limit: int = Field(
        default=10,
        ge=1,
        description="Most replies, commands and files a minute for each user of an open bot.",
    )
    telegram_api_url: str = Field(
        default="https://api.telegram.org", description="The Bot API server."
    )
    telegram_send_interval: float = Field(
        default=1,
        gt=0,
        description="Seconds between messages to one chat. The other flood limits scale with it.",
    )
    telegram_webhook_url: str | None = Field(
        default=None, description="Receive updates at this public HTTPS address, not by polling."
    )
    telegram_webhook_secret: SecretStr | None = Field(
        default=None,
        description="What Telegram must send with each update. By default derived from the token.",
    )
    telegram_host: str = Field(default="127.0.0.1", description="Where the webhook listens.")
    telegram_port: int = Field(default=8081, ge=0, le=65535, description="The webhook's port.")

    @field_validator("telegram_allow", mode="before")
    @classmethod
    def _split_ids(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return [int(id) for id in value.strip("[]").replace(",", " ").split()]
        except ValueError:
            raise ValueError(
                "give numeric ids, which the bot tells a chat that it refuses"
            ) from None
