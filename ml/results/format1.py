"""Reading the record of a bundle in format 1."""

from typing import Any

from ..pages.format1 import blocks_of_card, paragraphs
from ..pages.phrases import PHRASES

Json = dict[str, Any]


def upgraded_record(record: Json) -> Json:
    """Convert a record's JSON values from format 1 to format 2."""
    setup = record["setup"]
    say = PHRASES | setup["document"].get("phrases", {})
    for card in (card for item in setup["items"] for card in item["cards"].values()):
        card["blocks"] = blocks_of_card(card.pop("content"), say)
    for each in setup["questionnaires"]:
        heading = {"kind": "heading", "text": each.pop("heading")}
        task = paragraphs(each.pop("task"), "markdown")
        each["instructions"] = [heading, *task, *paragraphs(each.pop("reading"))]
    for person in record.get("people", ()):
        if person[3] == "withdrawn":
            person[5] = None
    return record | {"setup": setup | {"page_format": 1}, "extra_answers": _extra_answers(record)}


def _extra_answers(record: Json) -> list[list[Any]]:
    """Return the extra answers of a record in format 1.

    That format had only scales, and repeated a closing one on each of its person's answers.
    """
    extras = record["setup"]["document"].get("design", {}).get("extras", [])
    closing = {extra["name"] for extra in extras if extra["when"] == "end"}
    groups = {person[0]: person[2] for person in record.get("people", ())}
    pages, last_pages = [], {}
    for row in record.get("responses", ()):
        (annotator, item, question, condition), excluded = row[:4], row[9]
        points, phase = {name: int(point) for name, point in row[12].items()}, row[13]
        if own := {name: point for name, point in points.items() if name not in closing}:
            pages.append([annotator, question, condition, item, phase, excluded, own])
        if own := {name: point for name, point in points.items() if name in closing}:
            group = groups.get(annotator, condition)
            last_pages[annotator] = [annotator, question, group, None, "", excluded, own]
    return [*pages, *last_pages.values()]
