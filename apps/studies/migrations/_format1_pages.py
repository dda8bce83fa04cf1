"""The pages that a study of format 1 showed, which its code worked out afresh for each request.

Migration 0011 stores them. Nothing here may change, or people in mid-study would see other pages.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from ml.pages.format1 import blocks_of_card, blocks_of_guide, paragraphs
from ml.pages.phrases import PHRASES, filled

Json = dict[str, Any]


class Format1Questionnaire:
    def __init__(self, study: Any, questionnaire: Any, cards: Mapping[int, Json]) -> None:
        """`cards` has the content of the study's cards, by id."""
        document = study.document
        self.labels, self.stored, self.cards = study.labels, questionnaire, cards
        self.say = PHRASES | (document.get("phrases") or {})
        self.tries = (document.get("checks") or {}).get("tries", 2)
        extras = document["design"].get("extras") or []
        self.extras = [{k: v for k, v in each.items() if v is not None} for each in extras]
        self.keys: dict[tuple[Any, ...], Json] = {}
        """The columns of each page that a seat has needed, by a key of its own."""

    def instructions(self, texts: int) -> Json:
        say, wording = self.say, self.stored.wording
        task, guides = paragraphs(wording["task"], "markdown"), wording.get("guides", [])
        blocks = [*task, {"kind": "labels", "names": self.labels}, _heading(say["reading"])]
        blocks += blocks_of_guide(wording, say)
        for guide in guides:
            blocks += [_heading(guide["heading"], "subsection"), *blocks_of_guide(guide, say)]
        before = [filled(say["before_count"], count=texts)]
        before += [filled(say["before_check"], tries=self.tries)] * bool(self.stored.comprehension)
        before += [say["before_practice"]] * bool(self.stored.practice)
        blocks += [_heading(say["before"]), *paragraphs([*before, say["before_break"]])]
        kinds = [f"{guide['heading']}: {' '.join(guide['reading'])}" for guide in guides]
        usual = [*wording["reading"], *kinds]
        readings = [usual, *((p.get("guide") or {}).get("reading", usual) for p in self._parts(0))]
        return {
            "page": {"heading": wording["heading"], "blocks": blocks},
            "reminders": [task + paragraphs(reading) for reading in readings],
        }

    def seat_pages(self, seat: Any) -> Iterator[tuple[tuple[Any, ...], int, int]]:
        """Yield the key, number and count of each of a seat's pages."""
        for key in self._opening():
            yield key, self.keys[key]["number"], self.keys[key]["count"]
        cards, judged = iter(seat.card_ids), 0
        for index, part in enumerate(self._parts(len(seat.card_ids))):
            if guide := part.get("guide"):
                content = {"heading": guide["heading"], "blocks": blocks_of_guide(guide, self.say)}
                yield self._page("part", content, part=index), 0, 0
            pages = []
            for card in islice(cards, part["count"]):
                pages.append(self.card_page(index, card))
                judged += not part.get("is_studied")
                for after, expected in () if part.get("is_studied") else seat.attention:
                    pages += [self.attention_page(index, expected)] * (after == judged)
            yield from ((key, number, len(pages)) for number, key in enumerate(pages, 1))
        is_explained = any(_is_explained(self.cards[card]) for card in seat.card_ids)
        if questions := self._extras("end", is_explained):
            content = {"heading": self.say["closing_heading"], "questions": questions}
            yield self._page("closing", content), 0, 0

    def add_pages_for_later_seats(self, judged: list[int], learning: list[int]) -> None:
        """Seats can still be added, and may have cards or checks that no seat has yet."""
        for index, part in enumerate(self._parts(0)):
            for card in learning if part.get("is_studied") else judged:
                self.card_page(index, card)
            for expected in () if part.get("is_studied") else range(len(self.labels)):
                self.attention_page(index, expected)

    def card_page(self, index: int, card_id: int) -> tuple[Any, ...]:
        part, card = self._parts(0)[index], self.cards[card_id]
        kind = "example" if part.get("is_studied") else "item"
        if (key := (kind, index, card_id, None, 0, None)) in self.keys:
            return key
        shown = card if part.get("is_explained", True) else _unexplained(card)
        content = {"blocks": blocks_of_card(shown, self.say), "reminder": index + 1}
        if kind == "example":
            return self._page(
                kind, content | {"heading": self.say["example_count"]}, part=index, card=card_id
            )
        questions = [self._main_question(), *self._extras("item", _is_explained(card))]
        content |= {"heading": self.say["count"], "questions": questions}
        return self._page(kind, content, part=index, card=card_id, phase=part.get("phase", ""))

    def attention_page(self, index: int, expected: int) -> tuple[Any, ...]:
        question = _question(
            filled(self.say["attention"], label=self.labels[expected]), self.labels
        )
        content = {"heading": self.say["count"], "questions": [question], "reminder": index + 1}
        return self._page("attention", content, part=index, expected=expected)

    def _opening(self) -> Iterator[tuple[Any, ...]]:
        say, checks, practice = self.say, self.stored.comprehension, self.stored.practice
        for number, check in enumerate(checks, 1):
            question = _question(check["question"], check["choices"]) | {"is_markdown": True}
            for left in reversed(range(self.tries)):
                again = filled(say["check_again"], tries=left + 1)
                content = {
                    "heading": say["check_count"],
                    "blocks": [{"kind": "notice", "text": again, "is_alert": True}]
                    * (left + 1 < self.tries),
                    "questions": [question],
                    "reminder": 0,
                    "opens_reminder": True,
                    "tries_left": left,
                }
                yield self._page(
                    "comprehension",
                    content,
                    expected=check["expected"],
                    number=number,
                    count=len(checks),
                )
        for number, item in enumerate(practice, 1):
            columns = {
                "card": item["card"],
                "expected": item["expected"],
                "number": number,
                "count": len(practice),
            }
            blocks = blocks_of_card(self.cards[item["card"]], say)
            content = {"heading": say["practice_count"], "blocks": blocks}
            yield self._page(
                "practice",
                content | {"questions": [self._main_question()], "reminder": 0},
                **columns,
            )
            feedback = {
                "kind": "feedback",
                "lead": say["truth" if self.stored.question == "accuracy" else "decision"],
                "expected": self.labels[item["expected"] or 0],
                "note": item["feedback"],
            }
            last = paragraphs([say["practice_over"]] * (number == len(practice)))
            yield self._page(
                "feedback", content | {"blocks": [feedback, *blocks, *last]}, **columns
            )

    def _parts(self, cards: int) -> list[Json]:
        return self.stored.parts or [{"count": cards}]

    def _main_question(self) -> Json:
        return _question(self.stored.wording["question"], self.labels)

    def _extras(self, when: str, is_explained: bool) -> list[Json]:
        return [
            e
            for e in self.extras
            if e["when"] == when and (is_explained or not e["explained_only"])
        ]

    def _page(
        self,
        kind: str,
        content: Json,
        *,
        part: int | None = None,
        card: int | None = None,
        expected: int | None = None,
        phase: str = "",
        number: int = 0,
        count: int = 0,
    ) -> tuple[Any, ...]:
        key = (kind, part, card, expected, number, content.get("tries_left"))
        place = {"part": part, "number": number, "count": count, "phase": phase}
        self.keys.setdefault(
            key, {"kind": kind, "content": content, "card_id": card, "expected": expected, **place}
        )
        return key


def _heading(text: str, style: str = "section") -> Json:
    return {"kind": "heading", "text": text, "style": style}


def _question(text: str, choices: list[str]) -> Json:
    classes = list(range(len(choices)))
    return {
        "name": "answer",
        "kind": "label",
        "question": text,
        "choices": choices,
        "classes": classes,
    }


def _is_explained(card: Json) -> bool:
    return bool(card.keys() - {"texts", "decision", "truth", "edit"})


def _unexplained(card: Json) -> Json:
    texts = [[["".join(string for string, _ in pieces), ""]] for pieces in card["texts"]]
    return {"texts": texts} | {
        key: card[key] for key in ("decision", "truth", "edit") if key in card
    }
