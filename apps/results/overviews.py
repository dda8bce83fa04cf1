"""What the results page shows of a study, read without its answers or its list of people."""

from dataclasses import dataclass, replace

from apps.studies.models import Study
from ml.results.audits import leaking_conditions
from ml.results.notices import flag_notice, flag_sentences
from ml.results.record import Record, Setup
from ml.stats.analysis import Analysis
from ml.stats.looks import Look

from .exports import files_of
from .people import study_looks
from .records import Source
from .selectors import flag_counts
from .services import scores_latest
from .setups import study_setup


@dataclass(frozen=True)
class ResultsOverview:
    design: Setup
    """The study's setup, without its items."""
    analysis: Analysis
    looks: list[Look]
    leaking: list[str]
    flag_notice: str
    files: list[str]


def study_overview(study: Study) -> ResultsOverview:
    """Return the overview with the scores that a job last stored."""
    setup = study_setup(study)
    notice = " ".join(flag_sentences(setup, *flag_counts(study)))
    return _overview(study, setup, scores_latest(study, setup), study_looks(study), notice)


def record_overview(source: Source, record: Record) -> ResultsOverview:
    notice = " ".join(flag_notice(record))
    return _overview(source, record.setup, record.analysis, record.looks, notice)


def _overview(
    source: Source, setup: Setup, analysis: Analysis, looks: list[Look], notice: str
) -> ResultsOverview:
    leaking, files = leaking_conditions(setup), sorted(files_of(source, Record(setup)))
    return ResultsOverview(replace(setup, items=[]), analysis, looks, leaking, notice, files)
