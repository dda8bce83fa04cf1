"""Making and deleting rehearsals."""

from collections.abc import Sequence
from itertools import count

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from filelock import FileLock

from apps.accounts.models import Project
from apps.results.looks import looks_take
from apps.results.people import study_looks
from apps.results.records import record_of
from apps.results.selectors import answer_count, study_revision
from apps.results.services import scores_are_current, scores_store
from apps.studies.models import Study
from apps.studies.seats import seats_each
from apps.studies.services import opening_fields, slug_is_taken
from apps.studies.staging import studies_purge, study_discard, study_reveal
from ml.errors import InputError
from ml.hashing import digest
from ml.rehearsal.gains import Gains, checked_gains
from ml.stats.looks import stopping_look

from .answering import AnsweredSeat, answers_generate, answers_write
from .copying import staged_copy, study_rows
from .models import Rehearsal
from .selectors import rehearsals_of
from .sizes import rehearsal_check_size

MAX_SEED = 2**31 - 1
_SLUG_LENGTH = 80


def rehearsal_create(
    original: Study, *, gains: Gains, seed: int = 0, annotators: int | None = None
) -> Rehearsal:
    """Have scripts answer a copy of a study, with `annotators` in each questionnaire.

    Asking again with the same build, gains, seed and size returns the rehearsal that exists.
    """
    if hasattr(original, "rehearsal"):
        raise InputError(
            f"The study {original.slug!r} is a rehearsal already. Rehearse its original, "
            f"{original.rehearsal.original_slug!r}."
        )
    gains = checked_gains(gains, original.protocol, has_right_answers=_has_right_answers(original))
    annotators = annotators or seats_each(original)
    build = [original.fingerprint_slug or original.slug, original.fingerprint, original.page_format]
    fingerprint = digest(build, gains, seed, annotators)
    # A study that had this slug before may have an equal rehearsal, with the same pseudonyms.
    others = Rehearsal.objects.exclude(pk__in=rehearsals_of(original))
    while others.filter(study__fingerprint=fingerprint).exists():
        fingerprint = digest(fingerprint)
    same = rehearsals_of(original).filter(study__fingerprint=fingerprint)
    if not same.exists():
        rehearsal_check_size(original, annotators)
        # Equal rehearsals give their scripts equal pseudonyms, so only one is written at a time.
        with FileLock(settings.HOME / f"rehearsal-{fingerprint[0]}.lock"):
            if not same.exists():
                _rehearse(original, fingerprint, gains=gains, seed=seed, annotators=annotators)
    rehearsal = same.get()
    _scores_update(rehearsal.study)
    return rehearsal


def rehearsal_delete(rehearsal: Rehearsal) -> None:
    """Delete a rehearsal with its copy of the study and its scripts' answers."""
    with transaction.atomic():
        study_discard(rehearsal.study)
        rehearsal.delete()
    studies_purge()


def _rehearse(
    original: Study, fingerprint: str, *, gains: Gains, seed: int, annotators: int
) -> None:
    # An equal rehearsal may have been left by a killed process, or be only half deleted.
    Study.all_objects.filter(fingerprint=fingerprint).exclude(purge_after=None).update(
        purge_after=timezone.now()
    )
    studies_purge()
    rows, slug = study_rows(original, annotators), _free_slug(original.slug)
    visits = answers_generate(rows, gains=gains, seed=seed)
    with staged_copy(rows, slug=slug, fingerprint=fingerprint) as copy:
        Study.all_objects.filter(pk=copy.pk).update(**opening_fields(copy))
        copy.refresh_from_db()
        _answer_by_looks(copy, list(zip(copy.seats.all(), visits, strict=True)))
        with transaction.atomic():
            # Two requests queue on the project's row. The study's own would hold up its annotators.
            Project.objects.select_for_update(no_key=True).get(pk=original.project_id)
            slug = _free_slug(original.slug)
            document = copy.document | {"slug": slug}
            study_reveal(copy, slug=slug, document=document, admission=Study.Admission.CLOSED)
            Rehearsal.objects.create(
                study=copy,
                original_slug=original.slug,
                original_fingerprint=original.fingerprint,
                gains=gains,
                seed=seed,
                annotators=annotators,
            )


def _answer_by_looks(copy: Study, answered: Sequence[AnsweredSeat]) -> None:
    """Write the scripts' answers, up to the first interim look that calls for a stop."""
    each, cells, written = seats_each(copy), copy.questionnaires.count(), 0
    for size in [*copy.analysis.look_sizes(each), each]:
        answers_write(copy, answered[written : (written := size * cells)])
        looks_take(copy)
        if stopping_look(study_looks(copy)):
            break


def _has_right_answers(study: Study) -> bool:
    return study.items.exclude(gold=None, model_output=None).exists()


def _free_slug(original: str) -> str:
    suffixes = ("-rehearsal" + f"-{number}" * (number > 1) for number in count(1))
    slugs = (original[: _SLUG_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(slug for slug in slugs if not slug_is_taken(slug))


def _scores_update(copy: Study) -> None:
    """Score the copy in this process, so that its results page needs no worker."""
    revision = study_revision(copy.pk)
    if not scores_are_current(copy.pk, revision, answer_count(copy.pk)):
        record = record_of(copy)
        answers = len(record.responses)
        scores_store(study=copy, analysis=record.analysis, revision=revision, answers=answers)
