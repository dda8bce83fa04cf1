"""What a reader of a study's results must be told, wherever the results are shown."""

from collections import Counter
from collections.abc import Iterator

from ..conditions import condition_full_title
from .audits import leaking_conditions
from .record import Record, Setup
from .wording import join_words, people_count


def leak_notice(setup: Setup) -> Iterator[str]:
    if leaking := list(map(condition_full_title, leaking_conditions(setup))):
        yield (
            f"In {join_words(leaking)}, the model's output can be inferred without reading the "
            "item, so high replication there need not mean that annotators understood the model."
        )


def flag_notice(record: Record) -> Iterator[str]:
    flagged = (person.flags for person in record.people if person.annotator in record.flagged)
    return flag_sentences(record.setup, Counter(flagged), len(record.scored_annotators))


def flag_sentences(setup: Setup, flagged: Counter[str], scored: int) -> Iterator[str]:
    """Yield the notice of flags. `flagged` counts the people who have each person's `flags`."""
    counts = Counter(flag for flags in flagged.elements() for flag in flags.split())
    if not counts:
        return
    phrases, people = setup.file.checks.flag_phrases, flagged.total()
    reasons = join_words([f"{n:,} for {phrases.get(flag, flag)}" for flag, n in counts.items()])
    verb = "was" if people == 1 else "were"
    yield (
        f"Of the {people_count(scored)} whose answers are scored, {people:,} {verb} flagged "
        f"and kept: {reasons}."
    )
