"""The parts that the fault run breaks: a disk, a Postgres server and an embedder."""

import errno
import os
import random
import shutil
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.stand_ins.embeddings import EmbeddingsStandIn

EMBEDDER_TIMEOUT = 0.5


@contextmanager
def small_disk() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    """And kept full: a store frees old log files, and could live on that room for minutes."""
    path, over = disk / "ballast", threading.Event()

    def top_up() -> None:
        try:
            while True:
                ballast.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def keep_full() -> None:
        while not over.wait(0.1):
            top_up()

    with path.open("wb", buffering=0) as ballast, ThreadPoolExecutor() as pool:
        top_up()
        keeping = pool.submit(keep_full)
        try:
            yield
        finally:
            over.set()
        keeping.result()
    path.unlink()


class Postgres:
    """A server of its own, run as `nobody`, since Postgres refuses to run as root."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._folder = folder
        folder.mkdir()
        shutil.chown(folder, "nobody")
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8").check_returncode()

    def start(self) -> None:
        """Does nothing if it is running. A full disk can have stopped it."""
        if self._run("pg_ctl", "status").returncode:
            options = f"-p {self._port} -c listen_addresses=127.0.0.1 -k ''"
            self._run("pg_ctl", "start", "-l", os.devnull, "-o", options).check_returncode()

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def _run(self, program: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = [program, "-D", str(self._folder), *arguments]
        return subprocess.run(command, user="nobody", cwd="/", capture_output=True)


class FlakyEmbedder(EmbeddingsStandIn):
    """Three requests in ten time out, or are answered with 429 or 500."""

    def __init__(self) -> None:
        self.answers: Counter[int | str] = Counter()
        super().__init__()

    @property
    def status(self) -> int:
        answer = random.choices([200, 429, 500, "time-out"], [7, 1, 1, 1])[0]
        self.answers[answer] += 1
        if answer == "time-out":
            time.sleep(EMBEDDER_TIMEOUT * 2)
            return 200
        return answer

    @status.setter
    def status(self, _: int) -> None:
        pass

    def handle_error(self, *_: object) -> None:
        """Clients that were killed or gave up leave broken connections."""
