"""Every setting, defined once: from arguments or flags, `BACKSCROLL_*` variables, then `.env`."""

from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from backscroll.errors import InputError
from backscroll.settings.assistant import AssistantSettings
from backscroll.settings.attention import AttentionSettings
from backscroll.settings.documents import DocumentSettings
from backscroll.settings.embedding import EmbeddingSettings
from backscroll.settings.recall import RecallSettings
from backscroll.settings.rooms import RoomSettings
from backscroll.settings.server import ServerSettings
from backscroll.settings.storage import StorageSettings
from backscroll.settings.telegram import TelegramSettings


class Settings(
    BaseSettings,
    StorageSettings,
    EmbeddingSettings,
    RecallSettings,
    AssistantSettings,
    DocumentSettings,
    RoomSettings,
    TelegramSettings,
    AttentionSettings,
    ServerSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="BACKSCROLL_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",  # `.env` is shared with other programs
        populate_by_name=True,
    )


def load_settings(**overrides: Any) -> Settings:
    """Read the settings. An override of None counts as not given."""
    if unknown := sorted(overrides.keys() - Settings.model_fields.keys()):
        raise InputError(f"Unknown setting {unknown[0]!r}: docs/settings.md lists them all.")
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        raise InputError(f"Bad setting {name}: {first['msg']}.") from None
    except SettingsError as error:
        raise InputError(f"Bad setting: {error}.") from None
