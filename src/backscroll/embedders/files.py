"""A model's files, from a folder or the Hugging Face Hub."""

import hashlib
import json
import logging
import os
from pathlib import Path
from typing import Any

from backscroll.errors import EmbedderError

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# Pinned, so that every machine that shares a database makes the same vectors.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
# In order of preference. The last is converted to ONNX on this machine.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    "model.safetensors",
)
_SMALL_FILES = ("tokenizer.json", "config.json", "1_Pooling/config.json")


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


def unavailable(model: str) -> EmbedderError:
    return EmbedderError(
        f"Cannot download the model {model}: check its name and the connection to huggingface.co, "
        "or set BACKSCROLL_EMBEDDING_MODEL to a folder that holds it."
    )


def model_folder(model: str) -> Path:
    """Where a model's files are. Once they are on this machine it makes no network call."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    if model.startswith((".", "~")) or folder.is_absolute():
        raise EmbedderError(f"There is no model folder {model}: check the path.")
    switch_telemetry_off()
    return _cached(model) or _download(model)


def weights_in(folder: Path) -> Path | None:
    """None unless the folder holds a whole model."""
    if not (folder / "tokenizer.json").is_file():
        return None
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def read_config(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _cached(model: str) -> Path | None:
    """Follows the Hub's documented cache layout, as importing its client would double start-up."""
    from huggingface_hub.constants import HF_HUB_CACHE

    home = Path(HF_HUB_CACHE, "models--" + model.replace("/", "--"))
    main = home / "refs" / "main"
    revision = _REVISIONS.get(model) or (main.is_file() and main.read_text().strip())
    if revision and weights_in(folder := home / "snapshots" / revision):
        return folder
    return None


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    revision = _REVISIONS.get(model)
    logger.info("model_downloading", extra={"model": model})
    try:
        offered = list_repo_files(model, revision=revision)
        weights = [name for name in _WEIGHTS if name in offered][:1]
        for name in [*filter(offered.__contains__, _SMALL_FILES), *weights]:  # weights mark the end
            hf_hub_download(model, name, revision=revision)
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        raise unavailable(model) from error
    if folder := _cached(model):
        return folder
    raise EmbedderError(f"The model {model} lacks tokenizer.json or weights: choose another.")
