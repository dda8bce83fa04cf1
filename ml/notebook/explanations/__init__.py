"""Converting other libraries' explanations to our lines. None of those libraries is imported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ...data.files import NamedFile
from ...errors import InputError, map_rows
from ...explain.given import read_explanation_file
from ...study.conditions import ConditionSettings
from ...study.items import StudyItem
from ..frames import json_lines, library_of, plain
from ..items import FrameItems
from .attribution import Attribution
from .captum import from_record, from_tokens, is_token_list, split_pair
from .classes import ClassChooser
from .lime import from_lime
from .shap import ShapReader, shap_rows


class ConvertedFile(NamedTuple):
    content: bytes
    has_outputs: bool


def explanation_file(
    name: str,
    explanations: Any,
    items: FrameItems,
    settings: ConditionSettings,
    notes: list[str],
    *,
    tokens: Any,
    classes: Any,
    target: Any,
) -> ConvertedFile:
    """Return a file of lines, which has been checked against the items as a build checks it."""
    outputs = items.outputs(settings.output)
    given = _listed(explanations, items, "explanations", is_by_class=tokens is not None)
    has_arguments = not (tokens is None and classes is None and target is None)
    if not has_arguments and given and all(isinstance(e, Mapping) and "row" in e for e in given):
        lines = plain(given, math.nan)
    else:
        _check_count(given, items, "explanations")
        if tokens is not None:
            _check_count(listed := _listed(tokens, items, "tokens"), items, "tokens")
            given = [e if e is None else (t, e) for t, e in zip(listed, given, strict=True)]
        if not (target is None or isinstance(plain(target), str | int | float)):
            _check_count(target := _listed(target, items, "target"), items, "target")
        chooser = ClassChooser(items, outputs, classes, target)
        lines = _lines(given, items, chooser, notes)
    content = json_lines(lines)
    found = read_explanation_file(
        NamedFile(name, lambda: content),
        items.rows,
        items.labels,
        notes,
        skipped_rows=items.skipped_rows,
        shows_confidence=settings.shows_confidence,
    )
    found.check_outputs(outputs, items.labels, "the model's output is")
    return ConvertedFile(content, bool(found.outputs))


def _listed(given: Any, items: FrameItems, what: str, *, is_by_class: bool = False) -> list[Any]:
    """Return a value for each row. With `is_by_class`, a mapping has a batch for each class."""
    if "shap" in library_of(given):
        return shap_rows(given)
    index = items.frame.index
    if isinstance(given, pd.Series) and index is not None and not given.index.equals(index):
        raise InputError(
            f"{what}: its index differs from that of the items. Reindex it, or if it is in the "
            "items' order already, pass it as a list."
        )
    if isinstance(given, Mapping) and is_by_class:
        batches = [_listed(batch, items, what) for batch in given.values()]
        for batch in batches:
            _check_count(batch, items, what)
        return [dict(zip(given, row, strict=True)) for row in zip(*batches, strict=True)]
    if isinstance(given, str | Mapping | pd.DataFrame) or not hasattr(given, "__iter__"):
        raise InputError(
            f"{what}: should be a list with one for each row, not {type(given).__name__}."
        )
    return list(given)


def _check_count(given: Sequence[Any], items: FrameItems, what: str) -> None:
    if len(given) != len(items.frame):
        raise InputError(
            f"{what}: there are {len(given):,}, but the items have {len(items.frame):,} rows. Give "
            "one for each row, in the same order. Use None for a row that is not explained."
        )


def _lines(
    given: Sequence[Any], items: FrameItems, chooser: ClassChooser, notes: list[str]
) -> list[dict[str, Any]]:
    shap = ShapReader(items)

    def convert(item: StudyItem) -> tuple[int, Attribution | dict[str, Any]]:
        try:
            return item.row, _converted(given[item.row - 1], item, chooser, shap)
        except InputError as error:
            raise InputError(f"explanations, {items.place(item.row)}: {error}") from None

    rows = [item for item in items.rows if given[item.row - 1] is not None]
    # A mistake that affects every row is reported once.
    converted = dict(map_rows(convert, rows[:1]) + map_rows(convert, rows[1:]))
    scored = {row: each for row, each in converted.items() if isinstance(each, Attribution)}
    if not converted:
        raise InputError("explanations: every one is None.")
    if not scored and chooser.has_arguments:
        raise InputError("classes and target are not for dicts or strings. Leave them out.")
    lines: dict[int, Any] = converted | chooser.lines(scored, notes)
    notes += shap.notes
    return [{"row": row} | line for row, line in lines.items()]


def _converted(
    given: Any, item: StudyItem, chooser: ClassChooser, shap: ShapReader
) -> Attribution | dict[str, Any]:
    libraries = library_of(given)
    if given is pd.NA or (isinstance(given, float) and math.isnan(given)):
        raise InputError("it is missing. To leave this row out of the study, give None for it.")
    if isinstance(given, str):
        return {"texts": item.texts, "explanation": given}
    if shap.reads(given):
        return shap.attribution(given, item)
    if "lime" in libraries:
        return from_lime(given)
    if "captum" in libraries and hasattr(given, "word_attributions"):
        return from_record(given)
    if isinstance(given, Mapping):
        # NaN is kept, and then refused. As null, it would mean a word that was not read.
        line = plain(given, math.nan)
        if "row" in line:
            raise InputError(
                'give "row" in every dict or in none, and not beside target or classes.'
            )
        words, scores = line.get("words", line.get("tokens")), line.get("scores")
        first = scores[0] if isinstance(scores, list) and scores else scores
        is_nested = isinstance(first, dict | list)
        if is_token_list(words) and (is_nested or (scores and chooser.has_arguments)):
            if line.get("signed") is False or line.get("shape") == "spans":
                raise InputError(
                    "unsigned scores and spans have no class to choose or sign to change. Give "
                    "one score for each word, and leave classes and target out."
                )
            scored = from_tokens(words, given["scores"], chooser.class_count, chooser.has_target)
            others = {key: line[key] for key in line if key not in ("words", "tokens", "scores")}
            return replace(scored, other_keys=others)
        return line
    if isinstance(given, tuple | list) and len(given) == 2 and (pair := split_pair(given)):
        return from_tokens(*pair, chooser.class_count, chooser.has_target)
    raise InputError(
        f"a {type(given).__name__} is not an explanation that can be read. An array of scores "
        "needs its tokens as strings: pass tokens=, with a list for each row, such as those from "
        "the tokenizer's convert_ids_to_tokens."
    )
