"""Requests to the HTTP API, with its refusals as exceptions."""

from typing import Any
from urllib.parse import quote, urlsplit

import requests

from ..errors import InputError
from .built import ServerError
from .notes import log_notes

_TIMEOUT_SECONDS = (10, 600)
"""The time to connect, and to wait for a reply. A large study's exports take minutes."""


class ApiClient:
    def __init__(self, url: str, token: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(
                "Give the server's address, such as https://studies.example.org, as url or in "
                "SECONDGUESS_SERVER."
            )
        if not (token and token.isascii() and token.isprintable()):
            raise InputError(
                "Create a token on your account's page, and give it as token or in "
                "SECONDGUESS_TOKEN."
            )
        if parts.scheme == "http" and parts.hostname not in ("127.0.0.1", "localhost", "::1"):
            log_notes(
                [f"{parts.hostname} is reached without HTTPS, so the token is not encrypted."]
            )
        self.url, self._token = url.rstrip("/").removesuffix("/api/v1"), token

    def json(self, method: str, *path: object, **options: Any) -> Any:
        response = self.request(method, *path, **options)
        if response.status_code != 204 and not _is_json(response):
            raise ServerError(f"{self.url} does not reply as a secondguess server does.")
        return response.json() if response.content else None

    def request(self, method: str, *path: object, **options: Any) -> requests.Response:
        route = "/".join(quote(str(part), safe="") for part in path)
        try:
            response = requests.request(
                method,
                f"{self.url}/api/v1/{route}",
                auth=self._authorise,
                timeout=_TIMEOUT_SECONDS,
                # Following a redirect would turn a POST into a GET, which seems to succeed.
                allow_redirects=False,
                **options,
            )
        except requests.RequestException as error:
            cause = type(error).__name__
            raise ServerError(f"{self.url} could not be reached ({cause}).") from error
        if (status := response.status_code) < 300:
            return response
        if response.is_redirect:
            location = response.headers["Location"].partition("/api/v1")[0]
            raise InputError(f"{self.url} redirects to {location}. Use the server's own address.")
        if status == 401:
            raise InputError("The server refused the token. Create one on your account's page.")
        detail = response.json().get("detail") if _is_json(response) else None
        if status == 404:
            raise InputError(f"{self.url} has no {route}, or none in your projects.")
        if status < 500 and detail:
            raise InputError(detail)
        raise ServerError(f"{self.url} replied with status {status}. {detail or ''}".strip())

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _is_json(response: requests.Response) -> bool:
    return response.headers.get("Content-Type", "").startswith("application/json")
