"""Writers and workers, started again whenever they die."""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

WRITERS, WORKERS = 4, 2
SECONDS_BETWEEN_KILLS = 0.6
LONGEST_WAIT_SECONDS = 240


class Fleet:
    def __init__(self, db: str, folder: Path, settings: dict[str, object]) -> None:
        self._journal = folder / "journal"
        self._journal.touch()
        self._environment = os.environ | {
            f"BACKSCROLL_{name.upper()}": str(value) for name, value in settings.items()
        }
        self._commands = [["benchmarks.faults.writer", db, str(self._journal)]] * WRITERS
        self._commands += [["backscroll", "worker", "--db", db]] * WORKERS
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._logs = [folder / f"{at}.log" for at in range(WRITERS + WORKERS)]
        self._crashes: list[str] = []
        for at in range(WRITERS + WORKERS):
            self._start(at)

    def _start(self, at: int) -> None:
        with self._logs[at].open("w") as log:
            command = [sys.executable, "-m", *self._commands[at]]
            self._processes[at] = subprocess.Popen(command, env=self._environment, stderr=log)

    def _end(self, at: int) -> None:
        """Status 1 without a traceback is a process saying that it cannot open the store."""
        self._processes[at].kill()
        status, log = self._processes.pop(at).wait(), self._logs[at].read_text()
        if "Traceback" in log or status not in (1, -signal.SIGKILL):
            self._crashes.append(f"Status {status}: {log[max(0, log.find('Traceback')) :][:5000]}")

    def restart(self, at: int) -> None:
        self._end(at)
        self._start(at)

    def tend(self, seconds: float) -> None:
        time.sleep(seconds)
        for at, process in list(self._processes.items()):
            if process.poll() is not None:
                self.restart(at)

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                logs = "\n".join(log.read_text()[-500:] for log in self._logs)
                sys.exit(f"{logs}\nFAILED: waited in vain for {what}.")
            self.tend(0.1)

    def wait_for_more(self, outcome: str, how_many: int) -> None:
        before = len(self.journal(outcome))
        self.wait_for(lambda: len(self.journal(outcome)) >= before + how_many, f"{outcome} writes")

    def kill_some(self, count: int) -> None:
        for at in random.choices(list(self._processes), k=count):
            self._kill_at_work(at)

    def _kill_at_work(self, at: int) -> None:
        """On a busy machine, most kills would otherwise hit Python's imports and prove nothing."""
        self.wait_for(lambda: "Working on" in self._logs[at].read_text(), "a process to start")
        self.tend(random.uniform(0, 2 * SECONDS_BETWEEN_KILLS))
        self.restart(at)

    def stop(self, *, workers: bool) -> None:
        for at in list(self._processes):
            if workers or at < WRITERS:
                self._end(at)

    def journal(self, outcome: str) -> list[str]:
        entries = (line.partition(" ") for line in self._journal.read_text().splitlines())
        return [name for said, _, name in entries if said == outcome]

    def crashes(self) -> int:
        """Of the processes that have ended."""
        for crash in self._crashes:
            print(crash, file=sys.stderr)
        return len(self._crashes)
