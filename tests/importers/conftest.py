import json
import zipfile
from pathlib import Path

import pytest

from backscroll.importers import ImportOptions, import_files


def _bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes or JSON. A name ending in .zip or / takes a dict of files."""

    def save(name, content) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            for inner, data in content.items():
                save(name + inner, data)
        elif name.endswith(".zip"):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for inner, data in content.items():
                    archive.writestr(inner, _bytes(data))
        else:
            path.write_bytes(_bytes(content))
        return path

    return save


@pytest.fixture
def load(sqlite_memory, save):
    """Imports content, by default under a name that gives no hint of its format."""

    def load(content, name="export", **options):
        return import_files(sqlite_memory, save(name, content), ImportOptions(**options))

    return load


@pytest.fixture
def stored(sqlite_memory):
    """All messages that a user, or else the operator, can read."""

    def stored(user=None):
        ids = sorted(each.id for each in sqlite_memory.conversations(user=user))
        return [message for id in ids for message in sqlite_memory.history(id, limit=None)]

    return stored


@pytest.fixture
def texts(stored):
    return lambda user=None: [message.text for message in stored(user)]
