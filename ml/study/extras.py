"""The questions in `design.extras`, which are asked besides the main one."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from ..data.responses import COLUMNS
from ..data.table import name_key
from ..errors import suggestion
from ..pages.questions.base import AnyQuestion, Question

READY_MADE: dict[str, dict[str, Any]] = {
    "confidence": {},
    "helpful": {"explained_only": True},
    "helpful_overall": {"explained_only": True, "when": "end"},
    "strategy": {"kind": "text", "when": "end"},
}
"""The built-in extra questions, whose wording comes from the phrases."""


def _demographic(question: str, *choices: str) -> dict[str, Any]:
    offered = [*choices, "I prefer not to say"]
    return {"kind": "choice", "when": "end", "question": question, "choices": offered}


DEMOGRAPHICS = {
    "age": _demographic(
        "How old are you?",
        "18 to 24",
        "25 to 34",
        "35 to 44",
        "45 to 54",
        "55 to 64",
        "65 or older",
    ),
    "gender": _demographic("What is your gender?", "Woman", "Man", "Non-binary", "Another gender"),
    "education": _demographic(
        "What is the highest level of education that you have completed?",
        "Less than secondary (high) school",
        "Secondary (high) school",
        "Vocational training",
        "A bachelor's degree",
        "A master's degree or a doctorate",
    ),
    "english": _demographic(
        "How well do you read English?",
        "It is my first language",
        "Easily, though it is not my first language",
        "With some effort",
        "With much effort",
    ),
    "ai_experience": _demographic(
        "How much do you know about artificial intelligence (AI)?",
        "Little or nothing",
        "I use AI tools, but have not studied how they work",
        "I have studied how they work",
        "I build or research them",
    ),
}
"""Ready-made questions about the person. A table with a `question` of its own is not one."""


def _with_ready_made_keys(given: Any) -> Any:
    values = {"name": given} if isinstance(given, str) else given
    if not isinstance(values, dict):
        return values
    name = str(values.get("name"))
    demographic = {} if values.get("question") else DEMOGRAPHICS.get(name, {})
    if demographic and values.get("kind", "choice") != "choice":
        raise ValueError(f"our {name!r} is a choice. For another kind, write your own question.")
    return READY_MADE.get(name, demographic) | values


def _checked(extra: Question) -> Question:
    if not extra.is_extra:
        raise ValueError(f"the kind {extra.kind!r} is the main question's. Use 'choice'.")
    if name_key(extra.name) in map(name_key, COLUMNS):
        raise ValueError(f"{extra.name!r} is a column of responses.csv already. Choose another.")
    if not (extra.question or "").strip() and extra.name not in READY_MADE:
        hint = suggestion(extra.name, [*READY_MADE, *DEMOGRAPHICS, "demographics"])
        raise ValueError(f"{extra.name!r} is not one of ours, so it needs a question. {hint}")
    if extra.needs_item and extra.is_about_person:
        raise ValueError(
            f"{extra.name!r} is about an item, so its `when` cannot be {extra.when!r}."
        )
    if extra.explained_only and extra.when == "start":
        raise ValueError(f"{extra.name!r} is about explanations, and none is seen by the start.")
    return extra


Extra = Annotated[AnyQuestion, BeforeValidator(_with_ready_made_keys), AfterValidator(_checked)]


def with_demographics_spelt_out(extras: Any) -> Any:
    """Replace the name "demographics" with all the demographic questions."""
    spelt_out: list[Any] = []
    for extra in extras if isinstance(extras, list) else [extras]:
        if extra == "demographics":
            spelt_out += DEMOGRAPHICS
        elif isinstance(extra, dict) and extra.get("name") == "demographics":
            is_own = "question" in extra
            spelt_out += [extra] if is_own else [extra | {"name": name} for name in DEMOGRAPHICS]
        else:
            spelt_out.append(extra)
    return spelt_out


def check_columns(extras: Sequence[Question], reserved: Sequence[str]) -> None:
    """Refuse two questions that would share an input's name or an export's column."""
    owners = dict.fromkeys(reserved, "responses.csv")
    for extra in extras:
        for column in extra.columns():
            if column in owners:
                raise ValueError(
                    f"extras: {extra.name!r} needs the column {column!r}, which {owners[column]} "
                    "has already. Rename it."
                )
            owners[column] = repr(extra.name)
