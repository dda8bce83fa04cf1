"""Fitting a template's design to a researcher's own data or model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..models.external import External
from .conditions import built_in_conditions
from .drawing import draw_items
from .gallery import GalleryEntry
from .loading import LoadedStudy
from .plan import make_plan
from .protocols import PROTOCOLS

ShownExplanation = str | dict[str, Any]
"""An explanation as an entry of a condition's `show`."""

_SAMPLE_TABLES = ("labels", "items", "train", "pages", "phrases", "practice", "recruiting")
# The bonus is a promise of money, which a researcher should make herself.
_SAMPLE_KEYS = ("design.items", "design.bonus_per_correct", "edits.pair")
_BLOCKS_BY_CLASS = ("classes", "reasons")
_USUAL_ITEMS = 20
_MAX_NAME_LENGTH = 24


def adapted_document(
    entry: GalleryEntry,
    data: Mapping[str, Any],
    explanations: Mapping[str, ShownExplanation],
    inputs: Mapping[str, Any],
    *,
    has_confidence: bool,
) -> dict[str, Any]:
    """Return the template's study file with other data, and nothing that suits only its sample.

    `data` has the tables that describe the data, such as `items` and `labels`, and any `model`.
    `explanations` are keyed by their titles, and `inputs` has the values that the entry names.
    """
    document = entry.sample_document()
    for table in _SAMPLE_TABLES:
        if table not in entry.keeps:
            document.pop(table, None)
    document["items"] = dict(data["items"])
    for path in (*_SAMPLE_KEYS, *entry.drops):
        table, key = path.split(".")
        document.get(table, {}).pop(key, None)
    for path, value in entry.sets.items():
        table, key = path.split(".")
        document[table][key] = _filled(value, inputs)
    document |= {key: value for key, value in data.items() if key != "items"}

    design = document["design"]
    if pair := inputs.get("pair"):
        document["edits"]["pair"] = pair
    if "word" in entry.inputs and "word" not in document["items"]:
        design["random_word"] = True
    if "show_first" in design and not has_confidence:
        design["show_first"].remove("confidence")
    if entry.conditions:
        conditions = dict(_conditions(entry, explanations, inputs, has_confidence))
        design["conditions"] = list(conditions)
        document["conditions"] = {name: table for name, table in conditions.items() if table}
    return document


def with_sizes_for(document: dict[str, Any], rows: int) -> dict[str, Any]:
    """Return the study file with its protocol's usual numbers of items, or as many as fit."""
    if "role" in document["items"]:
        return document
    design = dict(document["design"])
    protocol = PROTOCOLS[design.get("protocol", "forward")]
    if learning := protocol.own_keys.get("learning_items"):
        design["learning_items"] = max(1, min(learning, rows // 3))
    spare = rows - design.get("learning_items", 0)
    design["items"] = max(1, min(protocol.defaults.get("items", _USUAL_ITEMS), spare))
    return document | {"design": design}


def with_sizes_fitted(document: dict[str, Any], study: LoadedStudy) -> dict[str, Any]:
    """Return the study file with as many of the usual items as its data can supply.

    `study` is the same file, loaded. If no number of items can be drawn, this raises InputError.
    """
    document = with_sizes_for(document, len({item.key for item in study.items}))
    while True:
        sizes = {k: v for k, v in document["design"].items() if k in ("items", "learning_items")}
        design = study.file.design.model_copy(update=sizes)
        try:
            _check_can_be_drawn(
                replace(study, file=study.file.model_copy(update={"design": design}))
            )
        except InputError:
            # Balancing the edits can leave fewer items than there are rows.
            if not study.edits or design.items <= 2:
                raise
            document["design"]["items"] = (design.items - 1) // 2 * 2
        else:
            return document


def condition_name_from(title: str) -> str:
    """Return a valid name for a condition, made from the title of a column or a file."""
    plain = re.sub(r"[^A-Za-z0-9_]+", "-", title).lstrip("-_0123456789")
    name = plain[:_MAX_NAME_LENGTH].rstrip("-")
    return "Explanation" if name.lower() in ("", "ne") else name


def _check_can_be_drawn(study: LoadedStudy) -> None:
    plan = make_plan(study)
    if isinstance(study.model, External) and study.edits:
        outputs = {item.row: item.output for item in study.items if item.output is not None}
        draw_items(study, plan.protocol, outputs, study.edits)


def _conditions(
    entry: GalleryEntry,
    explanations: Mapping[str, ShownExplanation],
    inputs: Mapping[str, Any],
    has_confidence: bool,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each condition's name and table. A built-in condition's table is empty."""
    named, built_in = _by_condition_name(explanations, entry), built_in_conditions()
    for pattern, table in entry.conditions.items():
        listed = list(named.items()) if "{}" in pattern else [next(iter(named.items()), ("", ""))]
        for stem, explanation in listed:
            name, made = pattern.format(stem), _filled(table, inputs)
            shown = [e for e in made.get("show", ()) if has_confidence or e != "confidence"]
            stand_ins = {"explanation": explanation}
            if isinstance(explanation, dict) and explanation.get("block") in _BLOCKS_BY_CLASS:
                stand_ins["explanation_of_output"] = explanation | {"only_output": True}
            elif "explanation_of_output" in shown:
                continue
            shown = [stand_ins.get(e, e) if isinstance(e, str) else e for e in shown]
            if name not in built_in:
                yield name, made | {"show": shown}
            elif list(built_in[name].show) == shown:
                yield name, {}
            else:
                yield f"{name}-with-output" if "output" in shown else f"{name}-own", {"show": shown}


def _by_condition_name(
    explanations: Mapping[str, ShownExplanation], entry: GalleryEntry
) -> dict[str, ShownExplanation]:
    """Key the explanations by distinct names that are valid for conditions."""
    taken, named = {"ne", "all", *map(str.lower, entry.conditions)}, {}
    for title, explanation in explanations.items():
        name = stem = condition_name_from(title)
        number = 1
        while name.lower() in taken:
            name = f"{stem}-{(number := number + 1)}"
        taken.add(name.lower())
        named[name] = explanation
    return named


def _filled(value: Any, inputs: Mapping[str, Any]) -> Any:
    """Return a copy of a value, with an input in place of each "$name"."""
    if isinstance(value, dict):
        return {key: _filled(member, inputs) for key, member in value.items()}
    if isinstance(value, list):
        return [_filled(member, inputs) for member in value]
    return inputs[value[1:]] if isinstance(value, str) and value.startswith("$") else value
