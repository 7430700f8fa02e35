"""A real server on a free port, in a thread."""

import json
import queue
import threading
from contextlib import ExitStack, contextmanager

import httpx2
import openai

from backscroll import Memory
from backscroll.server.keys import Keys
from backscroll.server.run import HttpServer

SERVICE_KEY = "service-key-for-tests"


class Served:
    def __init__(self, memory, url, stack):
        self.memory, self.url, self._stack = memory, url, stack
        self.service = self.client(SERVICE_KEY)

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self._stack.enter_context(self._http(base_url=self.url, headers=headers))

    def key(self, user, **options):
        return Keys(self.memory).create(user=user, **options)[1]

    def user(self, user, **options):
        return self.client(self.key(user, **options))

    def openai(self, key=SERVICE_KEY):
        http = self._stack.enter_context(self._http())
        return openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=key, max_retries=0, http_client=http
        )

    def _http(self, **options):
        return httpx2.Client(timeout=60, trust_env=False, **options)


@contextmanager
def serving(db, **settings):
    settings = {"port": 0, "api_key": SERVICE_KEY, "worker": False} | settings
    with Memory(db, **settings) as memory:
        links = queue.Queue()
        server = HttpServer(memory, links.put)
        thread = threading.Thread(target=server.listen, daemon=True)
        thread.start()
        try:
            with ExitStack() as stack:
                yield Served(memory, links.get(timeout=30).rstrip("/"), stack)
        finally:
            server.should_exit = True
            thread.join(60)


def events(response):
    """The (name, data) pairs of a server-sent stream, as they arrive."""
    name = None
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))
