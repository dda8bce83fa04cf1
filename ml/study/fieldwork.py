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
from ..settings import Count, Settings, setting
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
    consent: MarkdownSource | None = setting(
        None, "Consent text", "If this is empty, the built-in text is shown. You can use Markdown."
    )
    instructions: MarkdownSource | None = setting(
        None,
        "Your instructions",
        "They stand above the built-in instructions. You can use Markdown.",
    )
    comments: bool = setting(False, "Ask for a comment at the end")
    language: _Language = setting("en", "Language of the pages", "A tag such as de or pt-BR.")
    text_language: _Language | None = setting(
        None, "Language of the items", "If this is empty, it is that of the pages."
    )
    middle: MarkdownSource | None = setting(
        None, "Halfway page", "Such as a tutorial. You can use Markdown."
    )
    debrief: MarkdownSource | None = setting(
        None,
        "Debriefing",
        "Annotators who finish read it before their completion code. You can use Markdown.",
    )
    contact: MarkdownSource | None = setting(
        None, "Contact details", "How annotators can reach you. You can use Markdown."
    )

    @property
    def is_english(self) -> bool:
        return self.language.lower().partition("-")[0] == "en"


class Practice(Settings):
    items: Annotated[Any, PlainValidator(_count_or_rows)] = setting(
        0,
        "Number of practice items",
        "They are drawn at random, answered with feedback, and never scored.",
    )
    feedback: dict[str, MarkdownSource] = setting(
        {}, "Remarks on practice rows", "A remark is shown after the answer to that row."
    )


class Comprehension(Settings):
    question: MarkdownSource = setting(..., "Question")
    choices: Annotated[list[MarkdownSource], Field(min_length=2, max_length=20), DISTINCT] = (
        setting(..., "Choices")
    )
    answer: str = setting(..., "Correct answer")
    only: _Question | None = setting(
        None,
        "Ask only with this main question",
        choices={
            "simulatability": "What did the model decide?",
            "accuracy": "What is the correct answer?",
        },
    )

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if self.answer not in self.choices:
            hint = suggestion(self.answer, self.choices)
            raise ValueError(f"the answer {self.answer!r} is not among its choices. {hint}")
        return self


class Checks(Settings):
    comprehension: Annotated[list[Comprehension], Field(max_length=20), LIST] = setting(
        [],
        "Comprehension checks",
        "Questions about the instructions, which annotators must pass before they start.",
    )
    tries: Annotated[int, Field(ge=2, le=10)] = setting(2, "Tries at each comprehension check")
    attention: Annotated[int, Field(ge=0, le=100)] = setting(
        0, "Attention checks", "Pages among the items that say which answer to choose."
    )
    attention_failures: Count | None = setting(
        None,
        "Failures that flag an annotator",
        "By default 2, or 1 if there is only one attention check.",
    )
    min_seconds: Annotated[float, Field(ge=0)] = setting(
        2.0,
        "Speeding threshold, in seconds",
        "An annotator with a lower median time per item is flagged.",
    )
    exclude: Annotated[list[_ExclusionRule], LIST] = setting(
        ["incomplete"],
        "Exclude annotators who",
        choices={
            "attention": "Fail the attention checks",
            "speeding": "Answer too fast",
            "one_answer": "Always give the same answer",
            "incomplete": "Do not finish",
        },
    )
    signals: _Signals = setting(
        [],
        "Signals of chatbot use to count",
        "The consent page discloses them. They never exclude anyone automatically.",
        choices={
            "copy": "Copying text",
            "paste": "Pasting text",
            "tab": "Leaving the tab",
            "typing": "Text that was not typed",
        },
    )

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
    platform: Annotated[str, one_of(PLATFORMS)] = setting(
        "link",
        "How annotators join",
        choices={
            "link": "One link for everyone",
            "personal": "A personal link for each annotator",
            "prolific": "Prolific",
        },
    )
    id_parameter: _Name | None = setting(
        None,
        "Link parameter with the annotator’s ID",
        "For a platform that adds one to the link, such as workerId.",
    )
    exclusive_of: Annotated[list[_Name], LIST] = setting(
        [],
        "Studies whose annotators may not join",
        "The short names of other studies in this project.",
    )
    lease_minutes: Annotated[float, Field(gt=0, le=525_600)] = setting(
        30.0, "Minutes that an idle seat is held"
    )
    completion_code: _Name | None = setting(
        None, "Completion code", "If this is empty, codes are generated."
    )
    return_code: _Name | None = setting(
        None, "Return code", "On Prolific, for annotators who cannot finish."
    )
    completion_url: str | None = setting(
        None, "Completion URL", "Where annotators go at the end. {code} and {id} are filled in."
    )
    redirect: bool = setting(True, "Send annotators to the completion URL automatically")
    currency: _Currency | None = setting(
        None, "Currency of the bonus", "A code such as GBP or USD."
    )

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
