"""A stand-in for an OpenAI-compatible endpoint, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

KEY = "stand-in-key"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        given = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.path != "/v1/chat/completions":
            status, reply = 404, {}
        elif given != KEY:
            status, reply = 401, {"error": {"message": f"Incorrect key: {given}"}}
        elif isinstance(said := self.server.reply(body), tuple):
            status, reply = said
        else:
            status, reply = 200, {"choices": [{"message": {"role": "assistant", "content": said}}]}
        self.send_response(status)
        self.send_header("Content-Length", str(len(content := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def endpoint(reply):
    """`reply` takes a request's body, and gives a text, or a status and a body."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.reply, server.bodies = reply, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
