"""Studies of advice, comparison, ratings and annotation, on made-up items and outputs."""

import csv
import html
import re

from . import tiny
from .every_kind import write_lines

HELPFUL = {"name": "useful", "question": "How useful is this?", "points": 7}
POINTING = {"name": "importance", "question": "How important is “{word}”?", "points": 7}
WORDS = {"name": "why", "kind": "words", "question": "Which words show that?"}
NO_MODEL = {"model": {"kind": "none"}}

CONDITIONS = {
    "Output": {"show": ["output", "confidence"]},
    "Reason": {"show": ["output", {"column": "reason"}]},
    "Brief": {"show": ["output", {"column": "brief"}]},
    "Shaded": {"show": ["scores.jsonl", "output"]},
}
WITHOUT_OUTPUTS = {
    "Reason": {"show": [{"column": "reason"}]},
    "Brief": {"show": [{"column": "brief"}]},
    "Shaded": {"file": "scores.jsonl"},
}
DESIGNS = {
    "advice": {"protocol": "advice", "conditions": ["ne", "Reason"]},
    "advice within": {"protocol": "advice", "within": True, "conditions": ["Output", "Reason"]},
    "compare": {"protocol": "compare", "conditions": ["Reason", "Brief"]},
    "ratings": {"questions": [], "conditions": ["Reason", "Brief"], "extras": [HELPFUL]},
    "pointing": {
        "questions": [],
        "conditions": ["Shaded"],
        "extras": [POINTING],
        "random_word": True,
    },
    "annotation": {"conditions": ["ne"], "extras": [WORDS]},
    "stakes": {
        **{"questions": ["accuracy"], "conditions": ["ne", "Output"], "feedback": "each"},
        **{"time_limit": 30, "bonus_per_correct": 0.05},
    },
}
_WITHOUT_A_MODEL = ("ratings", "pointing", "annotation")


def rows(*, flip_gold=False, secret=False):
    """Eight items. The model is wrong on every other one. `secret` changes all that it said."""
    return [
        {
            "text": f"text{row} about {tiny.KEYWORDS[row % 4 // 2]} today",
            "label": row % 4 // 2 ^ flip_gold,
            "predicted": row % 4 // 2 ^ row % 2 ^ secret,
            "sure": 0.9 if secret else 0.6,
            "reason": f"A {'secret and much ' * secret}longer account of number {row}.",
            "brief": f"In {'secret ' * secret}short, {row}.",
        }
        for row in range(1, 9)
    ]


def write_items(folder, items):
    with (folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, items[0])
        writer.writeheader()
        writer.writerows(items)


def changes_for(folder, name, *, flip_gold=False, secret=False, **design):
    """Write the data, and give the changes for `tiny.write_study`."""
    write_items(folder, rows(flip_gold=flip_gold, secret=secret))
    write_lines(folder / "scores.jsonl", [{"scores": [0, -0.5 * secret, 1, 0.4]}] * 8)
    design = {"items": 4, "annotators": 2} | DESIGNS[name] | design
    if name not in _WITHOUT_A_MODEL:
        items = {"file": "rows.csv", "confidence": "sure"}
        return {"items": items, "conditions": CONDITIONS, "design": design}
    return NO_MODEL | {
        "items": {"file": "rows.csv", "output": None, "label": None},
        "conditions": WITHOUT_OUTPUTS,
        "design": design,
        **({} if name == "annotation" else {"labels": None}),
    }


def shown_row(page):
    """The item on a page, as `rows` has it, or None."""
    found = re.search(r"text(\d)", page.partition('<details class="reminder"')[0])
    return found and rows()[int(found[1]) - 1]


def headings(pages):
    return [html.unescape(re.search(r"<h1.*?>(.*?)</h1>", page)[1]) for page in pages]
