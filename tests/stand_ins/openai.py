"""A local OpenAI-compatible chat server that answers from a script and records its requests.

with OpenAIStandIn() as model, Memory(path, openai_base_url=model.url) as memory:
    model.script("Hello!", ["in ", "chunks"], Answer(status=500), Answer("late", delay=1))
    ...
    assert "phone" in model.prompts[-1]
"""

import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass
class Answer:
    text: str | Sequence[str] = ""  # a string streams word by word; a list gives the exact chunks
    status: int = 200  # the SDK tries a 429 or 5xx three times, but a 400 only once
    delay: float = 0  # seconds before the first byte
    gate: threading.Event | None = None  # the answer waits until this is set
    tool_calls: Sequence[Json] = ()
    cut: bool = False  # the stream ends without its last chunks
    usage: bool = True

    @property
    def chunks(self) -> Sequence[str]:
        return re.findall(r"\s*\S+|\s+", self.text) if isinstance(self.text, str) else self.text

    @property
    def finish_reason(self) -> str:
        return "tool_calls" if self.tool_calls else "stop"


Scripted = Answer | str | list[str]


class OpenAIStandIn(ThreadingHTTPServer):
    """Once the script runs out it gives `default`: an answer, or a function of the request."""

    request_queue_size = 1024

    def __init__(self, default: Scripted | Callable[[Json], Scripted] = "Noted.") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.default = default
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Json] = []
        self.headers: list[dict[str, str]] = []
        self.closing = threading.Event()
        self._script: deque[Scripted] = deque()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def script(self, *answers: Scripted) -> None:
        self._script.extend(answers)

    @property
    def prompts(self) -> list[str]:
        """The messages of each request, as one text."""
        return [_prompt(request) for request in self.requests]

    def answer(self, request: Json) -> Answer:
        try:
            answer = self._script.popleft()
        except IndexError:
            answer = self.default(request) if callable(self.default) else self.default
        return answer if isinstance(answer, Answer) else Answer(answer)


class _Handler(BaseHTTPRequestHandler):
    server: OpenAIStandIn

    def do_GET(self) -> None:
        if self.path != "/v1/models":
            return self._fail(404)
        model = {"id": "gpt-4o-mini", "object": "model", "created": 0, "owned_by": "stand-in"}
        return self._send(200, {"object": "list", "data": [model]})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._fail(404)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        if not _is_valid(request):
            return self._fail(400)
        answer = self.server.answer(request)
        self.server.closing.wait(answer.delay)
        if answer.gate:
            answer.gate.wait(60)
        with suppress(ConnectionError):  # the client may have given up
            self._answer(request, answer)
        return None

    def _answer(self, request: Json, answer: Answer) -> None:
        if answer.status != 200:
            self._fail(answer.status)
        elif request.get("stream"):
            self._start(200, "text/event-stream")
            for event in _events(request, answer):
                self.wfile.write(f"data: {event}\n\n".encode())
        else:
            self._send(200, _completion(request, answer))

    def _fail(self, status: int) -> None:
        error = {
            "message": f"Stand-in error {status}",
            "type": "error",
            "param": None,
            "code": None,
        }
        self._send(status, {"error": error})

    def _send(self, status: int, body: Json) -> None:
        self._start(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def _start(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Retry-After-Ms", "1")  # keeps the SDK's retries quick
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def _is_valid(request: Json) -> bool:
    messages = request.get("messages") or []
    roles = {"system", "developer", "user", "assistant", "tool"}
    return (
        bool(request.get("model") and messages)
        and all(message.get("role") in roles for message in messages)
        and all("tool_call_id" in message for message in messages if message["role"] == "tool")
        and (request.get("stream") or not request.get("stream_options"))
    )


def _prompt(request: Json) -> str:
    return "\n".join(str(message.get("content") or "") for message in request["messages"])


def _envelope(request: Json, kind: str, choices: list[Json]) -> Json:
    model = request["model"]
    return {"id": "chatcmpl-1", "object": kind, "created": 0, "model": model, "choices": choices}


def _usage(request: Json, answer: Answer) -> Json:
    read, written = len(_prompt(request).split()), len(answer.chunks)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _completion(request: Json, answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": "".join(answer.chunks)}
    if answer.tool_calls:
        message |= {"content": message["content"] or None, "tool_calls": answer.tool_calls}
    choice = {"index": 0, "message": message, "finish_reason": answer.finish_reason}
    usage = {"usage": _usage(request, answer)} if answer.usage else {}
    return _envelope(request, "chat.completion", [choice]) | usage


def _events(request: Json, answer: Answer) -> Iterator[str]:
    def chunk(delta: Json, finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return json.dumps(_envelope(request, "chat.completion.chunk", [choice]))

    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"content": text}) for text in answer.chunks)
    yield from (chunk({"tool_calls": [{"index": i, **c}]}) for i, c in enumerate(answer.tool_calls))
    if answer.cut:
        return
    yield chunk({}, answer.finish_reason)
    if answer.usage and (request.get("stream_options") or {}).get("include_usage"):
        usage = {"usage": _usage(request, answer)}
        yield json.dumps(_envelope(request, "chat.completion.chunk", []) | usage)
    yield "[DONE]"
