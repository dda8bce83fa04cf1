"""A study for each protocol, of a made-up model that goes by the planted word."""

import json

from . import tiny

DESIGNS = {
    "forward": {},
    "learn_test": {"protocol": "learn_test", "learning_items": 2},
    "counterfactual": {"protocol": "counterfactual"},
    "within": {"protocol": "within"},
    "pool": {"pool": 8, "annotators": 2},
}
REASONS = {"useful": "Go by the weather.", "placebo": "Hard to say."}


def output_of(text):
    return int("fire" in text)


def changes_for(folder, name, *, flip_gold=(), **design):
    """Write its data, and give the changes for `tiny.write_study`. Each row has an edit."""
    rows = []
    for e in tiny.examples(40, seed=3):
        (text,), word = e.texts, tiny.KEYWORDS[e.label]
        edit = text.replace(word, tiny.KEYWORDS[1 - e.label]) if e.row % 4 < 2 else f"{text} too"
        rows += [(text, e.row), *[(edit, e.row)] * (name == "counterfactual")]
    lines = [
        f"{text},{output_of(text) ^ (pair % 5 == 0) ^ (row in flip_gold)},{output_of(text)},{pair}"
        for row, (text, pair) in enumerate(rows, 1)
    ]
    (folder / "rows.csv").write_text("\n".join(["text,label,predicted,id", *lines]))
    for condition, reason in REASONS.items():
        line = json.dumps({"explanation": reason}) + "\n"
        (folder / f"{condition}.jsonl").write_text(line * len(rows))
    usual = {"questions": ["simulatability"], "conditions": ["ne", "useful"]}
    return {
        "items": {"file": "rows.csv"},
        "conditions": {condition: {"file": f"{condition}.jsonl"} for condition in REASONS},
        "design": usual | DESIGNS[name] | design,
        **({"edits": {"pair": "id"}} if name == "counterfactual" else {}),
    }
