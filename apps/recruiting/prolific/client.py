"""A client for Prolific's API, which handles pagination, errors and the rate limit."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import requests
from django.conf import settings

from ml.data.storable import storable
from ml.errors import InputError

_PAGE_SIZE = 100
_BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 16)


class ProlificError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def had_no_effect(self) -> bool:
        """Whether the request certainly had no effect.

        After a 429, a timeout or a 5xx, it may have.
        """
        return (
            self.status is not None and 400 <= self.status < 500 and self.status not in (408, 429)
        )


class ProlificClient:
    def __init__(self, *, time_limit: float | None = None) -> None:
        """`time_limit` is the total seconds for all calls, for use while an annotator waits."""
        token = settings.PROLIFIC_TOKEN
        if not token:
            raise InputError("PROLIFIC_TOKEN: set it to an API token from your Prolific account.")
        if not (token.isascii() and token.isprintable()):
            raise InputError("PROLIFIC_TOKEN: holds a character that no token does.")
        self._deadline = None if time_limit is None else time.monotonic() + time_limit

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._send_with_retries("GET", path, params=query)

    def post(self, path: str, **body: Any) -> dict[str, Any]:
        return self._send_with_retries("POST", path, json=body)

    def patch(self, path: str, **body: Any) -> dict[str, Any]:
        return self._send_with_retries("PATCH", path, json=body)

    def post_once(self, path: str) -> None:
        """POST without any retry, for a payment that must not be repeated."""
        self._send("POST", path, json={})

    def submissions(self, study_id: str) -> Iterator[dict[str, Any]]:
        """Yield a study's submissions, oldest first, so that a new one does not shift the pages."""
        query = {"study": study_id, "page_size": _PAGE_SIZE, "ordering": "started_at"}
        # Pages are asked for by number: following `next` would send the token to any URL in a
        # reply.
        for page in itertools.count(1):
            try:
                reply = self.get("/submissions/", page=page, **query)
            except ProlificError as error:
                if error.status == 404 and page > 1:
                    return
                raise
            results = required_field(reply, "results", list)
            if not all(isinstance(each, dict) for each in results):
                raise ProlificError("Prolific's reply has no usable 'results'.")
            yield from results
            match reply.get("_links"):
                case {"next": None | {"href": None}}:
                    return
            if not results:
                return

    def _send_with_retries(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        for wait in () if self._deadline else _BACKOFF_SECONDS:
            try:
                return _json_body(self._send(method, path, **options))
            except ProlificError as error:
                if error.status != 429:
                    raise
                time.sleep(wait)
        return _json_body(self._send(method, path, **options))

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        seconds = self._deadline - time.monotonic() if self._deadline else 30
        try:
            reply = requests.request(
                method,
                settings.PROLIFIC_API_URL + path,
                auth=_add_token,
                timeout=max(seconds, 0.001),
                allow_redirects=False,
                **options,
            )
        except requests.RequestException as error:
            raise ProlificError(f"Prolific did not answer ({type(error).__name__}).") from None
        if not 200 <= reply.status_code < 300:
            hint = " Check PROLIFIC_TOKEN." if reply.status_code in (401, 403) else ""
            message = f"Prolific answered {reply.status_code}: {_error_message(reply)}.{hint}"
            raise ProlificError(message, reply.status_code)
        return reply


def required_field(reply: Any, name: str, kind: type | tuple[type, ...]) -> Any:
    if not isinstance(reply, dict) or not isinstance(reply.get(name), kind):
        raise ProlificError(f"Prolific's reply has no usable {name!r}.")
    return reply[name]


def _add_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
    request.headers["Authorization"] = f"Token {settings.PROLIFIC_TOKEN}"
    return request


def _json_body(reply: requests.Response) -> dict[str, Any]:
    try:
        body = reply.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _error_message(reply: requests.Response) -> str:
    body = _json_body(reply)
    if isinstance(body.get("error"), dict):
        body = body["error"]
    parts = [
        _flatten(body[key]) for key in ("title", "message", "detail", "error") if body.get(key)
    ]
    return (": ".join(parts) or reply.reason or "no reason given")[:500].rstrip(".")


def _flatten(detail: Any) -> str:
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_flatten(value)}" for name, value in detail.items())
    if isinstance(detail, list):
        return " ".join(map(_flatten, detail))
    return " ".join(storable(str(detail)).split()).rstrip(".")
