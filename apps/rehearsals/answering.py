"""Having scripts answer a study's stored pages, and writing their answers into its copy."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.annotate.bonuses import bonus_record
from apps.annotate.models import Annotator, Trial
from apps.annotate.quality import quality_assess
from apps.jobs.steps import write_in_steps
from apps.studies.models import Page, Seat, Study
from ml.hashing import digest
from ml.rehearsal.gains import Gains
from ml.rehearsal.scripts import Timing, answer_seats
from ml.rehearsal.seats import ScriptedVisit, ScriptPage, ScriptSeat

from .copying import StudyRows

AnsweredSeat = tuple[Seat, Sequence[ScriptedVisit]]


def answers_generate(rows: StudyRows, *, gains: Gains, seed: int) -> list[list[ScriptedVisit]]:
    """Return the scripts' visits for each of `rows.seats`. This writes nothing."""
    items, cards = {item.pk: item for item in rows.items}, {card.pk: card for card in rows.cards}

    def script_page(page: Page) -> ScriptPage:
        if page.card_id is None:
            return ScriptPage(page.kind, page.parsed, page.phase, page.expected)
        card = cards[page.card_id]
        return ScriptPage(
            page.kind,
            page.parsed,
            page.phase,
            page.expected,
            row=items[card.item_id].row,
            condition=card.condition,
            beside=cards[page.beside_id].condition if page.beside_id else None,
            model_output=card.model_output,
            gold=items[card.item_id].gold,
        )

    pages = {page.pk: script_page(page) for page in rows.pages}
    cells = {each.pk: (each.question, each.condition) for each in rows.questionnaires}
    seats = [
        ScriptSeat(seat.number, *cells[seat.questionnaire_id], [pages[e[0]] for e in seat.pages])
        for seat in rows.seats
    ]
    timing = Timing(rows.study.workload.minutes, rows.study.checks.min_seconds)
    return answer_seats(seats, gains=gains, seed=seed, timing=timing)


def answers_write(copy: Study, answered: Sequence[AnsweredSeat]) -> None:
    """Write a finished annotator for each of these seats of the copy, and apply its rules.

    The annotators finish in the order given. A later call may add those of further seats.
    """
    stored = Page.objects.filter(questionnaire__study=copy).defer("content")
    pages = {page.pk: page for page in stored}

    def trials(annotator: Annotator, visits: Sequence[ScriptedVisit]) -> Iterator[Trial]:
        clock = annotator.started_at
        assert clock
        for position, answers, seconds in visits:
            page = pages[annotator.seat.pages[position - 1][0]]
            shown_at, clock = clock, clock + timedelta(seconds=seconds)
            yield Trial(
                annotator_id=annotator.pk,
                position=position,
                kind=page.kind,
                card_id=page.card_id,
                beside_id=page.beside_id,
                expected=page.expected,
                phase=page.phase,
                shown_at=shown_at,
                answered_at=clock,
                answers=answers,
            )

    annotators = _annotators_write(copy, answered)
    visited = zip(annotators, answered, strict=True)
    write_in_steps(
        (trial for annotator, (_, visits) in visited for trial in trials(annotator, visits)),
        Trial.objects.bulk_create,
    )

    @transaction.atomic
    def assess(batch: list[Annotator]) -> None:
        for annotator in batch:
            quality_assess(annotator, copy.checks)
            bonus_record(annotator, copy.design)

    write_in_steps(annotators, assess)


def _annotators_write(copy: Study, answered: Sequence[AnsweredSeat]) -> list[Annotator]:
    now, annotators = timezone.now(), []
    for place, (seat, visits) in enumerate(answered):
        name = digest(copy.fingerprint, seat.number)
        finished_at = now - timedelta(microseconds=len(answered) - place)
        annotators.append(
            Annotator(
                study=copy,
                seat=seat,
                pseudonym=f"a{name[:12]}",
                ticket=name[:32],
                completion_code="",
                started_at=finished_at - timedelta(seconds=sum(v.seconds for v in visits)),
                lease_ends_at=finished_at,
                finished_at=finished_at,
                # With these set, a script's own link offers no page on which a person could write.
                commented_at=finished_at,
                debriefed_at=finished_at,
            )
        )

    def write(batch: list[Annotator]) -> None:
        keys = [each.pk for each in Annotator.objects.bulk_create(batch)]
        # Creating a row stamps its consent with the present time.
        Annotator.objects.filter(pk__in=keys).update(consented_at=F("started_at"))

    write_in_steps(annotators, write)
    return annotators
