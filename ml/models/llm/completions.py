"""Reading a chat completion, and the error with which an endpoint rejects a call."""

import math
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ...data.storable import storable
from .access import EndpointError
from .replies import LanguageReply, Status, TokenOdds, split_thinking

_KEPT_TOKENS = 64
_FEWER_ALTERNATIVES = 5
_FILTERED = re.compile(r"content.?(filter|policy|management)|moderation|flagged|safety", re.I)
_UNPAID = re.compile(r"credit balance|billing|api.key", re.I)
_TOO_LONG = re.compile(
    r"context.?(length|size|window)|too (long|many tokens)|maximum number of tokens|takes at most",
    re.I,
)


def reply_of(completion: Any, decoding: dict[str, Any], assumed_tokens: int) -> LanguageReply:
    """Read a completion's JSON. `assumed_tokens` is what it cost if it does not say."""
    try:
        choice = completion["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason") or ""
        is_filtered = finish.startswith(("content_filter", "refusal"))
        if "message" not in choice and not is_filtered:
            raise KeyError("message")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        thinking, text = split_thinking(content)
        thinking = str(message.get("reasoning_content") or message.get("reasoning") or thinking)
        refusal = str(message.get("refusal") or "")
        odds = _odds((choice.get("logprobs") or {}).get("content") or [], text, bool(thinking))
        used = int((completion.get("usage") or {}).get("total_tokens") or assumed_tokens)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise not_a_completion() from None
    status: Status = "answered"
    detail = ""
    if refusal or is_filtered:
        status, detail = "refused", refusal or "The endpoint's content filter stopped the reply."
    elif finish == "length" or (not finish and thinking and not text):
        status = "cut off"
    # Some servers give the path of the model's file as its name.
    names = [re.sub(r"^(/|\w:\\).*[/\\]", "", str(completion.get("model") or ""))]
    revision = " ".join(filter(None, [*names, str(completion.get("system_fingerprint") or "")]))
    thinking, detail, revision = map(storable, (thinking.strip(), detail, revision[:200]))
    return LanguageReply(status, text, thinking, detail, decoding, revision, odds, max(0, used))


def not_a_completion() -> EndpointError:
    return EndpointError(
        "The endpoint's reply is not a chat completion. SECONDGUESS_LLM_URL should end where "
        "/chat/completions begins, often with /v1."
    )


def _odds(entries: list[dict[str, Any]], text: str, has_thought: bool) -> list[TokenOdds]:
    """Return the first tokens of the reply. Some endpoints list those of the thinking too."""
    tokens = [storable(entry["token"]) for entry in entries]
    start = "".join(tokens).rfind(text)
    if start < 0 and has_thought:
        return []
    ends, odds = accumulate(map(len, tokens)), list[TokenOdds]()
    for token, entry, end in zip(tokens, entries, ends, strict=True):
        if end > start and len(odds) < _KEPT_TOKENS:
            listed = [*reversed(entry.get("top_logprobs") or []), entry]
            known = [each for each in listed if math.isfinite(each.get("logprob") or 0)]
            odds.append(
                (token, {storable(e["token"]): float(e.get("logprob") or 0) for e in known})
            )
    return odds


@dataclass(frozen=True)
class Rejection:
    """An endpoint's error, without the API key. Researchers read it, and the key is not theirs."""

    status_code: int
    message: str
    code: str
    parameter: str

    @classmethod
    def of(cls, status_code: int, body: object, reason: str, key: str) -> "Rejection":
        body = body[0] if isinstance(body, list) and body else body
        body = body.get("error", body) if isinstance(body, dict) else body
        error = body if isinstance(body, dict) else {"message": body}
        message = str(error.get("message") or error.get("detail") or reason or "no reason given")
        message = " ".join(storable(message.replace(key, "…") if key else message).split())
        code = f"{error.get('code')} {error.get('type')}"
        return cls(status_code, message[:300].rstrip("."), code, str(error.get("param") or ""))

    @property
    def is_about_the_request(self) -> bool:
        if self.status_code == 403:
            return "logprobs" in self.message or self._is_filtered
        return self.status_code in (400, 413, 422) and not _UNPAID.search(self.message)

    @property
    def is_rate_limit(self) -> bool:
        return self.status_code == 429 and "insufficient_quota" not in self.code

    @property
    def is_passing(self) -> bool:
        return self.status_code in (408, 500, 502, 503, 504, 529)

    def reply(self, decoding: dict[str, Any]) -> LanguageReply:
        status: Status = "too long" if self._is_too_long else "refused"
        return LanguageReply(status, detail=self.message, decoding=decoding)

    def error(self) -> EndpointError:
        hint = " Check SECONDGUESS_LLM_KEY." * (self.status_code in (401, 403))
        return EndpointError(f"The endpoint answered {self.status_code}: {self.message}.{hint}")

    def adapted(self, decoding: dict[str, Any]) -> dict[str, Any] | None:
        """Return the settings to try in place of one that was rejected, or None if none was."""
        if self._is_too_long or self._is_filtered:
            return None
        named = set(re.findall(r"\w+", f"{self.parameter} {self.message}".lower())) & {*decoding}
        if "temperature" in named:
            return {name: value for name, value in decoding.items() if name != "temperature"}
        if "top_logprobs" in named and decoding["top_logprobs"] > _FEWER_ALTERNATIVES:
            return decoding | {"top_logprobs": _FEWER_ALTERNATIVES}
        if named & {"logprobs", "top_logprobs"}:
            return {name: value for name, value in decoding.items() if "logprobs" not in name}
        if "max_tokens" in named:
            others = {name: value for name, value in decoding.items() if name != "max_tokens"}
            return others | {"max_completion_tokens": decoding["max_tokens"]}
        if named:
            # A reply without a limit could pass the operator's cap.
            raise EndpointError(
                f"The endpoint refuses a limit of {decoding['max_completion_tokens']:,} tokens on "
                f"a reply: {self.message}. Lower model.max_tokens or SECONDGUESS_LLM_REPLY_TOKENS."
            )
        return None

    @property
    def _is_filtered(self) -> bool:
        return bool(_FILTERED.search(f"{self.code} {self.message}"))

    @property
    def _is_too_long(self) -> bool:
        return self.status_code == 413 or bool(_TOO_LONG.search(f"{self.code} {self.message}"))
