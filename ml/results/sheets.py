"""The rows of the exports that have a column for each of a study's own questions or fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, fields
from operator import attrgetter
from typing import Any

from ..conditions import PREFERENCE
from ..data.responses import COLUMNS, Response
from ..data.words import split_words
from ..pages.questions.base import PERSON_MOMENTS, Question
from ..stats.looks import LookTest
from ..study.factors import Cells, levels_of
from ..study.pointing import WORD_COLUMNS
from .breakdown import item_tallies
from .record import Person, Record, Setup

LEARNING_COLUMNS = ("annotator", "item", "question", "condition", "phase", "excluded")

Rows = tuple[Sequence[str], Iterable[Iterable[Any]]]
"""The names of a sheet's columns, and its rows."""


def is_repeated_on_responses(extra: Question) -> bool:
    """Return whether a person's answer also stands on each of their rows in responses.csv."""
    return extra.when == "end" and extra.kind == "scale"


def gathered_response_rows(responses: Sequence[Response]) -> Rows:
    """Return responses.csv for answers that were gathered elsewhere."""
    scales = sorted({name for response in responses for name in response.ratings})
    own = [*COLUMNS, *["abstained"] * any(response.abstained for response in responses)]
    own += ["output_changed"] * any(r.output_changed is not None for r in responses)
    cells = attrgetter(*own)
    return [*own, *scales], ([*cells(r), *map(r.ratings.get, scales)] for r in responses)


def response_rows(record: Record) -> Rows:
    file, words = record.setup.file, _pointed_words(record.setup)
    own = [*COLUMNS, *file.design.response_columns]
    extras = record.setup.shared_extras("item", "end")
    extras = [extra for extra in extras if extra.when == "item" or is_repeated_on_responses(extra)]
    cells, of_people = attrgetter(*own), _answers_by_person(record)
    of_items: dict[tuple[object, ...], dict[str, Any]] = {
        (p.annotator, p.item, p.condition, p.phase): p.answers for p in record.extra_answers
    }

    def row(r: Response) -> list[Any]:
        answers = of_items.get((r.annotator, r.item, r.condition, r.phase), {})
        answered = _cells(extras, answers | of_people[r.annotator])
        return [*cells(r), *answered, *words.get(r.item, ()), *[r.output_changed] * has_edits]

    # A study from before this column may have a question of the same name.
    has_edits = file.edit_source is not None and "output_changed" not in _columns(extras)
    later = [*WORD_COLUMNS * bool(words), *["output_changed"] * has_edits]
    rows = map(row if extras or later else cells, record.full_responses)
    return [*own, *_columns(extras), *later], rows


def person_rows(record: Record) -> Rows:
    extras, answers = record.setup.shared_extras(*PERSON_MOMENTS), _answers_by_person(record)
    taken = set(Person._fields)
    columns = [f"{column}_answer" if column in taken else column for column in _columns(extras)]
    rows = ([*person, *_cells(extras, answers[person.annotator])] for person in record.people)
    return [*Person._fields, *columns], rows


def learning_rows(record: Record) -> Rows:
    extras = record.setup.shared_extras("learning")
    learning = {item.row for item in record.setup.items if item.is_learning}
    pages = (page for page in record.extra_answers if page.item in learning)
    return [*LEARNING_COLUMNS, *_columns(extras)], (
        [*attrgetter(*LEARNING_COLUMNS)(p), *_cells(extras, p.answers)] for p in pages
    )


def look_rows(record: Record) -> Rows:
    return ["look", "annotators", "time", *(field.name for field in fields(LookTest))], (
        [look.number, look.annotators, look.time, *astuple(test)]
        for look in record.looks
        for test in look.tests
    )


def item_rows(record: Record) -> Rows:
    setup, counted, rows = record.setup, item_tallies(record.responses), []
    headings, items = setup.file.items.headings, setup.scored_items
    has_confidence = any(c.confidence is not None for i in items for c in i.cards.values())
    can_abstain = setup.file.design.abstain is not None
    words, has_wins = _pointed_words(setup), PREFERENCE in setup.file.design.asked
    for item in items:
        for each in setup.questionnaires:
            tally = counted[key := (item.row, each.question, each.condition)]
            card, was = item.cards[each.condition], item.original
            rows.append(
                [
                    *(*key, card.model_output, item.gold),
                    *(tally.answers, tally.replication, tally.accuracy),
                    *[*item.texts, ""][:2],
                    *([card.stated_output, *[*was.texts, ""][:2]] if was else [""] * 3),
                    *[tally.abstentions] * can_abstain,
                    *[card.confidence] * has_confidence,
                    *item.texts[: len(headings)],
                    *item.options,
                    *[tally.wins] * has_wins,
                    *([*words[item.row], card.pointed_mark] if words else ()),
                ]
            )
    columns = [
        *("item", "question", "condition", "model_output", "gold"),
        *("answers", "replication", "accuracy", "text", "second_text"),
        *("original_output", "original_text", "original_second_text"),
        *["abstentions"] * can_abstain,
        *["model_confidence"] * has_confidence,
        *(f"field_{heading}" for heading in headings),
        *(f"option_{name}" for name in setup.label_names if setup.file.items.options),
        *["wins"] * has_wins,
        *(*WORD_COLUMNS, "word_mark") * bool(words),
    ]
    return columns, rows


def with_factors(sheet: Rows, factors: Cells) -> Rows:
    """Add a column for each factor of the sheet's condition, or of the two that it compares."""
    columns, rows = sheet
    naming = ["condition"] if "condition" in columns else ["a", "b"]
    places = [columns.index(column) for column in naming if column in columns]
    added = [(at, factor) for at in places for factor in levels_of(factors)]
    names = [f"{columns[at]}_{factor}".removeprefix("condition_") for at, factor in added]
    return [*columns, *(f"factor_{name}" if name in columns else name for name in names)], (
        [*row, *(factors.get(row[at], {}).get(factor) for at, factor in added)]
        for row in map(list, rows)
    )


def _pointed_words(setup: Setup) -> dict[int | str, tuple[str, int]]:
    """Return the word that questions point at, and its number from 1, by the item's row."""
    return {
        item.row: (split_words(item.texts)[item.word].text, item.word + 1)
        for item in setup.items
        if item.word is not None
    }


def _answers_by_person(record: Record) -> defaultdict[str, dict[str, Any]]:
    answers = defaultdict[str, dict[str, Any]](dict)
    for page in record.extra_answers:
        if page.item is None:
            answers[page.annotator] |= page.answers
    return answers


def _columns(extras: Sequence[Question]) -> list[str]:
    return [column for extra in extras for column in extra.columns()]


def _cells(extras: Sequence[Question], answers: Mapping[str, Any]) -> list[Any]:
    return [
        cell
        for extra in extras
        for cell in (
            extra.cells(answers[extra.name])
            if extra.name in answers
            else [None] * len(extra.columns())
        )
    ]
