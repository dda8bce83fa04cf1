"""The pages that a seat leads through, in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from apps.studies.cards import is_explained, unexplained
from apps.studies.models import Card, Questionnaire, Seat, Study
from ml.study.extras import Extra

from .models import Trial

Kind = Trial.Kind


@dataclass(frozen=True, slots=True)
class Step:
    kind: str
    number: int
    count: int
    """With `number`, what the page is headed: "3 of 50"."""
    choices: Sequence[str]
    card_id: int | None = None
    expected: int | None = None
    text: str = ""
    """A comprehension question, or the researcher's feedback, in Markdown."""
    tries_left: int = 0
    """After this one. Each try is a step, so that sending one twice uses up only one."""
    phase: str = ""
    guide: Mapping[str, Any] | None = None
    """What opens its part, and says how to read it."""
    is_explained: bool = True
    extras: Sequence[Extra] = ()

    @property
    def offers_a_choice(self) -> bool:
        return bool(self.choices) and self.kind != Kind.FEEDBACK

    def shown(self, card: Mapping[str, Any]) -> Mapping[str, Any]:
        return card if self.is_explained else unexplained(card)


@dataclass(frozen=True)
class Script:
    study: Study
    questionnaire: Questionnaire
    steps: list[Step]

    def at(self, position: int) -> Step | None:
        return self.steps[position - 1] if 1 <= position <= len(self.steps) else None

    @property
    def texts(self) -> int:
        """The pages that are counted as texts, after any practice."""
        return sum(step.kind in (Kind.ITEM, Kind.ATTENTION, Kind.EXAMPLE) for step in self.steps)


def script_of(seat: Seat) -> Script:
    steps = [*_opening(seat.study, seat.questionnaire), *_body(seat)]
    return Script(seat.study, seat.questionnaire, steps)


@lru_cache(maxsize=256)
def script_kept(seat_id: int) -> Script:
    """For a seat of an open study, which never changes. Its `study.admission` may be stale."""
    return script_of(Seat.objects.select_related("study", "questionnaire").get(pk=seat_id))


def _opening(study: Study, questionnaire: Questionnaire) -> Iterator[Step]:
    checks, practice = questionnaire.comprehension, questionnaire.practice
    for number, check in enumerate(checks, 1):
        for left in reversed(range(study.checks.tries)):
            yield Step(
                Kind.COMPREHENSION,
                number,
                len(checks),
                check["choices"],
                expected=check["expected"],
                text=check["question"],
                tries_left=left,
            )
    for number, item in enumerate(practice, 1):
        shared = (number, len(practice), study.labels, item["card"], item["expected"])
        yield Step(Kind.PRACTICE, *shared)
        yield Step(Kind.FEEDBACK, *shared, text=item["feedback"])


def _body(seat: Seat) -> Iterator[Step]:
    cards, explained, judged = iter(seat.card_ids), _explained(seat), 0
    for part in seat.questionnaire.parts or [{"count": len(seat.card_ids)}]:
        own, guide = list(islice(cards, part["count"])), part.get("guide")
        shared = {"guide": guide, "is_explained": part.get("is_explained", True)}
        if guide:
            yield Step(Kind.PART, 1, 1, (), guide=guide)
        if part.get("is_studied"):
            for number, card_id in enumerate(own, 1):
                yield Step(Kind.EXAMPLE, number, len(own), (), card_id, **shared)
            continue
        pages: list[tuple[str, dict[str, Any]]] = []
        for card_id in own:
            judged += 1
            asked = _extras(seat, "item", card_id in explained)
            fields = {"card_id": card_id, "phase": part.get("phase", ""), "extras": asked}
            pages.append((Kind.ITEM, fields))
            pages += [(Kind.ATTENTION, {"expected": e}) for at, e in seat.attention if at == judged]
        for number, (kind, fields) in enumerate(pages, 1):
            yield Step(kind, number, len(pages), seat.study.labels, **fields, **shared)
    if closing := _extras(seat, "end", bool(explained)):
        yield Step(Kind.CLOSING, 1, 1, (), extras=closing)


def _extras(seat: Seat, when: str, is_explained: bool) -> list[Extra]:
    asked = seat.study.design.extras
    return [e for e in asked if e.when == when and (is_explained or not e.explained_only)]


def _explained(seat: Seat) -> set[int]:
    """Its cards that have an explanation, if any extra question depends on that."""
    if not any(extra.explained_only for extra in seat.study.design.extras):
        return set()
    cards = Card.objects.filter(pk__in=seat.card_ids).values_list("pk", "content")
    return {pk for pk, content in cards if is_explained(content)}
