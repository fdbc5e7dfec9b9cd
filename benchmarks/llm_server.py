"""A stand-in for an LLM server, on 127.0.0.1, for tests and benchmarks."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Reply = str | dict[str, Any] | tuple[int, Any]
"""A message's text, a whole choice, or a status with its body."""


class StandIn(ThreadingHTTPServer):
    """`reply` gets each request's prompt. The server runs inside a `with` block."""

    request_queue_size = 64

    def __init__(self, reply: Callable[[str], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.url = reply, f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[dict[str, Any]] = []
        self.models: list[dict[str, str]] = []
        self.models_status = 200
        self.usage = {"prompt_tokens": 100, "completion_tokens": 2}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def prompts(self) -> list[str]:
        return [request["messages"][-1]["content"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    server: StandIn
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True  # connections stay open, as with a real server

    def do_GET(self) -> None:
        self._send(self.server.models_status, {"data": self.server.models})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"authorization": self.headers["Authorization"]})
        reply = self.server.reply(request["messages"][-1]["content"])
        if isinstance(reply, str):
            reply = {"message": {"role": "assistant", "content": reply}}
        if isinstance(reply, dict):
            reply = 200, {"choices": [{"finish_reason": "stop"} | reply], "usage": self.server.usage}
        self._send(*reply)

    def _send(self, status: int, body: Any) -> None:
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # the client has given up
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            self.send_header("Location", "/v1/elsewhere")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments: Any) -> None:
        pass
