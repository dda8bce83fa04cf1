"""A client for Prolific's API, which handles pagination, errors and the rate limit."""

import itertools
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import requests
from django.conf import settings

from ml.data.storable import storable
from ml.errors import InputError

PAGE_SECONDS = 10
"""The time that Prolific has for all of the calls behind one of a researcher's pages."""

MAY_HAVE_ACTED = " It may still have carried out the request."

_CALL_SECONDS = 30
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
    def __init__(self, *, time_limit: float = math.inf) -> None:
        """`time_limit` is the total seconds for all calls, for use while someone waits."""
        token = settings.PROLIFIC_TOKEN
        if not token:
            raise InputError("PROLIFIC_TOKEN: set it to an API token from your Prolific account.")
        if not (token.isascii() and token.isprintable()):
            raise InputError("PROLIFIC_TOKEN: contains a character that is not valid in a token.")
        self._time_limit, self._deadline = time_limit, time.monotonic() + time_limit

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        return self._send_with_retries("GET", path, params=query)

    def post(self, path: str, **body: Any) -> dict[str, Any]:
        return self._send_with_retries("POST", path, json=body)

    def patch(self, path: str, **body: Any) -> dict[str, Any]:
        return self._send_with_retries("PATCH", path, json=body)

    def delete(self, path: str) -> None:
        self._send_with_retries("DELETE", path)

    def post_once(self, path: str) -> None:
        """POST without any retry, for a payment that must not be repeated.

        The call has the whole time limit to itself, since cutting it short leaves it in doubt.
        """
        self._send("POST", path, self._time_limit, json={})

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
        for wait in _BACKOFF_SECONDS:
            try:
                return _json_body(self._send(method, path, self.seconds_left, **options))
            except ProlificError as error:
                if error.status != 429 or wait >= self.seconds_left:
                    raise
                time.sleep(wait)
        return _json_body(self._send(method, path, self.seconds_left, **options))

    def _send(self, method: str, path: str, seconds: float, **options: Any) -> requests.Response:
        too_slow = f"Prolific did not answer within {min(self._time_limit, _CALL_SECONDS):g} s."
        if (seconds := min(seconds, _CALL_SECONDS)) <= 0:
            raise ProlificError(too_slow)
        doubt = "" if method == "GET" else MAY_HAVE_ACTED
        # The timeout of `requests` covers neither a name lookup nor a reply that trickles in, so
        # the call is made in a thread that can be left behind.
        pool = ThreadPoolExecutor(1)
        try:
            reply = pool.submit(
                requests.request,
                method,
                settings.PROLIFIC_API_URL + path,
                auth=_add_token,
                timeout=seconds,
                allow_redirects=False,
                **options,
            ).result(seconds)
        except (TimeoutError, requests.Timeout):
            raise ProlificError(too_slow + doubt) from None
        except requests.RequestException as error:
            message = f"Prolific did not answer ({type(error).__name__}).{doubt}"
            raise ProlificError(message) from None
        finally:
            pool.shutdown(wait=False)
        if not 200 <= reply.status_code < 300:
            hint = " Check PROLIFIC_TOKEN." if reply.status_code in (401, 403) else ""
            message = f"Prolific answered {reply.status_code}: {_error_message(reply)}.{hint}"
            refusal = ProlificError(message, reply.status_code)
            raise (
                refusal if refusal.had_no_effect else ProlificError(message + doubt, refusal.status)
            )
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
