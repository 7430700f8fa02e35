"""What `/metrics` reports. Labels hold route patterns, never ids."""

import time
from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import Scope


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "backscroll_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "backscroll_request_seconds", "Time to the first byte.", ["route"], registry=registry
        )
        self._stored = Gauge(
            "backscroll_stored", "What the database holds.", ["kind"], registry=registry
        )
        self.anonymous = Counter(
            "backscroll_anonymous_chats", "Chat requests that named no user.", registry=registry
        )

    def observe(self, scope: Scope, status: int, started: float) -> None:
        route = getattr(scope.get("route"), "name", "none")
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(time.perf_counter() - started)

    def render(self, stored: Mapping[str, int]) -> bytes:
        for kind, count in stored.items():
            self._stored.labels(kind).set(count)
        return generate_latest(self._registry)
