"""Mock HTTP servers on loopback."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(answer):
    """Yields the base URL. `answer(request)` returns a status, a body and optionally headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            length = int(self.headers.get("Content-Length") or 0)
            self.body = json.loads(self.rfile.read(length)) if length else None
            status, body, *headers = answer(self)
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(ConnectionError):  # the client has timed out
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(data),
                    **dict(*headers),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(data)

        do_POST = do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256  # beyond it, a connection is tried again only after a second

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def refusing(field, message, answer, status=400):
    """A server that gives an error, in OpenAI's shape, to every request that has `field`."""
    error = {"error": {"message": message, "type": "invalid_request_error", "param": field}}
    return lambda request: (status, error) if field in request.body else answer(request)


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def completion(text, finish="stop", logprob=-0.25, **message):
    """A chat completion with one token per word."""
    content = [
        {"token": word, "logprob": logprob, "top_logprobs": [{"token": word, "logprob": logprob}]}
        for word in words(text)
    ]
    choice = {
        "message": {"content": text, **message},
        "finish_reason": finish,
        "logprobs": {"content": content},
    }
    return {
        "model": "mock",
        "choices": [choice],
        "usage": {"prompt_tokens": 10, "completion_tokens": len(content)},
    }
