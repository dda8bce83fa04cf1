"""Reading participants' data for the record. It holds pseudonyms, and no platform ids."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from sys import intern
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from apps.annotate.models import Annotator, Decision, Trial
from apps.annotate.quality import exclusion_of
from apps.annotate.seat_pages import cached_pages
from apps.annotate.selectors import WrittenAnswer, annotators_of, answered_items, written_answers
from apps.studies.models import Study
from ml.data.responses import Response
from ml.pages.page import PageKind
from ml.pages.questions.base import Question
from ml.pages.questions.label import ABSTAINED, ANSWER, GRADE
from ml.results.record import Check, DecisionRecord, ExtraAnswers, Person
from ml.results.sheets import Rows, is_repeated_on_responses
from ml.stats.looks import Look, LookTest

COMMENT_COLUMNS = ("annotator", "comment")

_NO_RATINGS: Mapping[str, float] = {}
_WITH_EXTRAS = (PageKind.START, PageKind.EXAMPLE, PageKind.MIDDLE, PageKind.CLOSING)


def study_answers(study: Study, only: Q | None = None) -> tuple[list[Response], list[ExtraAnswers]]:
    """Return the scored answers and the extra ones, from one query and so from one moment.

    `only` narrows the trials. A response's position counts those of its person that are left.
    """
    extras = [extra for extra in study.design.extras if not extra.is_private]
    kinds = [PageKind.ITEM, *_WITH_EXTRAS] if extras else [PageKind.ITEM]
    rows: Any = (
        Trial.objects.filter(annotator__study=study, kind__in=kinds, answers__isnull=False)
        .filter(only or Q())
        .order_by("annotator_id", "position")
        .values_list(
            *("annotator__pseudonym", "annotator__exclusion", "annotator__finished_at"),
            *(
                "annotator__seat__questionnaire__question",
                "annotator__seat__questionnaire__condition",
            ),
            "annotator__screened_at",
            *("annotator__seat", "position", "kind", "phase", "answers", "shown_at", "answered_at"),
            *("card__item__row", "card__condition", "card__model_output", "card__item__gold"),
            *("beside__condition", "beside__model_output"),
        )
    )
    responses, pages, design, counts = [], [], study.design, Counter[str]()
    names: dict[int | None, str] = dict(enumerate(study.labels))
    for who, reason, finished_at, question, group, screened_at, *trial in rows.iterator():
        seat, position, kind, phase, answers, start, end, item, shown, output, gold, *other = trial
        beside, beside_output = other
        exclusion = exclusion_of(reason, finished_at, study.checks)
        # A page with two conditions belongs to neither, and its choices are those two.
        sides = (shown, beside) if beside else ("", "")
        condition = intern(group if beside else shown or group)
        who, question = intern(who), intern(question)
        if given := {extra.name: answers[extra.name] for extra in extras if extra.name in answers}:
            is_out = bool(exclusion or screened_at)
            pages.append(ExtraAnswers(who, question, condition, item, phase, is_out, given))
        if kind != PageKind.ITEM:
            continue
        counts[who] += 1
        answer, seconds = answers.get(ANSWER), round((end - start).total_seconds(), 3)
        responses.append(
            Response(
                annotator=who,
                item=item,
                question=question,
                condition=condition,
                answer=_answer_name(answer, sides if beside else study.labels, design.abstain),
                model_output=names.get(output) if not beside or beside_output == output else None,
                gold=names.get(gold),
                position=counts[who],
                seconds=seconds,
                excluded=bool(exclusion),
                exclusion=exclusion,
                complete=finished_at is not None,
                ratings=_ratings(extras, given),
                phase=phase,
                simulated=study.is_simulated,
                abstained=answer == ABSTAINED,
                option_order=_option_order(study, seat, position),
                left=sides[0],
                right=sides[1],
                late=design.is_late(seconds),
                choice=answers.get(GRADE, "") if design.choices else "",
            )
        )
    return _with_closing_ratings(responses, pages, extras), pages


def responses_to_tally(study: Study, only: Q, *, by_item: bool) -> Iterator[Response]:
    """Yield the responses of some trials, with no more than a tally by item or by annotator needs.

    The database counts equal responses, so the rows that are read do not grow with the answers.
    """
    columns = (
        "card__item__row" if by_item else "annotator__pseudonym",
        *("annotator__seat__questionnaire__question", "phase", f"answers__{ANSWER}"),
        *("card__condition", "card__model_output", "card__item__gold", "beside__condition"),
    )
    rows: Any = answered_items().filter(only).order_by().values_list(*columns).annotate(Count("pk"))
    names: dict[int | None, str] = dict(enumerate(study.labels))
    for key, question, phase, answer, shown, output, gold, beside, count in rows:
        left, right = (shown, beside) if beside else ("", "")
        named = _answer_name(
            answer, (left, right) if beside else study.labels, study.design.abstain
        )
        response = Response(
            annotator="" if by_item else key,
            item=key if by_item else "",
            question=question,
            condition=shown,
            answer=named,
            model_output=names.get(output),
            gold=names.get(gold),
            phase=phase,
            abstained=answer == ABSTAINED,
            left=left,
            right=right,
        )
        yield from repeat(response, count)


def scored_people(study: Study) -> QuerySet[Annotator]:
    """Return the annotators whose answers count, as `exclusion_of` has it."""
    kept = study.annotators.filter(exclusion="")
    return kept.exclude(finished_at=None) if "incomplete" in study.checks.exclude else kept


def _answer_name(answer: int | str | None, names: Sequence[str], abstain: str | None) -> str:
    if isinstance(answer, int):
        return names[answer]
    return (abstain or "") if answer == ABSTAINED else ""


def _ratings(extras: Sequence[Question], answers: Mapping[str, Any]) -> Mapping[str, float]:
    rated = (extra for extra in extras if extra.is_rating and extra.name in answers)
    return {extra.name: extra.rating(answers[extra.name]) for extra in rated} or _NO_RATINGS


def _with_closing_ratings(
    responses: list[Response], pages: Sequence[ExtraAnswers], extras: Sequence[Question]
) -> list[Response]:
    if not (closing := list(filter(is_repeated_on_responses, extras))):
        return responses
    ratings = defaultdict[str, dict[str, float]](dict)
    for page in pages:
        ratings[page.annotator] |= _ratings(closing, page.answers)
    return [r._replace(ratings={**r.ratings, **ratings[r.annotator]}) for r in responses]


def _option_order(study: Study, seat_id: int, position: int) -> str:
    if not study.design.shuffle_options:
        return ""
    question = cached_pages(seat_id).pages[position - 1].content.main_question
    return "; ".join(study.labels[index] for index in question.classes) if question else ""


def study_people(study: Study, annotators: Iterable[Any] | None = None) -> list[Person]:
    """Return everyone, or the people of some rows of `annotators_of`."""
    people = []
    for a in annotators_of(study) if annotators is None else annotators:
        why = exclusion_of(a.exclusion, a.finished_at, study.checks)
        if why and not a.exclusion and (a.withdrawn_at or a.screened_at):
            why = a.status
        minutes = None if a.withdrawn_at else a.minutes
        progress = (a.pseudonym, a.question, a.condition, a.status, a.answered, minutes)
        quality = (a.median_seconds, a.failed_checks, " ".join(a.flags), bool(why), why)
        people.append(Person(*progress, *quality))
    return people


def study_checks(study: Study) -> list[Check]:
    kinds = [PageKind.COMPREHENSION, PageKind.PRACTICE, PageKind.ATTENTION]
    trials = (
        Trial.objects.filter(annotator__study=study, kind__in=kinds, answers__isnull=False)
        .annotate(pseudonym=F("annotator__pseudonym"), seat_id=F("annotator__seat"))
        .order_by("annotator_id", "position")
    )
    checks = []
    for trial in trials.iterator():
        placed = cached_pages(trial.seat_id).pages[trial.position - 1]
        given, expected = map(placed.choice_text, (trial.answers or {}, {ANSWER: trial.expected}))
        outcome = (given, expected, trial.answer == trial.expected, trial.seconds)
        checks.append(Check(trial.pseudonym, trial.kind, placed.entry.number, *outcome))
    return checks


def study_decisions(study: Study) -> list[DecisionRecord]:
    decisions = Decision.objects.filter(annotator__study=study).values_list(
        "annotator__pseudonym", "excludes", "reason", "by", "made_at"
    )
    return [
        DecisionRecord(who, excludes, reason, by, time.isoformat(timespec="seconds"))
        for who, excludes, reason, by, time in decisions
    ]


def study_looks(study: Study) -> list[Look]:
    looks, planned = [], study.planned_each or 0
    later_sizes = [*study.analysis.look_sizes(planned)[1:], planned]
    for each, later in zip(study.looks.all(), later_sizes, strict=False):
        finished = study.annotators.filter(finished_at__lte=each.made_at, exclusion="")
        cells = finished.values("seat__questionnaire").annotate(people=Count("pk"))
        looks.append(
            Look(
                *(each.number, each.annotators, each.made_at.isoformat(timespec="seconds")),
                [LookTest(**test) for test in each.tests],
                went_on=study.annotators.filter(consented_at__gt=each.made_at).exists(),
                was_late=min((cell["people"] for cell in cells), default=0) >= later,
            )
        )
    return looks


def study_comments(study: Study) -> Rows:
    """Return the rows of comments.csv.

    Comments have a file of their own and are in no bundle, since people may name themselves.
    """
    people = study.annotators.exclude(comment="").order_by("pk")
    return COMMENT_COLUMNS, people.values_list("pseudonym", "comment")


def study_free_text(study: Study) -> Rows:
    """Return the rows of free_text.csv. Free-text answers are kept apart, as comments are."""
    trials = Trial.objects.filter(annotator__study=study)
    return WrittenAnswer._fields, written_answers(study, trials)
