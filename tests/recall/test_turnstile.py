import threading
from concurrent.futures import ThreadPoolExecutor
from math import inf

import pytest

from backscroll.recall.turnstile import Turnstile


def test_jobs_take_turns_and_a_failure_frees_the_next():
    turnstile, inside = Turnstile(patience=600), threading.Lock()
    with pytest.raises(ZeroDivisionError), turnstile.turn():
        _ = 1 / 0
    assert turnstile.calm_for() == inf

    def job(_):
        with turnstile.turn():
            is_alone = inside.acquire(blocking=False)
            threading.Event().wait(0.001)
            inside.release()
            return is_alone

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(job, range(60)))


def test_a_job_that_hangs_does_not_hold_up_the_next():
    turnstile = Turnstile(patience=0.01)

    def job():
        with turnstile.turn():
            return "done"

    with ThreadPoolExecutor(1) as pool, turnstile.turn():
        assert pool.submit(job).result(timeout=60) == "done"
