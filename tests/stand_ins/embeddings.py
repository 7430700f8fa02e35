"""A local OpenAI-compatible embeddings server, which records its requests."""

import base64
import json
import random
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def vector_of(text):
    numbers = random.Random(text)
    return [numbers.uniform(-1, 1) for _ in range(8)]


class EmbeddingsStandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.status = 200
        self.requests = []
        self.keys = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"].removeprefix("Bearer "))
        texts = request["input"]
        status = self.server.status if all(texts) else 400
        if status != 200:
            return self._send(status, {"error": {"message": f"Cannot embed {texts}"}})
        data = [
            {"object": "embedding", "index": index, "embedding": _encoded(text, request)}
            for index, text in enumerate(texts)
        ]
        used = sum(len(text.split()) for text in texts)
        usage = {"prompt_tokens": used, "total_tokens": used}
        return self._send(200, {"data": data[::-1], "model": request["model"], "usage": usage})

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")  # keeps the SDK's retries quick
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def _encoded(text, request):
    if request.get("encoding_format") != "base64":
        return vector_of(text)
    return base64.b64encode(struct.pack("<8f", *vector_of(text))).decode()
