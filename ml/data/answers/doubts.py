"""Notes on answers that can be scored, but that suggest a mistake in the file."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ...errors import MAX_REPORTED_ROWS, quoted
from ..responses import Response
from .sheets import Sheet, select


def note_conflicts(
    sheet: Sheet, cells: Mapping[str, list[str]], counted: Sequence[int], notes: list[str]
) -> None:
    keys = [select(cells[name], counted) for name in ("item", "condition")]
    for name in (name for name in ("model_output", "gold") if name in cells):
        labels, firsts = select(cells[name], counted), dict[tuple[str, ...], str]()
        earliest = list(map(firsts.setdefault, zip(*keys, strict=True), labels))
        if earliest != labels:
            odd = [at for at, a, b in zip(counted, earliest, labels, strict=True) if a != b]
            notes.append(
                f"{sheet.where_all(odd)}: the {name} differs from an earlier row's for the same "
                "item. If those are different items, give them different ids."
            )


def note_unanimity(sheet: Sheet, cells: Mapping[str, list[str]], notes: list[str]) -> None:
    """Warn if the answers look like a property of the items, such as a data set's own `answer`."""
    firsts: dict[str, str] = {}
    pairs = zip(cells["item"], cells["answer"], strict=True)
    is_unanimous = all(firsts.setdefault(item, answer) == answer for item, answer in pairs)
    if is_unanimous and len(cells["item"]) >= 2 * len(firsts):
        notes.append(
            f"{sheet.files[0]}: everyone gave the same answer to each item. If that column is the "
            "item's own answer, name the people's with --answer COL."
        )


def note_unpaired(sheet: Sheet, responses: Sequence[Response], notes: list[str]) -> None:
    before = {r[:4]: at for at, r in enumerate(responses) if r.phase == "before" and not r.excluded}
    after = {r[:4] for r in responses if r.phase == "after"} if before else set()
    if unpaired := [at for key, at in before.items() if key not in after]:
        notes.append(
            f"{sheet.where_all(unpaired)}: no 'after' answer has the same annotator, item and "
            "condition, so this 'before' answer is not used."
        )


def note_singletons(sheet: Sheet, cells: Mapping[str, list[str]], notes: list[str]) -> None:
    for name in ("question", "condition"):
        counts = Counter(cells[name])
        lone = [cell for cell, count in counts.items() if count == 1][:MAX_REPORTED_ROWS]
        if lone and max(counts.values()) >= 10:
            where = sheet.where_all([cells[name].index(cell) for cell in lone])
            notes.append(f"{where}: no other answer has the {name} {quoted(lone)}. Is it a slip?")
