"""Label Studio's exports: JSON with a task in each record, and the flat JSON-MIN and CSV."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from ..json_records import PlacedRecord, records_in, table_from_records
from ..table import ReadRequest, Table, ToolLayout

_TOOL = "Label Studio"
_ANSWER_ROLES = {"annotator": ["annotator"], "item": ["data.id", "id"], "seconds": ["lead_time"]}
_FLAT_SIGNATURE = {"id", "annotator", "annotation_id"}
_FLAT_METADATA = {*_FLAT_SIGNATURE, "created_at", "updated_at", "lead_time", "agreement", "history"}

Record = dict[str, Any]


def read_tasks(request: ReadRequest, documents: list[PlacedRecord]) -> Table | None:
    """Read a row for each task, or for scoring, a row for each annotation.

    Each question with choices becomes a column. A task has every choice that its annotators made,
    so it has a label only if they agree. Predictions and skipped annotations are never labels.
    """
    first = documents[0][1] if documents else None
    if not _is_task(first[0] if isinstance(first, list) and first else first):
        return None
    records: list[PlacedRecord] = []
    data, questions = dict[str, None](), dict[str, None]()
    for place, task in records_in(request.path, documents):
        if not _is_task(task):
            records.append((place, task))
            continue
        data |= dict.fromkeys(uploaded := {f"data.{k}": v for k, v in task["data"].items()})
        done = [
            annotation
            for annotation in _records(task.get("annotations", task.get("completions")))
            if not (annotation.get("was_cancelled") or annotation.get("skipped"))
        ]
        for number, group in enumerate([[a] for a in done] if request.for_scoring else [done], 1):
            choices = {f"{q}.choices" if q in task else q: v for q, v in _choices(group).items()}
            questions |= dict.fromkeys(choices)
            about = _about(group[0]) if request.for_scoring else {}
            at = f"{place}, annotation {number}" if about else place
            records.append((at, task | uploaded | choices | about))
    table = table_from_records(request, records)
    roles = {"text": [*data], "answer": [*questions], **_ANSWER_ROLES}
    roles |= {"label": [*questions]} if questions else {}
    metadata = [name for name in table.header or () if name not in {*data, *questions}]
    return replace(table, layout=ToolLayout(_TOOL, roles, metadata, prefix="data."))


def read_flat(request: ReadRequest, table: Table) -> Table | None:
    """Read a row for each annotation. A column that varies within a task is an answer."""
    if not {*(table.header or ())} >= _FLAT_SIGNATURE:
        return None
    tasks = table.column(table.index("id"))
    if not request.for_scoring and len(set(tasks)) < len(tasks):
        request.note(f"has a row for each annotation, so its {len(set(tasks)):,} tasks repeat.")
    rows = [
        row._replace(cells=[None if (c or "").startswith('{"choices":') else c for c in row.cells])
        for row in table.rows
    ]
    answers = [
        name
        for index, name in enumerate(table.header or ())
        if name not in _FLAT_METADATA
        and len(set(zip(tasks, table.column(index), strict=True))) > len(set(tasks))
    ]
    roles = _ANSWER_ROLES | ({"answer": answers, "label": answers} if answers else {})
    return replace(table, rows=rows, layout=ToolLayout(_TOOL, roles, _FLAT_METADATA))


def _is_task(record: Any) -> bool:
    if not isinstance(record, dict) or not isinstance(record.get("data"), dict):
        return False
    return isinstance(record.get("annotations", record.get("completions")), list)


def _records(value: Any) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _choices(annotations: list[Record]) -> dict[str, list[str]]:
    """Return the distinct choices or ratings, by the name of their question."""
    found = defaultdict[str, dict[str, None]](dict)
    for result in (result for each in annotations for result in _records(each.get("result"))):
        value = result.get("value")
        # A choice with a `start` is about a span, and not about the whole text.
        if isinstance(value, dict) and "start" not in value:
            chosen = value.get("choices", [value["rating"]] if "rating" in value else None)
            if isinstance(chosen, list):
                found[str(result.get("from_name", "label"))] |= dict.fromkeys(map(str, chosen))
    return {question: list(chosen) for question, chosen in found.items()}


def _about(annotation: Record) -> Record:
    person = annotation.get("completed_by")
    annotator = person.get("id") if isinstance(person, dict) else person
    return {"annotator": annotator, "lead_time": annotation.get("lead_time")}
