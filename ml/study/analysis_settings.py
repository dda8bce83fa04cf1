"""The study file's `[analysis]` table."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator

from ..conditions import PREFERENCE, RATINGS
from ..data.responses import Weight
from ..errors import InputError, suggestion
from ..pages.questions.base import PERSON_MOMENTS, Question
from ..pages.questions.choice import SingleChoice
from ..settings import Settings, setting
from ..stats.cells import metric_of
from ..stats.plan import Primary, PrimaryTest, parse_primaries
from ..stats.preferences import WIN_RATE
from ..stats.sequential import SPENDING, LookSchedule
from ..validators import LIST, NOT_BLANK, distinct, one_of
from .design import Design
from .protocols.base import Protocol

if TYPE_CHECKING:
    from .schema import StudyFile

MAX_LOOKS = 10


def _looks(value: Any) -> int | list[float]:
    if type(value) is int and 1 <= value <= MAX_LOOKS:
        return value
    if isinstance(value, list) and 0 < len(value) <= MAX_LOOKS:
        are_shares = all(type(each) in (int, float) and 0 < each <= 1 for each in value)
        are_people = all(type(each) is int and each > 1 for each in value)
        if (are_shares or are_people) and all(a < b for a, b in pairwise(value)):
            return value
    raise ValueError(
        f"should be a number of analyses up to {MAX_LOOKS}, counting the last, or a rising list of "
        f"shares of the people such as [0.5, 1], or of their numbers (it is {str(value)[:60]})."
    )


def _margin(value: float) -> float:
    if not 0 < value < 1:
        raise ValueError(f"should be a share, such as 0.05 for five points (it is {value:g}).")
    return value


_Texts = Annotated[
    list[Annotated[str, Field(max_length=2000), NOT_BLANK]],
    Field(max_length=100),
    LIST,
    AfterValidator(lambda texts: texts and distinct(texts)),
]


class AnalysisSettings(Settings):
    hypotheses: _Texts = setting([], "Hypotheses", "Annotators do not see them.")
    primary: _Texts = setting(
        [], "Primary comparisons", "Such as: lime - ne. Holm’s correction then covers only these."
    )
    equivalence: Annotated[float, AfterValidator(_margin)] | None = setting(
        None, "Equivalence margin", "A proportion, such as 0.05 for five percentage points."
    )
    weight: Weight = setting(
        "people",
        "What counts equally in a mean",
        choices={"people": "Each annotator", "answers": "Each answer"},
    )
    by: _Texts = setting(
        [],
        "Split the results by",
        "The short names of choices or ratings that each annotator gives once.",
    )
    looks: Annotated[Any, PlainValidator(_looks)] | None = setting(
        None,
        "Planned analyses (looks)",
        "Their number, counting the final one, or proportions of the annotators, such as: 0.5, 1",
    )
    spending: Annotated[str, one_of(SPENDING)] = setting(
        "obrien-fleming",
        "Alpha-spending function",
        "For interim analyses.",
        choices={"obrien-fleming": "O’Brien–Fleming", "pocock": "Pocock"},
    )
    futility: bool = setting(True, "An interim analysis may stop the study for futility")

    @property
    def is_declared(self) -> bool:
        """Whether the researcher has said what the study is to test."""
        return bool(self.hypotheses or self.primary or self.equivalence or self.looks)

    def primaries(self, protocol: Protocol) -> list[Primary]:
        """Return the primary comparisons. With looks and none named, every pair is primary."""
        if self.looks and not self.primary:
            return [Primary(*pair) for pair in combinations(protocol.conditions, 2)]
        design = protocol.design
        ratings = [extra.name for extra in design.extras if _is_compared(extra, protocol)]
        try:
            return parse_primaries(self.primary, protocol.conditions, [*design.asked, *ratings])
        except ValueError as error:
            raise InputError(f"analysis.primary: {error}") from None

    def primary_tests(self, file: "StudyFile", protocol: Protocol) -> list[PrimaryTest]:
        tests: dict[tuple[str, str, frozenset[str]], PrimaryTest] = {}
        for primary in self.primaries(protocol):
            for test in _tests_of(primary, file, protocol):
                tests.setdefault((*test[:2], frozenset(test[2:])), test)
        return list(tests.values())

    def family_size(self, file: "StudyFile", protocol: Protocol) -> int:
        """Return the most primary tests that any one questionnaire has."""
        questions = Counter(test.question for test in self.primary_tests(file, protocol))
        return max(questions.values(), default=0)

    def look_sizes(self, planned: int) -> list[int]:
        """Return the people in each questionnaire at each interim look. The end is not one."""
        looks = self.looks or 1
        if isinstance(looks, int):
            looks = [number / looks for number in range(1, looks)]
        sizes = (each if each > 1 else math.ceil(round(each * planned, 6)) for each in looks)
        return sorted({size for size in sizes if 2 <= size < planned})

    def schedule(self, shares: list[float]) -> LookSchedule:
        # Stopping where there is no sign of an effect would keep equivalence from being shown.
        return LookSchedule(tuple(shares), self.spending, self.futility and not self.equivalence)

    def planned_schedule(self, planned: int) -> LookSchedule | None:
        sizes = self.look_sizes(planned)
        return self.schedule([size / planned for size in [*sizes, planned]]) if sizes else None

    def check(self, file: "StudyFile", protocol: Protocol) -> None:
        """Refuse a plan that names what the study lacks."""
        can_compare = file.has_outcome and len(protocol.conditions) > 1
        for key in ("primary", "equivalence", "looks"):
            if getattr(self, key) and not can_compare:
                raise InputError(
                    f"analysis.{key}: needs two conditions, and answers that are scored or rated."
                )
        for primary in self.primaries(protocol) if self.primary else ():
            if not any(_tests_of(primary, file, protocol)):
                raise InputError(
                    f"analysis.primary: {primary} cannot be tested, since one of the two shows no "
                    "explanation, and so is never asked for that rating."
                )
        names = [extra.name for extra in grouping_questions(file.design)]
        for name in (name for name in self.by if name not in names):
            raise InputError(
                f"analysis.by: {name[:50]!r} is no choice or rating that each person gives once. "
                + (suggestion(name, names) if names else "Add one to design.extras.")
            )

    def has_room_for_looks(self, planned: int) -> bool:
        looks = self.looks or 1
        last = 1 if isinstance(looks, list) and looks[-1] <= 1 else planned
        interim = looks - 1 if isinstance(looks, int) else len(looks) - (looks[-1] == last)
        return len(self.look_sizes(planned)) >= interim

    def check_looks(self, planned: int) -> None:
        if not self.has_room_for_looks(planned):
            raise InputError(
                f"analysis.looks: with {planned:,} people in each group, the looks cannot each "
                f"have a different number of them, from 2 to {planned:,}. Raise design.annotators, "
                "or change the looks."
            )


def grouping_questions(design: Design) -> list[Question]:
    """Return the questions whose answers can divide people into groups."""
    about_people = design.extras_at(*PERSON_MOMENTS)
    return [e for e in about_people if e.is_rating or isinstance(e, SingleChoice)]


def _tests_of(primary: Primary, file: "StudyFile", protocol: Protocol) -> Iterator[PrimaryTest]:
    design, known = protocol.design, file.known_conditions()
    are_explained = all(known[name].settings.shows_explanation for name in primary[:2])
    ratings = [
        extra.name
        for extra in design.extras
        if _is_compared(extra, protocol) and (are_explained or not extra.explained_only)
    ]
    for question in design.asked:
        metrics = {PREFERENCE: [WIN_RATE], RATINGS: ratings}.get(question, [metric_of(question)])
        if primary.outcome not in ("", question):
            metrics = [name for name in ratings if name == primary.outcome]
        yield from (PrimaryTest(question, metric, primary.a, primary.b) for metric in metrics)


def _is_compared(extra: Question, protocol: Protocol) -> bool:
    """Return whether conditions are compared on a question's answers."""
    has_no_condition = protocol.own_question or (protocol.is_within and extra.is_about_person)
    return extra.is_rating and not has_no_condition
