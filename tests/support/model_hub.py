"""A stand-in for the Hugging Face Hub on loopback, which serves folders as models."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants
from huggingface_hub.hf_api import api
from transformers.utils import hf_api

GATED = object()
"""In place of a model's revisions: a model whose terms have not been accepted."""

_ROUTE = re.compile(r"/(?:api/models/)?([^/]+/[^/]+)(?:/(resolve|revision|tree)/([^/]+)/?(.*))?")


def commit_of(revision):
    return hashlib.sha1(revision.encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        name, action, revision, file = _ROUTE.match(urlsplit(self.path).path).groups()
        if (revisions := self.server.models.get(name)) is None:
            return self._send(404, {"X-Error-Code": "RepoNotFound"})
        if revisions is GATED:
            return self._send(401, {"X-Error-Code": "GatedRepo"})
        revision = unquote(revision or "main")
        if not (found := [each for each in revisions if revision in (each, commit_of(each))]):
            return self._send(404, {"X-Error-Code": "RevisionNotFound"})
        commit, folder = commit_of(found[0]), Path(revisions[found[0]])
        if action != "resolve":
            about = [] if action == "tree" else {"id": name, "sha": commit, "siblings": []}
            return self._send(200, {}, json.dumps(about).encode())
        if not (folder / file).is_file():
            return self._send(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        body = (folder / file).read_bytes()
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha1(body).hexdigest()}
        return self._send(200, headers, body)

    do_HEAD = do_GET

    def _send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *arguments):
        pass


@contextmanager
def model_hub(cache):
    """Have this process use the stand-in. Its `models` map a name to each revision's folder."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        server.models, server.paths = {}, []
        url = f"http://127.0.0.1:{server.server_port}"
        for client in (api, hf_api()):
            patch.setattr(client, "endpoint", url)
        patch.setattr(constants, "ENDPOINT", url)
        files = url + "/{repo_id}/resolve/{revision}/{filename}"
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        patch.setattr(constants, "HF_HUB_CACHE", str(cache))
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
