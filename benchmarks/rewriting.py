"""How well the rule tells which turns need rewriting.

python -m benchmarks.rewriting DATA/cast
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from backscroll.assistant.rewriting import needs_rewrite


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def row(name: str, outcomes: list[tuple[bool, bool]]) -> str:
    flagged = sum(flag for flag, _ in outcomes)
    needed = sum(need for _, need in outcomes)
    right = sum(flag and need for flag, need in outcomes)
    return f"| {name} | {len(outcomes)} | {right / flagged:.2f} | {right / needed:.2f} |"


def main(folder: Path) -> None:
    """A turn needs rewriting if its reference rewrite has other words. First turns never do."""
    by_set: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for line in (folder / "turns.jsonl").read_text("utf-8").splitlines():
        turn = json.loads(line)
        if turn["history"]:
            needed = words(turn["rewrite"]) != words(turn["question"])
            by_set[turn["dialogue"].split("-")[0]].append((needs_rewrite(turn["question"]), needed))
    everything = [outcome for outcomes in by_set.values() for outcome in outcomes]
    print("| Turns after the first | Count | Precision | Recall |\n|---|---|---|---|")
    for name, outcomes in (by_set | {"all": everything}).items():
        print(row(name, outcomes))
    print(row("all, rewriting every turn", [(True, need) for _, need in everything]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
