"""The ways in which a study, once open, departed from what was planned."""

from collections.abc import Iterator

from ..stats.looks import stopping_look
from ..study.analysis_settings import AnalysisSettings
from ..study.fieldwork import RULES
from .record import Record
from .wording import join_words, people_count, points_of

AMENDABLE = {
    "primary": "the primary comparisons",
    "equivalence": "the equivalence margin",
    "weight": "what counts equally in a mean",
    "by": "the questions by which results are split",
}
"""The keys of `[analysis]` that an amendment can change, and what each is called."""


def departures(record: Record) -> list[str]:
    """Return a sentence for each departure."""
    setup, sentences = record.setup, amendment_sentences(record)
    if setup.seats_each > setup.planned:
        sentences.append(
            f"We raised the seats in each group from {setup.planned:,} to {setup.seats_each:,}."
        )
    stop = stopping_look(record.looks)
    if stop and stop.went_on:
        sentences.append(f"We went on recruiting after look {stop.number} had called for a stop.")
    if not (stop or record.is_running) and record.people and record.fewest_finished < setup.planned:
        sentences.append(
            f"The study ended with {people_count(record.fewest_finished)} in its smallest group, "
            f"of the {setup.planned:,} planned."
        )
    last = {decision.annotator: decision for decision in record.decisions}
    if count := sum(each.excluded and each.by != RULES for each in last.values()):
        sentences.append(f"We excluded {people_count(count)} by our own decision.")
    if count := len(put_back(record)):
        sentences.append(f"We put back {people_count(count)} whom an exclusion rule had left out.")
    return sentences


def put_back(record: Record) -> set[str]:
    """Return the annotators who broke an exclusion rule, and were included again by hand."""
    is_excluded = {decision.annotator: decision.excluded for decision in record.decisions}
    return {d.annotator for d in record.decisions if d.by == RULES and not is_excluded[d.annotator]}


def amendment_sentences(record: Record) -> list[str]:
    sentences, before = [], record.setup.file.analysis
    for amendment in record.setup.amendments:
        changes = join_words(list(_changes(before, amendment.settings)))
        sentences.append(
            f"On {amendment.time[:10]}, when {people_count(amendment.finished)} had finished, we "
            f"{f'changed {changes}' if changes else 'noted a departure'} (“{amendment.reason}”)."
        )
        before = amendment.settings
    return sentences


def _changes(before: AnalysisSettings, after: AnalysisSettings) -> Iterator[str]:
    for key, name in AMENDABLE.items():
        if (old := getattr(before, key)) != (new := getattr(after, key)):
            yield f"{name} from {_shown(old)} to {_shown(new)}"


def _shown(value: list[str] | float | str | None) -> str:
    if isinstance(value, float):
        return points_of(value)
    if isinstance(value, list):
        value = join_words([f"“{text}”" for text in value])
    return value or "none"
