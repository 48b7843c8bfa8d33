"""An HTTP server on loopback that answers as a test tells it to."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@dataclass
class Answer:
    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    drop: bool = False
    hang: bool = False


def completion(content="Not so.", finish="stop", **extra):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
    usage = {"prompt_tokens": 11, "completion_tokens": 3}
    return Answer(body={"model": "served", "choices": [choice], "usage": usage} | extra)


def weighted(*steps, **extra):
    """An answer with logprobs. Each step maps tokens to probabilities, and the first token was written."""
    tops = [[{"token": token, "logprob": math.log(p)} for token, p in step.items()] for step in steps]
    answer = completion("".join(top[0]["token"] for top in tops), **extra)
    answer.body["choices"][0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top} for top in tops]}
    return answer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=json.loads(sent or "null"))
        self.server.requests.append(request)
        answer = self.server.respond(request)
        if answer.hang:
            self.server.closing.wait()
        if answer.drop or answer.hang:
            return
        body = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (answer.headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST

    def log_message(self, *args):
        pass


@contextmanager
def serving(respond):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.respond, server.requests, server.closing = respond, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
