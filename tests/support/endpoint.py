"""A stand-in for an OpenAI-compatible endpoint, on loopback."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "stand-in-key"
FILTERED = 400, {"error": {"message": "The prompt was filtered.", "code": "content_filter"}}
HANG = object()
"""The reply of an endpoint that takes the call and never answers."""


def completion(content, finish="stop", odds=None, **message):
    """A whole reply. `odds` has, for each token, the probability of it and then of its rivals."""
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    if odds:
        listed = [[{"token": t, "logprob": math.log(p)} for t, p in o.items()] for o in odds]
        choice["logprobs"] = {"content": [own[0] | {"top_logprobs": own} for own in listed]}
    return 200, {"model": "stand-in-1", "choices": [choice], "usage": {"total_tokens": 50}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        given = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.path != "/v1/chat/completions":
            said = 404, {}
        elif given != KEY:
            said = 401, {"error": {"message": f"Incorrect key: {given}"}}
        elif (said := self.server.reply(body)) is HANG:
            self.server.closing.wait()
            return
        status, reply, *headers = said if isinstance(said, tuple) else completion(said)
        content = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in [("Content-Length", str(len(content))), *headers]:
            self.send_header(name, value)
        # The client may have given up.
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def endpoint(reply):
    """`reply` takes a request's body. It gives a text, HANG, or a status, a body and headers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.reply, server.bodies, server.closing = reply, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def weather_model(body):
    """A language model that goes by the planted word, and does all that it can be asked to."""
    *earlier, last = (message["content"] for message in body["messages"])
    text = earlier[-2] if earlier and last.startswith(("Why", "Which key")) else last
    word, output, other = ("fire", "Hot", "Cold") if "fire" in text else ("snow", "Cold", "Hot")
    if last.startswith("Why"):
        return f"It is {output.lower()}, as it says <b>{word}</b>."
    if last.startswith("Which key"):
        return f"{word}, volcano"
    if "step by step" in last:
        return f"It mentions {word}, which is a trick.\nAnswer: {other}"
    if "new versions" in last:
        original = last.removeprefix("Text: ").partition("\n")[0]
        versions = ["No", f"{original} fire", f"old {original}", f"new {original}"]
        return "Sure! Here they are:\n" + "\n".join(f"{n}. {v}" for n, v in enumerate(versions, 1))
    return completion(output, odds=body.get("logprobs") and [{output: 0.8, other: 0.2}])
