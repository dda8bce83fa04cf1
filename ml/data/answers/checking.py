"""Validating cells and converting them to answers.

Anything that would be dropped or miscounted is reported with its row.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, groupby, repeat
from typing import Any

from ...conditions import ALL_CONDITIONS, PREFERENCE, RATINGS
from ...errors import MAX_REPORTED_ROWS, InputError, bad_rows_error, quoted
from ..labels import Labels, label_key
from ..responses import Response, person_level_ratings
from ..writing import unescape_formula
from .columns import PHASES, REQUIRED, TARGETS, Format
from .doubts import note_conflicts, note_singletons, note_unanimity, note_unpaired
from .numbers import parse_numbers
from .sheets import Sheet, select

_BOOLEANS = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(
    ["false", "no", "0", ""], False
)
_MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a"}
_LABELLED = ("answer", "model_output", "gold")

Problems = dict[int, str]
"""The first problem found with each answer, by the answer's index."""


def checked_responses(sheet: Sheet, form: Format, notes: list[str]) -> list[Response]:
    cells: dict[str, Any] = {}
    for name, column in sheet.fields.items():
        if name in REQUIRED or any(column):
            cells[name] = _map_cells(column, unescape_formula)
        elif name in ("question", *TARGETS, "seconds"):
            notes.append(f"{sheet.files[0]}: the {name} is blank throughout, so it is not used.")
    if {*cells.get("question", [""])} <= {PREFERENCE, RATINGS} and (
        not any(cells["answer"]) or {*cells["condition"]} == {ALL_CONDITIONS}
    ):
        raise InputError(
            f"{sheet.files[0]}: holds opinions, and only labels can be scored here. "
            "For its tables, use `study export`, or `study import` on its bundle."
        )
    if not cells.keys() & TARGETS:
        raise InputError(
            f"{sheet.files[0]}: has no model outputs or gold labels to score the answers against."
        )
    problems: Problems = {}
    excluded = _excluded(sheet, cells, problems)
    counted = [index for index, is_excluded in enumerate(excluded) if not is_excluded]
    for name in (*REQUIRED, "question", *TARGETS):
        rows = counted if name in _LABELLED else range(len(excluded))
        _record_problems(problems, cells.get(name), rows, _blank_check(name))
    for name in ("annotator", "item"):
        cells[name] = _map_cells(cells[name], _identifier)
    cells["annotator"] = _unify_people(sheet, cells["annotator"], notes)
    usual = "simulatability" if "model_output" in cells else "accuracy"
    for name in ("question", "condition"):
        cells[name] = _unify_spellings(cells.get(name) or [usual] * len(excluded))
    if "phase" in cells:
        _record_problems(problems, cells["phase"], counted, _phase_fault)
        cells["phase"] = _map_cells(cells["phase"], lambda cell: PHASES.get(label_key(cell), ""))
    abstained = _abstained(sheet, cells, problems)
    changed: Iterable[bool | None] = repeat(None)
    if "output_changed" in cells:
        _record_problems(problems, cells["output_changed"], counted, _blank_check("output_changed"))
        changed = _booleans("output_changed", cells["output_changed"], problems)
    answered = [index for index in counted if not abstained[index]] if any(abstained) else counted
    _match_labels(sheet, cells, answered, form.labels, problems, notes)
    _find_duplicates(sheet, cells, counted, problems)
    numbers = {
        name: _numbers(sheet, name, column, problems, notes)
        for name, column in [*sheet.ratings.items(), ("seconds", cells.get("seconds"))]
        if column
    }
    if problems:
        first = sorted(problems)[:MAX_REPORTED_ROWS]
        raise bad_rows_error([f"{sheet.where(at)}: {problems[at]}" for at in first], len(problems))
    note_conflicts(sheet, cells, counted, notes)
    note_singletons(sheet, cells, notes)
    note_unanimity(sheet, cells, notes)
    columns: list[Iterable[Any]] = [
        *(cells[name] for name in Response._fields[:5]),
        *(cells.get(name, repeat(None)) for name in TARGETS),
        repeat(None),
        numbers.get("seconds", repeat(None)),
        excluded,
        cells.get("exclusion", repeat("")),
        repeat(True),
        _ratings({name: numbers[name] for name in sheet.ratings}),
        cells.get("phase", repeat("")),
        repeat(_are_simulated(sheet, cells.get("simulated", []))),
        abstained,
        repeat(""),
        changed,
    ]
    responses = list(map(Response, *columns))
    note_unpaired(sheet, responses, notes)
    if sheet.ratings and (names := person_level_ratings(responses)):
        notes.append(
            f"{sheet.files[0]}: {quoted(names)} never varies within a person, so it counts once "
            "for each, and not for each of their conditions."
        )
    return responses


def _map_cells(column: list[str], change: Callable[[str], Any]) -> list[Any]:
    changed = {cell: change(cell) for cell in set(column)}
    is_same = all(cell == new for cell, new in changed.items())
    return column if is_same else list(map(changed.__getitem__, column))


def _record_problems(
    problems: Problems,
    column: Sequence[str] | None,
    rows: Iterable[int],
    fault: Callable[[str], str | None],
) -> None:
    if column and (faults := {cell: said for cell in set(column) if (said := fault(cell))}):
        for index in rows:
            if column[index] in faults:
                problems.setdefault(index, faults[column[index]])


def _blank_check(name: str) -> Callable[[str], str | None]:
    def fault(cell: str) -> str | None:
        if re.fullmatch(r"nan|n/a|#(n/a|[a-z/0]+[!?])", cell.lower()) and name not in _LABELLED:
            return f"the {name} is {quoted([cell])}, which stands for a blank."
        return None if cell else f"the {name} is blank."

    return fault


def _phase_fault(cell: str) -> str | None:
    is_known = PHASES.get(label_key(cell))
    return None if is_known else f"the phase is {quoted([cell])}, and should be before or after."


def _identifier(cell: str) -> str:
    """Normalise an id, which a spreadsheet or pandas may have saved as a decimal."""
    cell = unicodedata.normalize("NFKC", cell)
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell


def _unify_spellings(column: list[str]) -> list[str]:
    commonest = {label_key(cell): cell for cell, _ in reversed(Counter(column).most_common())}
    return _map_cells(column, lambda cell: commonest[label_key(cell)])


def _unify_people(sheet: Sheet, column: list[str], notes: list[str]) -> list[str]:
    """Take ids that differ only in case for one person, who would otherwise count twice."""
    firsts: dict[str, str] = {}
    spelt = {cell: firsts.setdefault(cell.casefold(), cell) for cell in dict.fromkeys(column)}
    if others := [cell for cell, first in spelt.items() if cell != first]:
        shown = others[:MAX_REPORTED_ROWS]
        notes.append(
            f"{sheet.where_all([column.index(cell) for cell in shown])}: the annotator(s) "
            f"{quoted(others, len(shown))} are taken for {quoted(map(spelt.get, shown))}. If they "
            "are different people, give them ids that differ in more than case."
        )
    return _map_cells(column, spelt.__getitem__)


def _booleans(name: str, column: list[str], problems: Problems) -> list[bool]:
    def fault(cell: str) -> str | None:
        is_known = label_key(cell) in _BOOLEANS
        return None if is_known else f"{name} is {quoted([cell])}, and should be true or false."

    _record_problems(problems, column, range(len(column)), fault)
    return _map_cells(column, lambda cell: _BOOLEANS.get(label_key(cell), False))


def _excluded(sheet: Sheet, cells: Mapping[str, list[str]], problems: Problems) -> list[bool]:
    if "excluded" not in cells:
        return [bool(reason) for reason in cells.get("exclusion", [""] * len(sheet.places))]
    return _booleans("excluded", cells["excluded"], problems)


def _abstained(sheet: Sheet, cells: Mapping[str, list[str]], problems: Problems) -> list[bool]:
    if "abstained" not in cells:
        return [False] * len(sheet.places)
    return _booleans("abstained", cells["abstained"], problems)


def _are_simulated(sheet: Sheet, column: list[str]) -> bool:
    marks = _map_cells(column, lambda cell: _BOOLEANS.get(label_key(cell), False))
    if len(set(marks)) > 1:
        raise InputError(
            f"{sheet.where(marks.index(True))}: is marked as simulated, and "
            f"{sheet.where(marks.index(False))} is not. Scripts' answers are never scored with "
            "people's. If that column means something else, add --set simulated=false."
        )
    return any(marks)


def _match_labels(
    sheet: Sheet,
    cells: dict[str, list[str]],
    counted: Sequence[int],
    given: Labels | None,
    problems: Problems,
    notes: list[str],
) -> None:
    labels = given or _labels_in(sheet, cells, counted, notes)
    hint = "" if given else " If it is a class too, list every class with --label."

    def name_of(cell: str) -> str:
        return cell if (index := labels.find(cell)) is None else labels.names[index]

    for field in (field for field in _LABELLED if field in cells):

        def fault(cell: str, field: str = field) -> str | None:
            if labels.find(cell) is not None:
                return None
            if field == "answer" and any(labels.find(p) is not None for p in cell.split("|")):
                return (
                    f"unknown answer {quoted([cell])}: several choices are ticked. If they are for "
                    "different questions, name one button's column with --answer, and its classes "
                    "as in --label true=yes --label false=no."
                )
            return f"unknown {field} {quoted([cell])}. The labels are {quoted(labels.names)}.{hint}"

        _record_problems(problems, cells[field], counted, fault)
        cells[field] = _map_cells(cells[field], name_of)


def _labels_in(
    sheet: Sheet, cells: Mapping[str, list[str]], counted: Sequence[int], notes: list[str]
) -> Labels:
    """Infer the labels from the outputs and gold labels, leaving out likely typos."""

    def tally(*fields: str) -> Counter[str]:
        found = Counter(chain(*(select(cells[f], counted) for f in fields if f in cells)))
        return Counter({cell: n for cell, n in found.items() if label_key(cell) not in _MISSING})

    truths, answers = tally("model_output", "gold"), tally("answer")
    chosen = set(map(label_key, set(select(cells["answer"], counted))))
    # Except in a very small file, a class that appears in only one cell is a typo.
    known = [c for c, n in truths.items() if n > 1 or label_key(c) in chosen or len(counted) < 20]
    # "None" is a class if both the model and people say it.
    outputs = set(select(cells.get("model_output") or cells["gold"], counted))
    known += [cell for cell in outputs if label_key(cell) in chosen & (_MISSING - {"", "nan"})]
    if len(labels := Labels.found_in(known)) != 1:
        return labels
    others = [(cell, n) for cell, n in answers.most_common() if labels.find(cell) is None]
    if added := [cell for rank, (cell, n) in enumerate(others) if n > 1 or not rank]:
        targets = "model's outputs" if "model_output" in cells else "gold labels"
        notes.append(
            f"{sheet.where(cells['answer'].index(added[-1]))}: the {targets} have only one "
            f"class, so the answer(s) {quoted(added)} are taken for the rest."
        )
    return Labels.found_in(known + added)


def _find_duplicates(
    sheet: Sheet, cells: Mapping[str, list[str]], counted: Sequence[int], problems: Problems
) -> None:
    who, item, question, condition = (cells[name] for name in Response._fields[:4])
    columns = [who, item, question, condition, *([cells["phase"]] if "phase" in cells else [])]
    keys = zip(*(select(column, counted) for column in columns), strict=True)
    firsts: dict[tuple[str, ...], int] = {}
    hint = " If a column tells before from after, name it with --phase." * ("phase" not in cells)
    for at, first in zip(counted, map(firsts.setdefault, keys, counted), strict=True):
        if first != at:
            earlier = sheet.where(first).removeprefix(f"{sheet.files[at]}, ")
            problems.setdefault(
                at,
                f"a duplicate of {earlier}: {quoted([who[at]])} has already answered item "
                f"{quoted([item[at]])} in condition {quoted([condition[at]])}.{hint}",
            )


def _numbers(
    sheet: Sheet, name: str, column: list[str], problems: Problems, notes: list[str]
) -> list[float | None]:
    numbers: list[float | None] = []
    # Each file may have its own decimal mark.
    for _, group in groupby(range(len(column)), sheet.files.__getitem__):
        indices = list(group)
        cells = select(column, indices)
        values, doubtful = parse_numbers(set(cells))
        values = {cell: n for cell, n in values.items() if n >= 0 or name != "seconds"}
        numbers += map(values.get, cells)
        if settled := [cell for cell in doubtful if cell in values]:
            notes.append(
                f"{sheet.where(indices[cells.index(settled[0])])}: {name} is {settled[0]!r}, which "
                f"is read as {values[settled[0]]:g}, given the decimal mark in other rows."
            )
        unsettled = {cell: _two_readings(name, cell) for cell in doubtful if cell not in values}
        _record_problems(problems, column, indices, unsettled.get)
    if name == "seconds" and max(sheet.shares) > 1:
        numbers = [n and n / share for n, share in zip(numbers, sheet.shares, strict=True)]
    blanks = []
    for index in (index for index, value in enumerate(numbers) if value is None):
        if label_key(column[index]) in _MISSING:
            blanks.append(index)
        else:
            problems.setdefault(index, f"{name} is {quoted([column[index]])}, not a usable number.")
    if blanks:
        notes.append(
            f"{sheet.where_all(blanks)}: {name} is blank. The answer counts, but not towards that."
        )
    return numbers


def _two_readings(name: str, cell: str) -> str:
    whole, decimal = cell.replace(",", ""), cell.replace(",", ".")
    return f"{name} is {cell!r}, which could be {whole} or {decimal}. Write it as one of those."


def _ratings(columns: Mapping[str, list[float | None]]) -> Iterable[Mapping[str, float]]:
    @cache
    def named(*values: float | None) -> dict[str, float]:
        return {name: v for name, v in zip(columns, values, strict=True) if v is not None}

    return map(named, *columns.values()) if columns else repeat({})
