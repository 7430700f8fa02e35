"""A model's files, from a folder or the Hugging Face Hub."""

import hashlib
import os
from pathlib import Path

from backscroll.errors import EmbedderError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# Pinned, so that every machine that shares a database makes the same vectors.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}


def switch_telemetry_off() -> None:
    """Both libraries read these as they are imported."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def model_identity(model: str) -> str:
    """A name on the Hub stands for itself. A folder is known by what is in it."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return model
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.suffix in {".onnx", ".safetensors", ".bin", ".json"} and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"folder:{digest.hexdigest()[:16]}"


class ModelFiles:
    def __init__(self, model: str) -> None:
        self.model = model

    def find(self, *names: str) -> Path | None:
        """The first of these files that the model has. Once known, it takes no network call."""
        folder = Path(self.model).expanduser()
        if folder.is_dir():
            return next((folder / name for name in names if (folder / name).is_file()), None)
        switch_telemetry_off()
        return next(filter(None, map(self._cached, names)), None) or next(
            filter(None, map(self._download, names)), None
        )

    def require(self, *names: str) -> Path:
        if path := self.find(*names):
            return path
        raise EmbedderError(f"The model {self.model} has no {' or '.join(names)}: choose another.")

    def _cached(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.model, name, revision=_REVISIONS.get(self.model))
        return Path(path) if isinstance(path, str) else None

    def _download(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(hf_hub_download(self.model, name, revision=_REVISIONS.get(self.model)))
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:
            raise EmbedderError(f"Cannot download the model {self.model}.") from error
