"""The ways in which a study, once open, departed from what was planned."""

from collections.abc import Iterator

from ..stats.looks import stopping_look
from ..study.analysis_settings import AnalysisSettings
from ..study.fieldwork import RULES
from .record import Record, Setup
from .wording import join_words, people_count, points_of

AMENDABLE = {
    "primary": "the primary comparisons",
    "equivalence": "the equivalence margin",
    "weight": "the weighting of means",
    "by": "the questions by which results are split",
}
"""The keys of `[analysis]` that an amendment can change, and what each is called."""


def stated_departures(record: Record) -> list[str]:
    """Return the departures that go with the tables. Without a plan, only amendments are any."""
    is_declared = record.setup.file.analysis.is_declared
    return departures(record) if is_declared else amendment_sentences(record)


def departures(record: Record) -> list[str]:
    """Return a sentence for each departure."""
    sentences = [*amendment_sentences(record), *_in_size(record), *_in_looks(record)]
    last = {decision.annotator: decision for decision in record.decisions}
    if count := sum(each.excluded and each.by != RULES for each in last.values()):
        sentences.append(f"We excluded {people_count(count)} by our own decision.")
    if count := len(put_back(record)):
        sentences.append(
            f"We reinstated {people_count(count)} whom an exclusion rule had left out."
        )
    return sentences


def seats_verb(setup: Setup) -> str:
    """Return the word for how the number of seats was changed from the plan's."""
    return "raised" if setup.seats_each > setup.planned else "lowered"


def _in_size(record: Record) -> Iterator[str]:
    setup, stop, fewest = record.setup, stopping_look(record.looks), record.fewest_finished
    caveat = "The p-values are valid only if that did not depend on the results."
    if setup.seats_each != setup.planned:
        sizes = f"from {setup.planned:,} to {setup.seats_each:,}"
        yield f"We {seats_verb(setup)} the seats in each group {sizes}. {caveat}"
    has_stopped = stop is not None and not stop.went_on
    if not (has_stopped or record.is_running) and record.people and fewest < setup.planned:
        yield (
            f"The study ended with {people_count(fewest)} in its smallest group, of the "
            f"{setup.planned:,} planned. {caveat}"
        )


def _in_looks(record: Record) -> Iterator[str]:
    setup, stop, fewest = record.setup, stopping_look(record.looks), record.fewest_finished
    for look in (look for look in record.looks if look.was_late):
        yield f"Look {look.number} was taken late, when the people for the next had finished."
    sizes = [*setup.file.analysis.look_sizes(setup.planned), setup.planned]
    # The latest look to come due may only be waiting for its job.
    if not stop and sizes[(taken := len(record.looks)) + 1 :] and fewest >= sizes[taken + 1]:
        yield f"Look {taken + 1} was not taken when it came due."
    if stop and stop.went_on:
        yield f"We went on recruiting after look {stop.number} had called for a stop."
    if record.looks and fewest < (last := record.looks[-1]).annotators:
        yield (
            f"Exclusions or withdrawals since look {last.number} have left {people_count(fewest)} "
            f"in the smallest group, of the {last.annotators:,} that it analysed."
        )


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
