"""Refusing keys of a study file that need a model, a right answer or a question that it lacks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .pointing import WORD_COLUMNS

if TYPE_CHECKING:
    from .schema import StudyFile


def check_combination(file: "StudyFile") -> None:
    for conflicts in (_without_a_model, _without_right_answers, _about_words):
        if conflict := next(conflicts(file), None):
            raise ValueError(conflict)


def _without_a_model(file: "StudyFile") -> Iterator[str]:
    if file.has_model:
        return
    design = file.design
    needs = {
        "design.questions: 'simulatability'": "simulatability" in design.asked,
        f"design.protocol: {design.protocol!r}": design.protocol_class.shows_edits
        or design.learning_items,
        "design.sampling: 'balanced'": design.sampling == "balanced",
        "items.output:": file.items.output,
        "items.confidence:": file.items.confidence,
        "[mrd]": file.mrd is not None or "mrd" in {*(design.conditions or ())} - {*file.conditions},
    }
    for name, own in file.own_conditions_in_use().items():
        needs[f"conditions.{name}:"] = (
            own.shows_output
            or own.shows_confidence
            or own.output
            or own.colour == "class"
            or any(entry.only_output for entry in own.entries)
        )
    for key in (key for key, is_used in needs.items() if is_used):
        yield (
            f"{key} needs a model's outputs, but model.kind is 'none'. Change that key, or set "
            "model.kind to 'external' and name the column of outputs in items.output."
        )


def _without_right_answers(file: "StudyFile") -> Iterator[str]:
    design = file.design
    if not design.asks_for_labels:
        if file.items.options:
            yield (
                "items.options: are shown only as the choices of a question, but this study asks "
                f"only for {design.asked[0]}. To show them, list them in items.fields."
            )
        lack = f"this study asks only for {design.asked[0]}. Leave it out"
    elif file.items.label is None and not file.has_model:
        lack = "the items have none. Name their column in items.label, or leave it out"
    else:
        lack = ""
    needs = {
        "practice.items": file.practice_count,
        "design.feedback": design.feedback,
        "design.bonus_per_correct": design.bonus_per_correct,
    }
    for key in (key for key, is_used in needs.items() if is_used and lack):
        yield f"{key}: needs right answers, but {lack}."
    if design.choices and file.items.options:
        yield "design.choices: an item's own options cannot be graded. Leave one of the two out."


def _about_words(file: "StudyFile") -> Iterator[str]:
    if not file.points_at_a_word:
        return
    key, extras = (
        "design.random_word" if file.design.random_word else "items.word",
        file.design.extras,
    )
    if file.design.random_word and file.items.word is not None:
        yield f"{key}: items.word gives each word already. Leave one of the two out."
    if file.edit_source:
        yield f"{key}: a question cannot point into an edited copy. Leave the key out."
    if not any(extra.has_word_blank for extra in extras):
        yield f"{key}: no question in design.extras has {{word}} in it. Add that to one."
    for extra in extras:
        if extra.has_word_blank and extra.is_about_person:
            yield f'design.extras: {extra.name!r} is about an item, so give it when = "item".'
        if extra.name in WORD_COLUMNS:
            yield f"design.extras: {extra.name!r} is the column of the word in question. Rename it."
