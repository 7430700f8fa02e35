"""An environment for each peer, and one model file for all."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from backscroll.embedders.files import DEFAULT_MODEL


class System(NamedTuple):
    title: str
    requirements: tuple[str, ...] = ()


SYSTEMS = {
    "backscroll": System("Backscroll"),
    "langgraph": System(
        "LangGraph SqliteStore",
        ("langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0", "fastembed==0.10.1"),
    ),
    "mem0": System("mem0", ("mem0ai[nlp]==2.2.1", "fastembed==0.10.1")),
    "mempalace": System("MemPalace", ("mempalace==3.11.0", "tokenizers<1")),
}
_TOKENIZER_FILES = (
    *("config.json", "special_tokens_map.json", "tokenizer.json"),
    *("tokenizer_config.json", "vocab.txt"),
)
_QUIET = {
    "MEM0_TELEMETRY": "False",
    "ANONYMIZED_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "PYTHONWARNINGS": "ignore",
}


def python(name: str, root: Path) -> Path:
    """The interpreter that runs a system, installed if need be."""
    requirements = SYSTEMS[name].requirements
    if not requirements:
        return Path(sys.executable)
    home = root.resolve() / name
    interpreter, receipt = home / "bin" / "python", home / "installed.txt"
    if not (receipt.is_file() and receipt.read_text() == " ".join(requirements)):
        _run(_python_with_sqlite_extensions(), "-m", "venv", "--clear", "--without-pip", home)
        _run(
            sys.executable,
            "-m",
            "pip",
            "--python",
            interpreter,
            "install",
            "-q",
            "pip",
            *requirements,
        )
        if name == "mem0":
            _install_spacy_model(home)
        receipt.write_text(" ".join(requirements))
    return interpreter


def lay_out_model(work: Path, *, float32: bool) -> None:
    """Where Chroma looks for it. The other peers are pointed there."""
    from huggingface_hub import hf_hub_download

    folder = work / "home/.cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True)
    for name in _TOKENIZER_FILES:
        shutil.copy(hf_hub_download(DEFAULT_MODEL, name), folder / name)
    weights = "onnx/model.onnx" if float32 else "onnx/model_quantized.onnx"
    shutil.copy(hf_hub_download(DEFAULT_MODEL, weights), folder / "model.onnx")
    (work / "model").symlink_to(folder)
    (work / "store").mkdir()


def variables(name: str, work: Path) -> dict[str, str]:
    """No system sees a key or a setting of the user's, and peers get a home folder to write in."""
    dropped = ("BACKSCROLL_", "OPENAI_", "PYTHONDONTWRITEBYTECODE")  # all start from bytecode
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    if not SYSTEMS[name].requirements:
        return kept
    return kept | _QUIET | {"HOME": str(work / "home"), "PYTHONPATH": ""}


def _python_with_sqlite_extensions() -> str:
    """LangGraph's store loads one, which not every build of Python allows."""
    check = "import sqlite3; sqlite3.Connection.enable_load_extension"
    for candidate in filter(shutil.which, (sys.executable, "/usr/bin/python3", "python3")):
        if subprocess.run([candidate, "-c", check], capture_output=True).returncode == 0:
            return candidate
    raise SystemExit("LangGraph's store needs a Python that can load SQLite extensions.")


def _install_spacy_model(home: Path) -> None:
    """mem0's keyword search needs it, and it is not on PyPI."""
    if not shutil.which("micromamba"):
        return _run(home / "bin" / "python", "-m", "spacy", "download", "en_core_web_sm")
    prefix = home / "spacy-model"
    _run(
        "micromamba",
        "create",
        "-qy",
        "--no-deps",
        "-p",
        prefix,
        "-c",
        "conda-forge",
        "spacy-model-en_core_web_sm",
    )
    found = next(prefix.rglob("en_core_web_sm/__init__.py")).parents[1]
    (next(home.glob("lib/*/site-packages")) / "spacy-model.pth").write_text(str(found))
    return None


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)
