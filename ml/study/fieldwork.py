"""The study file's tables about participants: what they read, their checks and recruiting."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    field_validator,
    model_validator,
)

from ..conditions import QUESTIONS
from ..errors import suggestion
from ..settings import Count, Settings
from ..validators import DISTINCT, LIST, MarkdownSource, distinct, matching, one_of
from .signals import SIGNAL_FLAGS, SIGNALS

FLAGS = ("attention", "speeding", "one_answer")
"""The flags that `checks.exclude` can name. Those of the signals are not among them."""
RULES = "the study's rules"
"""The name under which an exclusion for a flag is recorded."""
PLATFORMS = ("link", "personal", "prolific")


def _count_or_rows(value: Any) -> int | list[int]:
    if type(value) is int and value >= 0:
        return value
    if isinstance(value, list) and all(type(row) is int for row in value):
        return distinct(value)
    raise ValueError(f"should be a number of items, or a list of row numbers (it is {value!r}).")


def _listed_signals(value: Any) -> Any:
    if isinstance(value, bool):
        return list(SIGNALS) if value else []
    return value if isinstance(value, list) else [value]


def _in_standard_order(signals: list[str]) -> list[str]:
    """Sort signals, so that their order in the file does not alter the study's fingerprint."""
    return sorted(distinct(signals), key=list(SIGNALS).index) if signals else []


def _not_a_signal(rule: str) -> str:
    if rule in SIGNAL_FLAGS or rule in SIGNALS:
        raise ValueError(
            f"{rule!r} is a signal, which cannot exclude anyone by rule: translation tools and "
            "screen readers cause signals too. Compare the results with and without the flagged "
            "people, or exclude a person by hand, with a reason."
        )
    return rule


_Signals = Annotated[
    list[Annotated[str, one_of(SIGNALS)]],
    BeforeValidator(_listed_signals),
    AfterValidator(_in_standard_order),
]
_ExclusionRule = Annotated[str, AfterValidator(_not_a_signal), one_of((*FLAGS, "incomplete"))]
_Question = Annotated[str, one_of(QUESTIONS)]
_Language = Annotated[
    str, matching(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*", "should be a tag such as 'de' or 'pt-BR'")
]
_Name = Annotated[str, matching(r"[A-Za-z0-9_-]{1,80}", "use letters, digits, '-' and '_'")]
_Currency = Annotated[str, matching(r"[A-Z]{3}", "should be a code such as 'GBP' or 'USD'")]
_CURRENCY_SYMBOLS = {"GBP": "£", "USD": "$", "EUR": "€"}


class PageSettings(Settings):
    consent: MarkdownSource | None = None
    instructions: MarkdownSource | None = None
    comments: bool = False
    language: _Language = "en"
    text_language: _Language | None = None
    middle: MarkdownSource | None = None
    debrief: MarkdownSource | None = None
    contact: MarkdownSource | None = None

    @property
    def is_english(self) -> bool:
        return self.language.lower().partition("-")[0] == "en"


class Practice(Settings):
    items: Annotated[Any, PlainValidator(_count_or_rows)] = 0
    feedback: dict[str, MarkdownSource] = {}
    """The researcher's remark on a practice item, by its row."""


class Comprehension(Settings):
    question: MarkdownSource
    choices: Annotated[list[MarkdownSource], Field(min_length=2, max_length=20), DISTINCT]
    answer: str
    only: _Question | None = None

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if self.answer not in self.choices:
            hint = suggestion(self.answer, self.choices)
            raise ValueError(f"the answer {self.answer!r} is not among its choices. {hint}")
        return self


class Checks(Settings):
    comprehension: Annotated[list[Comprehension], Field(max_length=20), LIST] = []
    tries: Annotated[int, Field(ge=2, le=10)] = 2
    attention: Annotated[int, Field(ge=0, le=100)] = 0
    attention_failures: Count | None = None
    min_seconds: Annotated[float, Field(ge=0)] = 2.0
    exclude: Annotated[list[_ExclusionRule], LIST] = ["incomplete"]
    signals: _Signals = []

    @property
    def failures_that_flag(self) -> int:
        return self.attention_failures or (2 if self.attention > 1 else 1)

    @property
    def flag_phrases(self) -> dict[str, str]:
        """For every flag, what raises it, as a phrase that can follow "flagged for"."""
        failures = self.failures_that_flag
        return {
            "attention": f"failing {failures} attention check{'s' * (failures > 1)}",
            "speeding": f"a median of under {self.min_seconds:g} seconds an item",
            "one_answer": "one answer throughout",
        } | {kind.flag: kind.threshold for kind in SIGNALS.values()}

    @property
    def possible_flags(self) -> list[str]:
        """The flags that these checks can raise."""
        unused = {"attention": not self.attention, "speeding": not self.min_seconds}
        flags = [flag for flag in FLAGS if not unused.get(flag)]
        return flags + [SIGNALS[signal].flag for signal in self.signals]

    @model_validator(mode="after")
    def _rules_can_apply(self) -> Self:
        if "attention" in self.exclude and not self.attention:
            raise ValueError("exclude has 'attention', but attention asks for no such checks.")
        if (self.attention_failures or 0) > self.attention:
            raise ValueError(f"attention_failures is more than the {self.attention} checks.")
        return self


class Recruiting(Settings):
    platform: Annotated[str, one_of(PLATFORMS)] = "link"
    id_parameter: _Name | None = None
    exclusive_of: Annotated[list[_Name], LIST] = []
    lease_minutes: Annotated[float, Field(gt=0, le=525_600)] = 30.0
    completion_code: _Name | None = None
    return_code: _Name | None = None
    completion_url: str | None = None
    redirect: bool = True
    currency: _Currency | None = None
    """The currency of `design.bonus_per_correct`."""

    def money(self, amount: float) -> str:
        """Return an amount as annotators read it."""
        if symbol := _CURRENCY_SYMBOLS.get(self.currency or ""):
            return f"{symbol}{amount:.2f}"
        return f"{amount:.2f} {self.currency or ''}".strip()

    @field_validator("completion_url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", url):
            raise ValueError("should look like https://example.org/done?code={code}.")
        if unknown := set(re.findall(r"\{(\w*)\}", url)) - {"code", "id"}:
            raise ValueError(f"can hold {{code}} and {{id}}, but not {{{unknown.pop()}}}.")
        return url

    @model_validator(mode="after")
    def _codes_differ(self) -> Self:
        if self.return_code and self.return_code == self.completion_code:
            raise ValueError("return_code and completion_code must differ.")
        return self
