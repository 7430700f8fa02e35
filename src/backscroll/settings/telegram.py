"""The Telegram bot."""

from pydantic import BaseModel


class TelegramSettings(BaseModel):
    pass
