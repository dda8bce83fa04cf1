"""The client of an OpenAI-compatible chat completions API, for models and for pilots.

It uses the `openai` package without its retries, which would send a call again after a timeout.
"""

import random
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import lru_cache
from typing import Any

import anyio
import openai
from anyio.from_thread import start_blocking_portal

from ...progress import Progress, silent
from .access import EndpointError, EndpointSettings, Ledger
from .completions import Rejection, not_a_completion, reply_of
from .replies import Conversation, LanguageReply, estimated_tokens

_POLL_SECONDS = 0.25
_GRACE_SECONDS = 2
"""How long calls in flight may take to finish after a stop or a failure. They are paid for."""
_FIRST_DELAY_SECONDS = 1.0
_LONGEST_DELAY_SECONDS = 60
_RATE_LIMIT_PATIENCE_SECONDS = 900
_SERVER_ERROR_TRIES = 5
_CONNECTION_TRIES = 2
_ALTERNATIVES = 20

OnReply = Callable[[int, LanguageReply], None]


class Endpoint:
    def __init__(self, settings: EndpointSettings, model: str) -> None:
        settings.check()
        self.settings, self.model = settings, model
        self._accepted: dict[tuple[int, bool], dict[str, Any]] = {}
        """The decoding settings that the endpoint took, by the limit and the wish for odds."""
        self._rate_limited_until = 0.0

    def ask(
        self,
        prompts: Sequence[Conversation],
        on_reply: OnReply,
        ledger: Ledger,
        progress: Progress = silent,
        *,
        max_tokens: int | None = None,
        wants_odds: bool = False,
    ) -> None:
        """Send the prompts concurrently, and pass each index and reply to `on_reply` on arrival.

        The callbacks run in the calling thread. `progress` is called several times a second, and
        an exception from it stops the calls.
        """
        wish = max_tokens or self.settings.reply_tokens, wants_odds
        waiting, done = deque(enumerate(prompts)), 0
        flying: dict[Future[LanguageReply], tuple[int, Callable[[int], None]]] = {}

        def land(future: Future[LanguageReply]) -> None:
            index, settle = flying.pop(future)
            # A failed call keeps all that it reserved, since it may have been charged for.
            if future.exception() is None:
                on_reply(index, future.result())
                settle(future.result().tokens_used or 0)

        with start_blocking_portal() as portal:
            client = self._client()
            try:
                while waiting or flying:
                    # Until a call has succeeded, they go singly, so that a fault costs only one.
                    limit = self.settings.concurrency if wish in self._accepted else 1
                    while waiting and len(flying) < limit:
                        try:
                            settle = ledger.reserve(estimated_tokens(waiting[0][1]) + wish[0])
                        except EndpointError:
                            if not flying:
                                raise
                            # The calls in flight may use less than they reserved.
                            break
                        index, messages = waiting.popleft()
                        call = portal.start_task_soon(self._call, client, messages, wish)
                        flying[call] = index, settle
                    for future in wait(flying, _POLL_SECONDS, FIRST_COMPLETED).done:
                        land(future)
                        future.result()
                        done += 1
                    is_limited = time.monotonic() < self._rate_limited_until
                    progress("the endpoint limits the rate" * is_limited, done, len(prompts))
            finally:
                for future in wait(flying, _GRACE_SECONDS).done:
                    land(future)
                for future in flying:
                    future.cancel()
                portal.call(client.close)

    def _client(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=str(self.settings.url).rstrip("/").removesuffix("/chat/completions"),
            # The package would otherwise send OPENAI_API_KEY, which is meant for another host.
            api_key=self.settings.key or "unused",
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def _call(
        self, client: openai.AsyncOpenAI, messages: Conversation, wish: tuple[int, bool]
    ) -> LanguageReply:
        """Return one reply, waiting out a busy endpoint and replacing settings that it rejects."""
        decoding = self._accepted.get(wish) or _wished_decoding(*wish)
        began, tries = time.monotonic(), 0
        while True:
            tries += 1
            delay = min(_LONGEST_DELAY_SECONDS, _FIRST_DELAY_SECONDS * 2 ** min(tries - 1, 10))
            delay *= random.uniform(0.75, 1)
            try:
                completion = await self._post(client, messages, decoding)
            except openai.APIConnectionError as error:
                # A server may have closed an idle connection just as it was used again.
                if tries < _CONNECTION_TRIES:
                    continue
                cause = type(error.__cause__ or error).__name__
                raise EndpointError(
                    f"The endpoint did not answer ({cause}). Check SECONDGUESS_LLM_URL."
                ) from None
            except openai.APIStatusError as error:
                response = error.response
                body = None if isinstance(error.body, str) and "<" in error.body else error.body
                rejection = Rejection.of(
                    response.status_code, body, response.reason_phrase, self.settings.key
                )
                if rejection.is_about_the_request:
                    if (adapted := rejection.adapted(decoding)) is None:
                        return rejection.reply(decoding)
                    decoding, tries = adapted, 0
                    continue
                if re.fullmatch(
                    r"\d{1,9}(\.\d+)?", asked := response.headers.get("retry-after", "")
                ):
                    delay = max(float(asked), _FIRST_DELAY_SECONDS / 4)
                has_time = time.monotonic() + delay - began < _RATE_LIMIT_PATIENCE_SECONDS
                may_pass = rejection.is_passing and tries < _SERVER_ERROR_TRIES
                if not (has_time and (rejection.is_rate_limit or may_pass)):
                    raise rejection.error() from None
                if rejection.is_rate_limit:
                    self._rate_limited_until = time.monotonic() + delay
                await anyio.sleep(delay)
                continue
            reply = reply_of(completion, decoding, _assumed_tokens(messages, completion))
            self._accepted[wish] = decoding
            return reply

    async def _post(
        self, client: openai.AsyncOpenAI, messages: Conversation, decoding: dict[str, Any]
    ) -> Any:
        unsent = ["OpenAI-Organization", "OpenAI-Project"]
        unsent += ["Authorization"] * (not self.settings.key)
        sent: Any = messages
        try:
            with anyio.fail_after(self.settings.timeout):
                response = await client.chat.completions.with_raw_response.create(
                    model=self.model,
                    messages=sent,
                    extra_headers=dict.fromkeys(unsent, openai.omit),
                    **decoding,
                )
            return response.http_response.json()
        except TimeoutError:
            raise EndpointError(
                f"The endpoint did not answer within {self.settings.timeout:g} s. If it is only "
                "slow, raise SECONDGUESS_LLM_TIMEOUT or lower SECONDGUESS_LLM_CONCURRENCY."
            ) from None
        except ValueError:
            raise not_a_completion() from None


@lru_cache(maxsize=4)
def endpoint_for(settings: EndpointSettings, model: str) -> Endpoint:
    """Return a client that remembers, from job to job, which settings the endpoint takes."""
    return Endpoint(settings, model)


def _wished_decoding(max_tokens: int, wants_odds: bool) -> dict[str, Any]:
    odds = {"logprobs": True, "top_logprobs": _ALTERNATIVES} if wants_odds else {}
    return {"temperature": 0, "max_tokens": max_tokens, **odds}


def _assumed_tokens(messages: Conversation, completion: Any) -> int:
    """Estimate the cost of a call whose reply does not give it."""
    try:
        written = " ".join(map(str, completion["choices"][0]["message"].values()))
    except (LookupError, TypeError, AttributeError):
        written = ""
    return estimated_tokens([*messages, {"role": "assistant", "content": written}])
