"""Set up `.venv` with the tested versions, then run a task in it. Needs only Python 3.11 or later.

python3 scripts/run.py demo | test | lint [ARGUMENTS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")

# Each task's extra, and its commands.
TASKS = {
    "demo": ("server", [["backscroll", "demo"]]),
    "test": ("dev", [["pytest", "--numprocesses=auto", "--maxprocesses=4"]]),
    "lint": ("dev", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]),
}


def run(program: str, *arguments: str) -> None:
    if code := subprocess.call([BIN / program, *arguments], cwd=ROOT):
        sys.exit(code)


def install(extra: str) -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    receipt = VENV / f"{extra}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not receipt.exists():
        print(f"Installing into {VENV} ...", flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        run("python", "-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", f".[{extra}]")
        receipt.touch()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extra, commands = TASKS[sys.argv[1]]
    install(extra)
    for command in commands:
        run(*command, *sys.argv[2:])
    if sys.argv[1] == "demo":
        print(f"\nThe `backscroll` command is in {BIN}: put that folder on your PATH.")
