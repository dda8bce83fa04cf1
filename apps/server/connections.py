"""uvicorn's settings, and limits on a request's headers, for which it has none."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 30
MAX_HEADER_BYTES = 2**16
KEEP_ALIVE_SECONDS = 130
"""This is longer than most proxies keep an idle connection, so none uses one as it closes."""
STOPPING_SECONDS = 8
"""The time that requests get to end when the server stops. Docker waits for 10 seconds."""
_IDLE_GRACE_SECONDS = 1


class HeaderLimitingProtocol(HttpToolsProtocol):
    """Closes a connection whose request's headers are too long, or too slow to arrive."""

    _header_timer: asyncio.TimerHandle | None = None
    _header_bytes = 0
    _awaits_headers = True

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._header_timer = self.loop.call_later(HEADER_SECONDS, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._awaits_headers:
            self._header_bytes += len(data)
            if self._header_bytes > MAX_HEADER_BYTES:
                self.send_400_response("The request's headers are too long.")
            elif self._header_timer is None:
                self._header_timer = self.loop.call_later(HEADER_SECONDS, self.transport.close)

    def shutdown(self) -> None:
        """Give an idle connection a moment, since its client may be sending a request just now."""
        self.retire(within=_IDLE_GRACE_SECONDS)
        if self.cycle is None or self.cycle.response_complete:
            self.loop.call_later(_IDLE_GRACE_SECONDS, super().shutdown)
        else:
            super().shutdown()

    def on_headers_complete(self) -> None:
        self._awaits_headers, self._header_bytes = False, 0
        self._stop_timer()
        super().on_headers_complete()

    def on_message_begin(self) -> None:
        self._awaits_headers = True
        super().on_message_begin()

    def _stop_timer(self) -> None:
        if self._header_timer:
            self._header_timer.cancel()
            self._header_timer = None


UVICORN_OPTIONS: dict[str, Any] = {
    "http": HeaderLimitingProtocol,
    "ws": "none",
    "lifespan": "off",
    "log_config": None,
    "access_log": False,
    "server_header": False,
    # A client could forge the address that these headers give. The handler reads only the scheme.
    "proxy_headers": False,
    "timeout_keep_alive": KEEP_ALIVE_SECONDS,
    # A busy connection is renewed each second. Otherwise the process that happened to accept most
    # of a proxy's connections would go on doing most of the work.
    "limit_connection_max_age": 1,
    "timeout_graceful_shutdown": STOPPING_SECONDS,
}
