"""Counterfactual simulation (Hase and Bansal 2020): the output on an edited copy is asked for."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...errors import InputError
from ..edits import Edit
from ..items import StudyItem
from ..sampling import interleaved, random_sample, shares_of, without_repeats
from .base import Candidates, DrawnItems, Part, Step
from .forward import Forward

_Stratum = tuple[bool, bool | None]
"""A stratum: whether the edit changes the output, and whether the original's output is right.

The second is None unless the sample is balanced.
"""


class Counterfactual(Forward):
    title = "Counterfactual simulation"
    summary = (
        "Annotators see an item with its model output and explanation, and predict the "
        "model's output on an edited copy."
    )
    defaults = {"items": 32, "questions": ["simulatability"]}
    twin = {}
    shows_edits = True

    @property
    def overview(self) -> str:
        return "reading_twice" if self.edits.ask_before else ""

    @property
    def parts(self) -> list[Part]:
        if not self.edits.ask_before:
            return super().parts
        # In two parts, so that no explanation has been seen before the last "before" answer.
        return [
            Part(self.design.items, "part_unexplained", [Step("before", is_explained=False)]),
            Part(self.design.items, "part_after", [Step("after")]),
        ]

    def order(self, item_set: list[int], rng: random.Random) -> list[int]:
        return [item for _ in self.parts for item in rng.sample(item_set, len(item_set))]

    def draw(self, candidates: Candidates) -> DrawnItems:
        """Draw one edit of each item: by default, half of them change the output."""
        if candidates.outputs is None or candidates.edits is None:
            return DrawnItems(random_sample(candidates.rows, self.pool, self.seed))
        if not self.edits.balance:
            if self.pool > len(candidates.rows):
                raise InputError(
                    f"{self.pool_key}: {self.pool} asked for, but only {len(candidates.rows)} of "
                    f"the texts could be edited. Lower it, or raise {self.edits.for_more}."
                )
            rows, rng = self._sample(candidates, self.pool), random.Random(self.seed)
            return DrawnItems(
                rows, edits={r.row: rng.choice(candidates.edits[r.row]) for r in rows}
            )
        strata: list[_Stratum] = [(True, None), (False, None)]
        if self.design.sampling == "balanced":
            strata = [(True, True), (False, False), (False, True), (True, False)]
        needed = shares_of(self.pool, strata)
        chooser = _EditChooser(candidates.outputs, candidates.edits, random.Random(self.seed))
        chosen: dict[_Stratum, list[tuple[StudyItem, Edit]]] = {}
        for is_right in dict.fromkeys(truth for _, truth in strata):
            rows = [
                row
                for row in without_repeats(candidates.rows)
                if is_right in (None, candidates.outputs[row.row] == row.label)
            ]
            counts = needed[True, is_right], needed[False, is_right]
            self._check_enough(chooser, rows, counts, is_right, len(strata))
            chosen[True, is_right], chosen[False, is_right] = chooser.split(rows, *counts)
        pairs = interleaved([chosen[stratum] for stratum in strata])
        return DrawnItems([row for row, _ in pairs], edits={row.row: edit for row, edit in pairs})

    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        who, it = "Following Hase and Bansal (2020), people", "the copy"
        second = "an edited copy with the changed words marked"
        if not self.edits.mark:
            who, it, second = "People", "the related text", "a related text"
        yield f"{who} saw an original text with the model's output and {shown}, and then {second}."
        yield (
            f"Each person was asked {asked} about {it}, for {self.share}, in an order of their own."
        )
        if self.edits.ask_before:
            yield "They had first judged the same items with no explanation, in another order."
        yield from self.assignment()

    def _check_enough(
        self,
        chooser: "_EditChooser",
        rows: list[StudyItem],
        counts: tuple[int, int],
        is_right: bool | None,
        strata: int,
    ) -> None:
        changing, keeping = (len(chooser.eligible(rows, changes)) for changes in (True, False))
        if changing >= counts[0] and keeping >= counts[1] and len(rows) >= sum(counts):
            return
        most = strata * min(changing, keeping, len(rows) // 2)
        which = {None: "", True: " that the model gets right", False: " that the model gets wrong"}
        is_made = any(edits[0].label is None for edits in chooser.edits.values())
        advice = [
            *[f"set {self.pool_key} to {most} or fewer"] * bool(most),
            *["sample at random"] * (is_right is not None),
            "set edits.balance = false",
            f"raise {self.edits.for_more}" if is_made else "give [items] more pairs",
        ]
        raise InputError(
            f"{self.pool_key}: {self.pool} balanced items need {counts[0]} whose edit changes the "
            f"output and {counts[1]} others whose edit does not. Of {len(rows)} texts"
            f"{which[is_right]}, {changing} have an edit that does and {keeping} one that does "
            f"not. You could {', or '.join(advice)}."
        )


@dataclass(frozen=True)
class _EditChooser:
    """Chooses originals, and an edit of each, by whether the edit changes the output."""

    outputs: Mapping[int, int]
    edits: Mapping[int, Sequence[Edit]]
    rng: random.Random

    def eligible(self, rows: Sequence[StudyItem], changes: bool) -> list[StudyItem]:
        return [row for row in rows if self._edits(row, changes)]

    def split(
        self, rows: Sequence[StudyItem], changing: int, keeping: int
    ) -> tuple[list[tuple[StudyItem, Edit]], list[tuple[StudyItem, Edit]]]:
        can_keep = {row.row: row for row in self.eligible(rows, False)}
        changed: list[StudyItem] = []
        for row in self._shuffled(self.eligible(rows, True)):
            is_needed_to_keep = row.row in can_keep and len(can_keep) <= keeping
            if len(changed) < changing and not is_needed_to_keep:
                changed.append(row)
                can_keep.pop(row.row, None)
        kept = self._shuffled(list(can_keep.values()))[:keeping]
        return (
            [(row, self.rng.choice(self._edits(row, True))) for row in changed],
            [(row, self.rng.choice(self._edits(row, False))) for row in kept],
        )

    def _edits(self, row: StudyItem, changes: bool) -> list[Edit]:
        return [e for e in self.edits[row.row] if (e.output != self.outputs[row.row]) == changes]

    def _shuffled(self, rows: list[StudyItem]) -> list[StudyItem]:
        """Shuffle rows and alternate their outputs, so that an output says little of a change."""
        by_output = defaultdict(list)
        for row in self.rng.sample(rows, len(rows)):
            by_output[self.outputs[row.row]].append(row)
        return interleaved(list(by_output.values()))
