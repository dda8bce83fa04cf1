"""A study's classes: those that its file states, or else those that its data holds."""

from collections.abc import Sequence

from ..data.entries import Entry
from ..data.labels import Labels, missing_label_markers
from ..errors import InputError, quoted
from .item_reading import option_labels
from .schema import StudyFile


def stated_labels(file: StudyFile) -> Labels | None:
    if file.items.options:
        return option_labels(file.items, file.labels)
    return Labels.from_pairs(file.labels.items()) if file.labels else None


def found_labels(file: StudyFile, table: str, entries: Sequence[Entry]) -> Labels:
    """Return the classes among the rows of `table`, which is "train" or "items"."""
    entries = [entry for entry in entries if not entry.is_skipped]
    if not all(values := [entry.label or entry.output or "" for entry in entries]):
        if not (file.has_model or file.design.asks_for_labels):
            return Labels((), ())
        raise InputError(
            "with neither items.label nor items.output, [labels] must list the classes."
        )
    if markers := missing_label_markers(list(dict.fromkeys(values))):
        marker = markers[0]
        skipping = f"To leave them out, add skip_labels = [{marker!r}] to [{table}]. "
        raise InputError(
            f"the label {marker!r} usually means that a row has none. {values.count(marker):,} "
            f"row(s) have it, the first being {entries[values.index(marker)].place}. "
            f"{skipping * bool(entries[0].label)}If it is a class, list every class in [labels]."
        )
    labels = Labels.found_in(values)
    if len(labels) < 2:
        raise InputError(
            f"the data has only the label {quoted(labels.values)}. Add [labels], or if that value "
            "means no label, as in many test sets, use data that has gold labels."
        )
    first, *rest = map(labels.find, values)
    if first not in rest and len(rest) >= 5 * len(labels):
        raise InputError(
            f"the label {quoted(values[:1])} is only in {entries[0].place}. If that is a "
            "header, give the columns by name; if it is a class, add [labels]."
        )
    return labels
