"""Made-up studies that have every kind of block and question."""

import csv
import json

from . import tiny

STATEMENTS = ["I trust it.", "I doubt it.", "It is reliable."]
EXTRAS = [
    {"name": "job", "kind": "choice", "when": "start", "question": "Your job?"}
    | {"choices": ["Cook", "=Pilot", "Other"]},
    {"name": "years", "kind": "number", "when": "start", "question": "Years in it?"}
    | {"min": 0, "max": 70},
    {"name": "confidence", "points": 10},
    {"name": "chance", "kind": "slider", "question": "The chance of rain?", "low": "None"},
    {"name": "cues", "kind": "words", "question": "Which words decided it?"},
    {"name": "mood", "when": "middle", "question": "How is it going?"}
    | {"labels": ["Badly", "So-so", "Well"]},
    {"name": "trust", "kind": "battery", "when": "end", "question": "How far do you agree?"}
    | {"statements": STATEMENTS, "reversed": [2]},
    {"name": "used", "kind": "multiple", "when": "end", "question": "What did you use?"}
    | {"choices": ["The text", "The advice", "Luck"]},
    "strategy",
]
PAGES = {
    "middle": "A **tip** for the rest.",
    "debrief": "The advice was *made up*.",
    "contact": "Write to lab@example.org.",
}
SHOWN = {
    "Words": {"show": ["words.jsonl"]},
    "Classes": {"show": ["words.jsonl"], "colour": "class"},
    "Spans": {"show": ["spans.jsonl"]},
    "Cases": {"show": ["cases.jsonl"]},
    "Text": {"show": [{"column": "why"}], "format": "markdown", "instructions": "It is *terse*."},
    "Reasons": {"show": [{"block": "reasons", "column": ["why_cold", "why_hot"]}]},
    "Sure": {"show": ["confidence"]},
    "Advice": {"show": ["output", "confidence", {"column": "why"}]},
}
"""A condition for each block that `show` can give."""


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def every_block(folder, *, flip_gold=False, flip_output=False):
    """Write the data, and give the changes for `tiny.write_study`."""
    items = tiny.items()
    rows = [
        {"text": e.texts[0], "label": e.label ^ flip_gold, "sure": 0.5 + e.row / 20}
        | {"predicted": (e.row - 1) % 2 ^ flip_output, "rival": 1}
        | {"why": f"Word **{e.row}** <b>counts</b>.", "why_cold": "Ice.", "why_hot": "Steam."}
        for e in items
    ]
    write_rows(folder / "rows.csv", rows)
    texts = [e.texts[0] for e in items]
    scores = [[3, -2, *[0] * (len(text.split()) - 2)] for text in texts]
    words = ({"text": text, "scores": own} for text, own in zip(texts, scores, strict=True))
    write_lines(folder / "words.jsonl", words)
    write_lines(folder / "spans.jsonl", ({"text": text, "spans": [[0, 2]]} for text in texts))
    cases = [{"text": "an old fire", "label": "Hot"}]
    write_lines(folder / "cases.jsonl", ({"text": text, "examples": cases} for text in texts))
    return {
        "items": {"file": "rows.csv", "confidence": "sure"},
        "conditions": SHOWN,
        "design": {"questions": ["simulatability"], "conditions": list(SHOWN)},
    }


def every_question(folder, **design):
    changes = every_block(folder)
    own = {"conditions": ["Advice"], "extras": EXTRAS, "abstain": "I cannot tell"}
    return changes | {"design": changes["design"] | own | design, "pages": PAGES}


def multiple_choice(folder, **design):
    """Six nested items. The answer is always the first option, and the last has only two."""
    rows = [
        {"q": {"passage": f"Passage {n}.", "ask": f"Which is right {n}?"}, "gold": "A"}
        | {"A": f"right {n}", "B": f"wrong {n}", "C": f"odd {n}" * (n < 6)}
        | {"pred": "AB"[n % 2], "conf": n / 8}
        for n in range(1, 7)
    ]
    write_lines(folder / "options.jsonl", rows)
    items = {"file": "options.jsonl", "text": None, "label": "gold", "output": "pred"}
    items |= {"fields": {"Passage": "q.passage", "Question": "q.ask"}, "confidence": "conf"}
    return {
        "labels": None,
        "items": items | {"options": ["A", "B", "C"]},
        "conditions": {"Advice": {"show": ["output", "confidence"]}},
        "design": {"questions": ["accuracy"], "conditions": ["Advice"], "items": 6} | design,
    }
