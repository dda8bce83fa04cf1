"""The ASGI application: it waits for slow clients without a thread, and runs views in lanes.

Django's own ASGI handler starts a thread, and so a database connection, for every request.
"""

import asyncio
import io
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import FileResponse, HttpResponse, HttpResponseBase

from apps.installation.disk import check_room
from ml.errors import InputError

from .bodies import MAX_FORM_BYTES, MAX_UPLOAD_BYTES, is_from_a_researcher
from .lanes import Lane, LaneFull, Lanes

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

BODY_SILENCE_SECONDS = 60
_BODY_IN_MEMORY = 2**16
_DOWNLOAD_BLOCK = 2**18
_DISCARDED_BYTES = 8 * 2**20
_BUSY = "The server is busy. Try again in a moment."


class RequestRefused(Exception):
    """A request that no view gets, with a sentence for its sender."""

    def __init__(self, status: int, sentence: str) -> None:
        super().__init__(sentence)
        self.status = status


class LaneHandler(BaseHandler):
    def __init__(self, *, annotators_only: bool = False) -> None:
        self._annotators_only = annotators_only
        self._lanes = Lanes()
        self.load_middleware()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        lane = self._lanes.for_path(scope["path"])
        with SpooledTemporaryFile(_BODY_IN_MEMORY, dir=str(settings.HOME)) as body:
            try:
                await self._read_body(scope, receive, lane, body)
                response = await lane.run(lambda: self._respond(scope, body))
            except ConnectionAbortedError:
                return
            except LaneFull:
                await _refuse(RequestRefused(503, _BUSY), scope, receive, send)
            except RequestRefused as refusal:
                await _refuse(refusal, scope, receive, send)
            else:
                await _send_response(response, send)

    async def _read_body(self, scope: Scope, receive: Receive, lane: Lane, body: IO[bytes]) -> None:
        """Copy the whole body into `body`, and refuse it as soon as it is known to be too large."""
        headers, limit = dict(scope["headers"]), MAX_FORM_BYTES
        size = int(headers.get(b"content-length", 0))
        is_chunked = b"transfer-encoding" in headers
        is_upload = headers.get(b"content-type", b"").startswith(b"multipart/form-data")
        takes_uploads = lane is self._lanes.pages and not self._annotators_only
        if is_upload and takes_uploads and (size > limit or is_chunked):
            if not await lane.run(lambda: is_from_a_researcher(_request(scope, io.BytesIO()))):
                raise RequestRefused(401, "To upload a file, sign in or give a valid token.")
            limit = MAX_UPLOAD_BYTES
        has_more = bool(size) or is_chunked
        while has_more and max(size, body.tell()) <= limit:
            try:
                async with asyncio.timeout(BODY_SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise RequestRefused(408, "The request did not arrive whole. Try again.") from None
            if message["type"] == "http.disconnect":
                raise ConnectionAbortedError
            if limit == MAX_UPLOAD_BYTES:
                _check_room(max(size - body.tell(), 0))
            body.write(message.get("body", b""))
            has_more = message.get("more_body", False)
        if max(size, body.tell()) > limit:
            megabytes = f"{limit / 2**20:g} MB"
            raise RequestRefused(413, f"The request is larger than the limit of {megabytes}.")

    def _respond(self, scope: Scope, body: IO[bytes]) -> HttpResponseBase:
        request = _request(scope, body)
        request.META["CONTENT_LENGTH"] = str(body.tell())
        body.seek(0)
        if self._annotators_only:
            request.urlconf = "config.annotator_urls"
        signals.request_started.send(sender=type(self), scope=scope)
        response = self.get_response(request)
        if not response.streaming:
            response.close()
        return response


def _check_room(size: int) -> None:
    try:
        check_room(settings.HOME, size)
    except InputError as error:
        raise RequestRefused(507, str(error)) from None


def _request(scope: Scope, body: IO[bytes]) -> ASGIRequest:
    if settings.SECURE_SSL_REDIRECT:
        # A request counts as HTTPS unless the proxy says otherwise, so that redirects cannot loop.
        # Of a chain of proxies, the first is the one that the browser reached.
        said = next(
            (value for name, value in scope["headers"] if name == b"x-forwarded-proto"), b""
        )
        is_plain = said.partition(b",")[0].strip().lower() == b"http"
        scope["scheme"] = "http" if is_plain else "https"
    return ASGIRequest(scope, body)


async def _send_response(response: HttpResponseBase, send: Send) -> None:
    await send(_response_start(response))
    if isinstance(response, HttpResponse):
        await send({"type": "http.response.body", "body": response.content})
        return
    if isinstance(response, FileResponse):
        response.block_size = _DOWNLOAD_BLOCK
    blocks = iter(response)
    try:
        while (block := await asyncio.to_thread(next, blocks, None)) is not None:
            await send({"type": "http.response.body", "body": block, "more_body": True})
        await send({"type": "http.response.body"})
    finally:
        await asyncio.to_thread(response.close)


def _response_start(response: HttpResponseBase) -> dict[str, Any]:
    cookies = (("Set-Cookie", each.OutputString()) for each in response.cookies.values())
    headers = [
        (name.encode(), text.encode("latin-1")) for name, text in (*response.items(), *cookies)
    ]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}


async def _refuse(refusal: RequestRefused, scope: Scope, receive: Receive, send: Send) -> None:
    status, text, kind = refusal.status, f"{refusal}\n".encode(), "text/plain"
    if scope["path"].startswith("/api/"):
        text, kind = json.dumps({"detail": str(refusal)}).encode(), "application/json"
    headers = {"Content-Length": str(len(text)), "Connection": "close"}
    headers |= {"Retry-After": "5"} if status == 503 else {}
    response = HttpResponse(status=status, content_type=kind, headers=headers)
    await send(_response_start(response))
    await send({"type": "http.response.body", "body": text, "more_body": True})
    # Closing a connection with unread data resets it, and the client would never see the refusal.
    discarded = 0
    with suppress(TimeoutError):
        async with asyncio.timeout(0 if status == 503 else 1):
            while discarded < _DISCARDED_BYTES and (message := await receive()).get("more_body"):
                discarded += len(message["body"])
    await send({"type": "http.response.body"})
