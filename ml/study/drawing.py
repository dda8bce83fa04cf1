"""Drawing the items that a study shows from all the rows of `[items]`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..errors import InputError, errors_about
from ..models.llm import LLM
from .edits import Edit, by_original
from .items import StudyItem
from .loading import LoadedStudy
from .protocols.base import Candidates, DrawnItems, Protocol
from .sampling import random_sample
from .usable_rows import usable_rows


def draw_items(
    study: LoadedStudy,
    protocol: Protocol,
    outputs: Mapping[int, int] | None = None,
    edits: Sequence[Edit] | None = None,
) -> DrawnItems:
    """Draw the items that the study shows.

    `outputs` are the model's, by row. Without them, a balanced sample is drawn at random.
    """
    for supplied in study.supplied.values():
        for file in supplied.files if not supplied.outputs else ():
            file.check_outputs(outputs or {}, study.labels, "the model says")
    rows, grouped = study.items, None if edits is None else by_original(edits)
    if outputs is not None and isinstance(study.model, LLM):
        rows = [row for row in rows if row.row in outputs]
        with errors_about(study.path):
            _check_enough_answers(study, protocol, rows)
    if grouped is not None:
        rows = [row for row in rows if row.row in grouped]
    learning = [row for row in rows if row.role == "learn"]
    others = [row for row in rows if row.role != "learn"]
    candidates = Candidates(others, study.labels, outputs, grouped, learning)
    with errors_about(study.path), _errors_with_usable_rows(study):
        if isinstance(asked := study.file.practice.items, int):
            drawn = _draw_with_random_practice(protocol, candidates, asked)
        else:
            drawn = _draw_with_named_practice(protocol, candidates, asked)
    return replace(drawn, edits=drawn.edits | _practice_edits(drawn.practice, candidates))


def _check_enough_answers(study: LoadedStudy, protocol: Protocol, rows: list[StudyItem]) -> None:
    if len(rows) == len(study.items):
        return
    said = f"the model answered only {len(rows):,} of the {len(study.items):,} rows"
    if study.file.items.has_roles:
        raise InputError(f"items with roles are used as given, but {said}. Take the rest out.")
    if len(rows) < (needed := protocol.rows_needed + study.file.practice_count):
        raise InputError(f"{protocol.pool_key}: {needed} rows are needed, but {said}. Lower it.")


@contextmanager
def _errors_with_usable_rows(study: LoadedStudy) -> Iterator[None]:
    """Add to any InputError raised in the block which rows there were to draw from."""
    try:
        yield
    except InputError as error:
        if (usable := usable_rows(study)) is None:
            raise
        raise InputError(f"{error} Note that {usable}.") from None


def _unlike(rows: Sequence[StudyItem], taken: Sequence[StudyItem]) -> list[StudyItem]:
    keys = {item.key for item in taken}
    return [row for row in rows if row.key not in keys] if keys else list(rows)


def _draw_with_random_practice(
    protocol: Protocol, candidates: Candidates, count: int
) -> DrawnItems:
    drawn = protocol.draw(candidates)
    if not count:
        return drawn
    if count > len(spare := _unlike(candidates.rows, drawn.shown)):
        raise InputError(
            f"practice.items: {count} asked for, but only {len(spare)} rows are left beside the "
            "study's own."
        )
    return replace(drawn, practice=random_sample(spare, count, protocol.seed))


def _draw_with_named_practice(
    protocol: Protocol, candidates: Candidates, rows: list[int]
) -> DrawnItems:
    by_row = {item.row: item for item in candidates.rows}
    if missing := [row for row in rows if row not in by_row]:
        edited = " with an edit" * protocol.shows_edits
        raise InputError(f"practice.items: [items] has no row {missing[0]}{edited} to practise on.")
    practice = [by_row[row] for row in rows]
    if protocol.pool > len(spare := _unlike(candidates.rows, practice)):
        raise InputError(
            f"{protocol.pool_key}: {protocol.pool} asked for, but only {len(spare)} rows are "
            "left beside practice.items."
        )
    return replace(protocol.draw(replace(candidates, rows=spare)), practice=practice)


def _practice_edits(practice: Sequence[StudyItem], candidates: Candidates) -> dict[int, Edit]:
    """Choose each practice item's edit. Where there is a choice, every other changes the output."""
    if candidates.edits is None or candidates.outputs is None:
        return {}
    chosen = {}
    for number, item in enumerate(practice):
        edits, output = candidates.edits[item.row], candidates.outputs[item.row]
        wanted = [edit for edit in edits if (edit.output == output) == number % 2]
        chosen[item.row] = (wanted or edits)[0]
    return chosen
