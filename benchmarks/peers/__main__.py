"""Backscroll beside LangGraph's store, mem0 and MemPalace: same messages, model file and cores.

    python -m benchmarks.peers DATA [--questions 400] [--plot docs/images/recall-vs-time.svg]

DATA holds messages.jsonl and questions.jsonl. The first run installs each peer in an environment
of its own, outside the project.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.peers import environments, report
from benchmarks.peers.report import Result

DRIVER = Path(__file__).with_name("driver.py")
STARTS = 3


def main() -> None:
    options = arguments()
    messages, questions = read(options)
    print(f"{len(messages):,} messages, {len(questions):,} questions", flush=True)
    pythons = {name: environments.python(name, options.environments) for name in options.systems}
    results = []
    for name, python in pythons.items():
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            environments.lay_out_model(work, float32=options.float32)
            results.append(measure(name, python, work, messages, questions))
        print(json.dumps(asdict(results[-1])), flush=True)
    print(report.table(results))
    if options.plot:
        options.plot.write_text(report.plot(results), encoding="utf-8")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, list(environments.SYSTEMS)
    add("data", type=Path)
    add("--systems", nargs="+", choices=names, default=names)
    add("--conversation", help="load only this one")
    add("--questions", type=int, help="ask a seeded sample of this many")
    add("--float32", action="store_true", help="give peers their usual, unquantised weights")
    add("--environments", type=Path, default=user_cache_path("backscroll-peers"))
    add("--plot", type=Path, help="write an SVG of recall against search time")
    return parser.parse_args()


def read(options: argparse.Namespace) -> tuple[list[dict], list[dict]]:
    def rows(name: str) -> list[dict]:
        with (options.data / name).open(encoding="utf-8") as lines:
            every = map(json.loads, lines)
            return [row for row in every if options.conversation in (None, row["conversation"])]

    # A repeated question would reward a cache.
    questions = list({row["question"]: row for row in rows("questions.jsonl")}.values())
    random.Random(0).shuffle(questions)
    return rows("messages.jsonl"), questions[: options.questions]


def measure(
    name: str, python: Path, work: Path, messages: list[dict], questions: list[dict]
) -> Result:
    def run(phase: str, rows: list[dict]) -> dict:
        (work / "input.json").write_text(json.dumps(rows))
        started = time.time()
        command = [python, DRIVER, name, phase, work]
        subprocess.run(command, check=True, cwd=work, env=environments.variables(name, work))
        return json.loads((work / "output.json").read_text()) | {"started": started}

    added = run("add", messages)
    size = sum(path.stat().st_size for path in (work / "store").rglob("*") if path.is_file())
    starts = [run("search", questions[:1]) for _ in range(STARTS)]
    asked = run("search", questions)
    return Result(
        name=environments.SYSTEMS[name].title,
        recall=statistics.fmean(
            len(set(ids[:10]) & set(row["evidence"])) / len(set(row["evidence"]))
            for ids, row in zip(asked["found"], questions, strict=True)
        ),
        search_ms=statistics.median(asked["seconds"]) * 1000,
        adds_a_second=len(messages) / added["seconds"],
        bytes_a_message=size / len(messages),
        memory_mb=asked["peak_bytes"] / 1e6,
        start_seconds=statistics.median(run["first_answer"] - run["started"] for run in starts),
    )


if __name__ == "__main__":
    main()
