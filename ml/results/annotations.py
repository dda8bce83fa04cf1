"""Each item's majority label and rationale, in a form that a study file reads back."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from ..conditions import RATINGS
from .record import ItemRecord, Record, Setup
from .sheets import Rows

Flags = Sequence[int]
"""A 1 or a 0 for each word."""


def has_annotations(setup: Setup) -> bool:
    """Return whether people label or mark the items for what they are, and not for a model."""
    design = setup.file.design
    has_rationales = bool(rationale_names(setup))
    if "accuracy" in design.asked:
        return has_rationales or not (setup.file.has_model or setup.protocol.effect == "change")
    return has_rationales and RATINGS in design.asked


def annotation_rows(record: Record, *, tied: bool = False) -> Rows:
    """Return a row for each item with one commonest label, or with `tied` for each of the others.

    A rationale has the words marked by more than half of the people who chose that label.
    """
    setup, names = record.setup, rationale_names(record.setup)
    marks: dict[tuple[object, ...], dict[str, Any]] = {
        (page.annotator, page.item, page.condition, page.phase): page.answers
        for page in record.extra_answers
    }
    by_item = defaultdict[int | str, list[tuple[str, dict[str, Any]]]](list)
    # An answer that follows advice is not the person's own.
    left_out, abstentions = (
        "after" if setup.protocol.measures_reliance else "before",
        Counter[int | str](),
    )
    for r in record.responses:
        if r.excluded or r.phase == left_out or r.question == "simulatability":
            continue
        if r.abstained:
            abstentions[r.item] += 1
        else:
            marked = marks.get((r.annotator, r.item, r.condition, r.phase), {})
            by_item[r.item].append((r.answer, marked))
    rows, labels = [], setup.label_names if setup.file.design.asks_for_labels else []
    for item in (item for item in setup.scored_items if item.row in by_item):
        votes = Counter(label for label, _ in by_item[item.row])
        (label, most), *rest = votes.most_common()
        if tied != bool(rest and rest[0][1] == most):
            continue
        agreeing = [marked for own, marked in by_item[item.row] if own == label and not tied]
        rationales = [_rationale([m[name] for m in agreeing if name in m]) for name in names]
        rows.append(
            [
                *(item.row, *item.texts, *item.options, None if tied else label or item.gold),
                *(cell for rationale in rationales for cell in rationale),
                *(votes.total(), most / votes.total() if label else None),
                *(votes[name] for name in labels),
                *[abstentions[item.row]] * bool(setup.file.design.abstain),
                item.gold,
            ]
        )
    titles = [f"rationale_{name}" if at else "rationale" for at, name in enumerate(names)]
    columns = [
        *("item", *_item_columns(setup, setup.scored_items[0]), "label"),
        *(column for title in titles for column in (title, f"{title}_agreement")),
        *("annotators", "agreement"),
        *(f"votes_{name}" for name in labels),
        *["abstentions"] * bool(setup.file.design.abstain),
        "gold",
    ]
    return columns, rows


def json_lines(sheet: Rows) -> bytes:
    """Return a sheet as JSON Lines, which keeps texts that a CSV must guard from a spreadsheet."""
    columns, rows = sheet
    lines = (json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) for row in rows)
    return "".join(f"{line}\n" for line in lines).encode()


def rationale_names(setup: Setup) -> list[str]:
    return [extra.name for extra in setup.shared_extras("item") if extra.is_rationale]


def _item_columns(setup: Setup, item: ItemRecord) -> list[str]:
    fields = [f"field_{heading}" for heading in setup.file.items.headings]
    options = [f"option_{name}" for name in setup.label_names if item.options]
    return (fields or ["text", "second_text"][: len(item.texts)]) + options


def _rationale(answers: Sequence[Flags]) -> tuple[str | None, float | None]:
    """Return the majority's flags, and the mean F1 between two people's marked words."""
    flags = (int(2 * sum(word) > len(answers)) for word in zip(*answers, strict=False))
    overlaps = [_f1(a, b) for a, b in combinations(answers, 2)]
    return " ".join(map(str, flags)) or None, fmean(overlaps) if overlaps else None


def _f1(a: Flags, b: Flags) -> float:
    both = sum(x and y for x, y in zip(a, b, strict=False))
    return 2 * both / marked if (marked := sum(a) + sum(b)) else 1.0
