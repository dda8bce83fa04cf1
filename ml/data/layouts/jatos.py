"""JATOS' plain-text results: each result's JSON after the last, most often a list of trials."""

from dataclasses import replace
from typing import Any

from ..json_records import PlacedRecord, table_from_records
from ..table import ReadRequest, Table, ToolLayout

RESULT_NUMBER = "result_number"
"""The column that numbers the results. JATOS adds no ids, and one person may have several."""
_PEOPLE = ["jatosStudyResultId", "studyResultId", "workerId"]
_JSPSYCH = ["trial_type", "trial_index", "time_elapsed", "internal_node_id", "plugin_version", "rt"]


def read(request: ReadRequest, documents: list[PlacedRecord]) -> Table | None:
    only = documents[0][1] if len(documents) == 1 else None
    if isinstance(only, list) and only and isinstance(only[0], list) and _trials(only[0]):
        documents, only = [(f"result {n}", each) for n, each in enumerate(only, 1)], None
    if not any(results := [_trials(document) for _, document in documents]):
        return None
    if isinstance(only, list) and "trial_index" not in only[0]:
        return None
    records: list[PlacedRecord] = []
    for number, ((place, document), trials) in enumerate(zip(documents, results, strict=True), 1):
        if trials or document == []:
            records += [
                (f"{place}, record {position}", trial | {RESULT_NUMBER: str(number)})
                for position, trial in enumerate(trials, 1)
                if trial
            ]
        else:
            records.append((place, document))
    table = table_from_records(request, records)
    roles = {"annotator": _PEOPLE, "answer": ["response"] * ("response" in (table.header or ()))}
    layout = ToolLayout(
        "JATOS", roles, [RESULT_NUMBER, *_PEOPLE, *_JSPSYCH], has_rows_without_items=True
    )
    return replace(table, layout=layout)


def _trials(document: Any) -> list[dict[str, Any]]:
    """Return a result's trials, if it is a list of them or OSWeb's `data` with its `context`."""
    context = {}
    if isinstance(document, dict) and len(document) == 2 and "data" in document:
        document, context = document["data"], document.get("context")
    if not isinstance(document, list) or not isinstance(context, dict):
        return []
    if not all(isinstance(trial, dict) for trial in document):
        return []
    return [trial and trial | context | trial for trial in document] if context else document
