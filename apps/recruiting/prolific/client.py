"""Calls to Prolific, with its paging, errors and rate limit."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import requests
from django.conf import settings

from ml.data.storable import storable
from ml.errors import InputError

_PAGE_SIZE = 100
_WAITS = (0.5, 1, 2, 4, 8, 16)


class ProlificError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def did_nothing(self) -> bool:
        """Whether that is certain. After a 429, a timeout or a server's error it is not."""
        return (
            self.status is not None and 400 <= self.status < 500 and self.status not in (408, 429)
        )


class Client:
    def __init__(self, *, within: float | None = None) -> None:
        """`within` is the seconds that all its calls may take, for when someone is waiting."""
        token = settings.PROLIFIC_TOKEN
        if not token:
            raise InputError("PROLIFIC_TOKEN: set it to an API token from your Prolific account.")
        if not (token.isascii() and token.isprintable()):
            raise InputError("PROLIFIC_TOKEN: holds a character that no token does.")
        self._deadline = None if within is None else time.monotonic() + within

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._patiently("GET", path, params=query)

    def post(self, path: str, **body: Any) -> dict[str, Any]:
        return self._patiently("POST", path, json=body)

    def patch(self, path: str, **body: Any) -> dict[str, Any]:
        return self._patiently("PATCH", path, json=body)

    def post_once(self, path: str) -> None:
        """For paying, which is never sent again, whatever the reply."""
        self._send("POST", path, json={})

    def submissions(self, study_id: str) -> Iterator[dict[str, Any]]:
        """Oldest first, so that one that starts meanwhile shifts no page."""
        query = {"study": study_id, "page_size": _PAGE_SIZE, "ordering": "started_at"}
        # By number, since following `next` would send the token wherever a reply pointed.
        for page in itertools.count(1):
            try:
                reply = self.get("/submissions/", page=page, **query)
            except ProlificError as error:
                if error.status == 404 and page > 1:
                    return
                raise
            results = field(reply, "results", list)
            if not all(isinstance(each, dict) for each in results):
                raise ProlificError("Prolific's reply has no usable 'results'.")
            yield from results
            match reply.get("_links"):
                case {"next": None | {"href": None}}:
                    return
            if not results:
                return

    def _patiently(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        for wait in () if self._deadline else _WAITS:
            try:
                return _body(self._send(method, path, **options))
            except ProlificError as error:
                if error.status != 429:
                    raise
                time.sleep(wait)
        return _body(self._send(method, path, **options))

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        seconds = self._deadline - time.monotonic() if self._deadline else 30
        try:
            reply = requests.request(
                method,
                settings.PROLIFIC_API_URL + path,
                auth=_sign,
                timeout=max(seconds, 0.001),
                allow_redirects=False,
                **options,
            )
        except requests.RequestException as error:
            raise ProlificError(f"Prolific did not answer ({type(error).__name__}).") from None
        if not 200 <= reply.status_code < 300:
            hint = " Check PROLIFIC_TOKEN." if reply.status_code in (401, 403) else ""
            message = f"Prolific answered {reply.status_code}: {_complaint(reply)}.{hint}"
            raise ProlificError(message, reply.status_code)
        return reply


def field(reply: Any, name: str, kind: type | tuple[type, ...]) -> Any:
    if not isinstance(reply, dict) or not isinstance(reply.get(name), kind):
        raise ProlificError(f"Prolific's reply has no usable {name!r}.")
    return reply[name]


def _sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
    request.headers["Authorization"] = f"Token {settings.PROLIFIC_TOKEN}"
    return request


def _body(reply: requests.Response) -> dict[str, Any]:
    try:
        body = reply.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _complaint(reply: requests.Response) -> str:
    body = _body(reply)
    if isinstance(body.get("error"), dict):
        body = body["error"]
    parts = [_flat(body[key]) for key in ("title", "message", "detail", "error") if body.get(key)]
    return (": ".join(parts) or reply.reason or "no reason given")[:500].rstrip(".")


def _flat(detail: Any) -> str:
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_flat(value)}" for name, value in detail.items())
    if isinstance(detail, list):
        return " ".join(map(_flat, detail))
    return " ".join(storable(str(detail)).split()).rstrip(".")
