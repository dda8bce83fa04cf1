"""Reading a built study's rows, and writing them again as a study that is marked as simulated."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Model

from apps.jobs.steps import create_in_steps, write_in_steps
from apps.studies.models import (
    Card,
    Item,
    OwnModel,
    Page,
    Questionnaire,
    Seat,
    Study,
    Transcript,
)
from apps.studies.seats import PageSequencer
from apps.studies.staging import staged_study
from ml.errors import InputError

M = TypeVar("M", bound=Model)
_NewKeys = dict[type[Model], dict[int, int]]
"""For each table, the primary key of each row's copy."""

_NO_RECRUITING = {"platform": "link", "exclusive_of": []} | dict.fromkeys(
    ["id_parameter", "completion_code", "return_code", "completion_url"]
)


@dataclass(frozen=True)
class StudyRows:
    """The rows that a study was built with. None is about a participant."""

    study: Study
    own_models: list[OwnModel]
    transcripts: list[Transcript]
    items: list[Item]
    cards: list[Card]
    questionnaires: list[Questionnaire]
    pages: list[Page]
    seats: list[Seat]


def study_rows(study: Study, annotators: int) -> StudyRows:
    """Read a study's rows, with `annotators` seats in each questionnaire. This writes nothing."""
    questionnaires = list(study.questionnaires.all())
    rows = StudyRows(
        study=study,
        own_models=list(study.own_models.order_by("pk")),
        transcripts=list(Transcript.objects.filter(study=study)),
        items=list(study.items.order_by("pk")),
        cards=list(Card.objects.filter(item__study=study).order_by("pk")),
        questionnaires=questionnaires,
        pages=list(Page.objects.filter(questionnaire__study=study).order_by("pk")),
        seats=list(study.seats.all()[: annotators * len(questionnaires)]),
    )
    sequencer = PageSequencer.of_stored(study)
    # A study is replaced whole, so if it is still there, all of these rows are of one build.
    if not Study.objects.filter(pk=study.pk).exists():
        raise InputError(f"The study {study.slug!r} has just been rebuilt or deleted. Try again.")
    keys, stored = {(q.question, q.condition): q.pk for q in questionnaires}, len(rows.seats)
    for number, planned in enumerate(study.protocol.seats(annotators)[stored:], stored + 1):
        key = keys[planned.question, planned.condition]
        pages = list(sequencer.pages(key, planned, number))
        rows.seats.append(Seat(study=study, questionnaire_id=key, number=number, pages=pages))
    return rows


@contextmanager
def staged_copy(rows: StudyRows, *, slug: str, fingerprint: str) -> Iterator[Study]:
    """Yield a hidden, simulated copy that has no link or code in common with its original."""
    fields = _field_values(rows.study, {}) | {
        "fingerprint": fingerprint,
        "document": _simulated_document(rows, slug),
        "completion_code": "",
        "return_code": "",
        "opened_at": None,
        "planned_each": None,
        "frozen_hash": "",
        "admission": Study.Admission.OPEN,
        "last_seat": len(rows.seats),
    }
    with staged_study(**fields) as copy:
        keys: _NewKeys = {Study: {rows.study.pk: copy.pk}}
        _write_copies(OwnModel, rows.own_models, keys)
        _write_copies(Transcript, rows.transcripts, keys)
        _write_copies(Item, rows.items, keys)
        _write_copies(Card, rows.cards, keys)
        _write_copies(Questionnaire, rows.questionnaires, keys)
        _write_copies(Page, rows.pages, keys)
        seats = (
            Seat(**_field_values(seat, keys) | {"pages": _with_new_pages(seat.pages, keys[Page])})
            for seat in rows.seats
        )
        write_in_steps(seats, Seat.all_objects.bulk_create)
        yield copy


def _simulated_document(rows: StudyRows, slug: str) -> dict[str, Any]:
    document, annotators = rows.study.document, len(rows.seats) // len(rows.questionnaires)
    design, recruiting = document["design"], (document.get("recruiting") or {}) | _NO_RECRUITING
    if annotators != rows.study.protocol.annotators:
        # Otherwise the methods paragraph would report a departure from the planned size.
        design = design | {"annotators": annotators, "judgements": None}
    return document | {"slug": slug, "simulated": True, "design": design, "recruiting": recruiting}


def _write_copies(model: type[M], rows: Sequence[M], keys: _NewKeys) -> None:
    """Write copies of one table's rows in their order, and add their primary keys to `keys`."""
    copies = create_in_steps(model, (model(**_field_values(row, keys)) for row in rows))
    keys[model] = {row.pk: copy.pk for row, copy in zip(rows, copies, strict=True)}


def _field_values(row: Model, keys: _NewKeys) -> dict[str, Any]:
    """Return the values for a row's copy. Its foreign keys point at copies where there are any."""
    values = {}
    for field in row._meta.concrete_fields:
        value = None if field.primary_key else getattr(row, field.attname)
        if value is not None and field.related_model and field.related_model in keys:
            value = keys[field.related_model][value]
        values[field.attname] = value
    return values


def _with_new_pages(entries: Iterable[Sequence[Any]], pages: Mapping[int, int]) -> list[list[Any]]:
    return [[pages[page_id], *rest] for page_id, *rest in entries]
