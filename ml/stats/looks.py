"""What an interim look at a sequential study decides."""

from collections.abc import Sequence
from dataclasses import dataclass

from .analysis import Analysis
from .comparisons import Comparison
from .intervals import ALPHA
from .preferences import Preference
from .primary import EQUIVALENT

CLEAR, FUTILE, UNDECIDED = "clear effect", "futile", "undecided"
DECISIONS = (CLEAR, FUTILE, EQUIVALENT, UNDECIDED)


@dataclass(frozen=True)
class LookTest:
    """One primary comparison at one look."""

    question: str
    metric: str
    a: str
    b: str
    difference: float | None
    p: float | None
    p_holm: float | None
    """The p-value after correcting for the looks, and for the other primary comparisons."""
    decision: str


@dataclass(frozen=True)
class Look:
    """An interim analysis, as it was when it was made."""

    number: int
    annotators: int
    """The number of people who were analysed in each questionnaire."""
    time: str
    tests: list[LookTest]
    went_on: bool = False
    """Whether anyone joined the study after it."""
    was_late: bool = False
    """Whether the people for the next analysis had finished before this one was made."""


def look_tests(analysis: Analysis, futility_level: float) -> list[LookTest]:
    return [
        LookTest(
            *(row.question, row.metric, row.a, row.b, _difference(row), row.p, row.p_holm),
            _decision(row, futility_level),
        )
        for row in analysis.primary_tests
    ]


def decided(looks: Sequence[Look]) -> set[tuple[str, ...]]:
    """Return the comparisons that have crossed a boundary at any of these looks."""
    return {_key(test) for look in looks for test in look.tests if test.decision != UNDECIDED}


def stopping_look(looks: Sequence[Look]) -> Look | None:
    """Return the first look by which every primary comparison had crossed a boundary."""
    for count, look in enumerate(looks, 1):
        if look.tests and {*map(_key, look.tests)} <= decided(looks[:count]):
            return look
    return None


def analysis_shares(
    sizes: Sequence[int],
    looks: Sequence[Look],
    people: int,
    planned: int,
    *,
    is_amended: bool = False,
) -> list[float]:
    """Return the shares of the planned people at the earlier looks, and at an analysis now.

    `sizes` are those of the planned looks. Each that has come due counts, even if it was missed.
    People who had begun still finish once a study has stopped for a clear effect. The analysis
    with them takes that look's place (Whitehead's deletion method for overrunning).
    """
    stop = stopping_look(looks)
    if stop and not (stop.went_on or is_amended) and all(t.decision == CLEAR for t in stop.tests):
        sizes = sizes[: stop.number - 1]
    now = min(max(people, 1), planned)
    return [size / planned for size in (*(size for size in sizes if size < now), now)]


def _key(test: LookTest) -> tuple[str, ...]:
    return test.question, test.metric, *sorted((test.a, test.b))


def _difference(row: Comparison | Preference) -> float | None:
    """Return b minus a, or for a preference how far a's win rate is from a half."""
    return row.difference / 2 if isinstance(row, Preference) else row.difference


def _decision(row: Comparison | Preference, futility_level: float) -> str:
    if row.p is None or row.p_holm is None:
        return UNDECIDED
    if row.p_holm < ALPHA:
        return CLEAR
    if row.equivalence_verdict == EQUIVALENT:
        return EQUIVALENT
    return FUTILE if row.p > futility_level else UNDECIDED
