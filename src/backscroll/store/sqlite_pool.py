"""A SQLite file's open connections, which must never be carried over a fork.

SQLite keeps track of its file locks for the whole process, and a child inherits that record but
not the locks. Even on new connections it could then wait for ever, or lose its writes.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

import apsw

FORK_WAIT_SECONDS = 10

_lending = threading.Condition()
_pools: "WeakSet[Pool]" = WeakSet()


class Pool:
    def __init__(self, connect: Callable[[], apsw.Connection]) -> None:
        self._connect = connect
        self._idle: list[apsw.Connection] = []
        self.lent = 0
        self.is_closed = False
        with _lending:
            _pools.add(self)

    @contextmanager
    def connection(self) -> Iterator[apsw.Connection]:
        """An unfinished transaction is rolled back at the end."""
        with _lending:
            self.lent += 1
            connection = self._idle.pop() if self._idle else None
        try:
            connection = connection or self._connect()
            yield connection
        finally:
            self._take_back(connection)

    def _take_back(self, connection: apsw.Connection | None) -> None:
        try:
            if connection:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
                self._idle.append(connection)
        finally:
            with _lending:
                self.lent -= 1
                if self.is_closed:
                    self.close_idle()
                _lending.notify_all()

    def close_idle(self) -> None:
        with _lending:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        self.is_closed = True
        self.close_idle()


def _before_fork() -> None:
    _lending.acquire()
    _lending.wait_for(lambda: not any(pool.lent for pool in _pools), FORK_WAIT_SECONDS)
    for pool in _pools:
        pool.close_idle()


def _in_child() -> None:
    _pools.clear()  # their threads are gone, and would never give anything back
    _lending.release()


if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(
        before=_before_fork, after_in_parent=_lending.release, after_in_child=_in_child
    )
