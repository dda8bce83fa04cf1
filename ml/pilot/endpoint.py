"""A language model behind an OpenAI-compatible chat completions API."""

from dataclasses import dataclass, field
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from ..errors import InputError

RETRY = Retry(
    total=5,
    read=0,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=["POST"],
    raise_on_status=False,
)
_TIMEOUT_SECONDS = 300


@dataclass
class Endpoint:
    url: str
    """The endpoint's base URL, up to `/chat/completions`."""
    model: str
    key: str = field(default="", repr=False)
    options: dict[str, Any] = field(default_factory=lambda: {"temperature": 0, "max_tokens": 256})

    def reply(self, prompt: str) -> str | None:
        """Return the model's reply, or None if the prompt is too long for the model."""
        response = self._post(prompt)
        if response.status_code == 200:
            return _content(response)
        error_message = self._error_message(response)
        if response.status_code in (400, 413, 422):
            if response.status_code == 413 or "context" in response.text.lower():
                return None
            # Reasoning models refuse both options.
            if refused := [name for name in self.options if name in error_message]:
                del self.options[refused[0]]
                return self.reply(prompt)
        hint = " Check SECONDGUESS_LLM_KEY." * (response.status_code in (401, 403))
        raise InputError(f"The endpoint answered {response.status_code}: {error_message}.{hint}")

    def _post(self, prompt: str) -> requests.Response:
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("SECONDGUESS_LLM_KEY: holds a character that no key does.")
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        try:
            with requests.Session() as session:
                session.mount(self.url, HTTPAdapter(max_retries=RETRY))
                return session.post(
                    f"{self.url.removesuffix('/chat/completions')}/chat/completions",
                    json=body | self.options,
                    headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
                    timeout=_TIMEOUT_SECONDS,
                    allow_redirects=False,
                )
        except requests.RequestException as error:
            raise InputError(
                f"The endpoint did not answer ({type(error).__name__}). Check SECONDGUESS_LLM_URL."
            ) from None

    def _error_message(self, response: requests.Response) -> str:
        """Return the endpoint's error message without the API key.

        Researchers read the message, and the key belongs to the operator.
        """
        try:
            error = response.json()["error"]
            message = str(error["message"] if isinstance(error, dict) else error)
        except (ValueError, KeyError, TypeError):
            message = response.reason or "no reason given"
        message = message.replace(self.key, "…") if self.key else message
        return " ".join(message.split())[:300].rstrip(".")


def _content(response: requests.Response) -> str:
    try:
        message = response.json()["choices"][0]["message"]
        content = message.get("content") or message.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        return content.strip()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            "The endpoint's reply is not a chat completion. SECONDGUESS_LLM_URL should end where "
            "/chat/completions begins, often with /v1."
        ) from None
