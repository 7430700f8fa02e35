"""The chat model, and what goes into its prompt."""

from pydantic import BaseModel


class AssistantSettings(BaseModel):
    pass
