"""A study as plain data, whether it runs here or came in a bundle."""

from dataclasses import replace
from functools import lru_cache

from apps.annotate.selectors import progress_of
from apps.annotate.signal_counts import study_signals
from apps.studies.models import ImportedStudy, Study
from apps.studies.services import study_get
from apps.studies.transcripts import study_exchanges
from ml.results.bundle import bundle_record
from ml.results.record import Record, Setup
from ml.study.prompting import RowExchange

from . import people
from .bundle_parts import bundle_of
from .setups import study_setup

Source = Study | ImportedStudy


def source_find(slug: str) -> Source | None:
    imported = ImportedStudy.objects.defer("bundle").filter(slug=slug)
    return Study.objects.filter(slug=slug).first() or imported.first()


def source_get(slug: str) -> Source:
    return source_find(slug) or study_get(slug)


def setup_of(source: Source) -> Setup:
    return study_setup(source) if isinstance(source, Study) else record_of(source).setup


def record_of(source: Source) -> Record:
    if isinstance(source, ImportedStudy):
        return _imported(source.slug, source.digest)
    # The answers are read first, so that everyone who gave one is among the people.
    responses, extra_answers = people.study_answers(source)
    return Record(
        study_setup(source),
        responses,
        people.study_people(source),
        people.study_checks(source),
        people.study_decisions(source),
        is_running(source),
        extra_answers,
        signals=study_signals(source),
        looks=people.study_looks(source),
        is_closed=source.state == "closed",
    )


def outline_of(source: Source) -> Record:
    """Return the record without its answers, which is enough for all but the statistics."""
    if isinstance(source, ImportedStudy):
        return record_of(source)
    return Record(
        study_setup(source),
        people=people.study_people(source),
        decisions=people.study_decisions(source),
        is_running=is_running(source),
        looks=people.study_looks(source),
        is_closed=source.state == "closed",
    )


def exchanges_of(source: Source) -> list[RowExchange]:
    return study_exchanges(source) if isinstance(source, Study) else record_of(source).exchanges


def is_running(study: Study) -> bool:
    cells = progress_of(study)
    may_join = study.state != "closed" and any(cell.free for cell in cells)
    return may_join or any(cell.answering for cell in cells)


@lru_cache(maxsize=2)
def _imported(slug: str, digest: str) -> Record:
    record = bundle_record(bundle_of(ImportedStudy.objects.get(slug=slug, digest=digest)))
    return replace(record, setup=replace(record.setup, slug=slug))
