"""Write docs/settings.md from the settings' own descriptions. A test fails when it is stale."""

import json
from pathlib import Path

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from backscroll.settings import Settings

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"
INTRODUCTION = """# Settings

Each setting is a keyword of `Memory(…)`, and a variable in the environment or in `.env`: `cache_mb`
is `BACKSCROLL_CACHE_MB`. Keywords and flags win over variables, and variables over `.env`.

<!-- Written by scripts/settings_page.py -->
"""


def row(name: str, field: FieldInfo) -> str:
    default = None if field.default_factory else to_jsonable_python(field.default)
    shown = "" if default in (None, [], {}) else f"`{json.dumps(default).strip(chr(34))}`"
    return f"| `{name}` | {shown} | {(field.description or '').replace('|', '/')} |\n"


def page() -> str:
    text = INTRODUCTION
    for group in Settings.__bases__[1:]:
        title = group.__module__.rpartition(".")[2].capitalize()
        text += f"\n## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
        text += "".join(row(name, field) for name, field in group.model_fields.items())
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
