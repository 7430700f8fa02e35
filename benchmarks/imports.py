"""How long a generated Telegram export takes to become searchable by keyword.

python -m benchmarks.imports [--messages 1000000] [--db URL]
"""

import argparse
import itertools
import json
import os
import random
import string
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

NEEDLE = "zeppelin"


def rows(count: int, seed: int):
    """Zipf-distributed words from 50 people; a tenth are replies. One holds the needle."""
    rng = random.Random(seed)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(30_000)
    ]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    second = 1_500_000_000
    for number in range(1, count + 1):
        second += rng.randrange(240)
        person = rng.randrange(50)
        text = " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(3, 21)))
        text += f" {NEEDLE}" * (number == count // 2)
        row = {
            "id": number,
            "type": "message",
            "date": datetime.fromtimestamp(second, UTC).isoformat()[:19],
            "date_unixtime": str(second),
            "from": f"Person {person}",
            "from_id": f"user{1000 + person}",
            "text": text,
            "text_entities": [{"type": "plain", "text": text}],
        }
        yield row | ({"reply_to_message_id": max(1, number - 7)} if number % 10 == 0 else {})


def write_export(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.write(
            f'{{"name": "Load", "type": "private_supergroup", "id": {count}, "messages": [\n'
        )
        for row in rows(count, seed=count):
            file.write(",\n" * (row["id"] > 1) + json.dumps(row))
        file.write("]}")


def run(*arguments: str) -> tuple[str, float, float]:
    """A command's output, its seconds and its peak memory in MB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "backscroll", *arguments, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return output, time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def measure(count: int, db: str | None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        export, db = Path(folder, "result.json"), db or f"{folder}/chat.db"
        write_export(export, count)
        output, seconds, peak = run("import", str(export), "--no-index", "--db", db)
        report = json.loads(output)
        [conversation] = report["conversations"]
        hits, first, held = run("search", NEEDLE, "--conversation", conversation, "--db", db)
    if report["added"] != count or f" {NEEDLE}" not in hits:
        sys.exit("Messages are missing: is the database empty to begin with?")
    imported = f"{seconds:.1f} s | {count / seconds:,.0f} | {peak:.0f} MB"
    return f"| {count:,} | {imported} | {first:.1f} s | {held:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--db", help="an empty database; the default is a temporary SQLite file")
    options = parser.parse_args()
    print("| Messages | Import | A second | Peak memory | First search | Its peak memory |")
    print("|---|---|---|---|---|---|")
    for count in (options.messages // 10, options.messages):
        print(measure(count, options.db), flush=True)


if __name__ == "__main__":
    main()
