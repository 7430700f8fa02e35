"""Notifications and catching up."""

from pydantic import BaseModel


class AttentionSettings(BaseModel):
    pass
