"""Small model-written files that were once misread or refused, each with its right result."""

import json
from pathlib import Path

import pytest

from apps.studies.models import Card, Study
from ml.errors import InputError
from tests.support.commands import run

FOLDER = Path(__file__).parents[2] / "files"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


def outcome(command, keys):
    printed = run(*command)
    if "rows" in keys:
        return {"rows": printed}
    if "scores" in keys:
        return {"scores": [{k: s[k] for k in keys["scores"][0]} for s in printed[0]["scores"]]}
    if "classes" in keys:
        return {"classes": Study.objects.get().labels}
    card = Card.objects.get(condition="mine", item__row=1)
    words = [word for block in card.content for text in block["texts"] for word in text]
    return {"shaded_for": [word.strip(".,") for word, mark in words if mark.startswith("for")]}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_case_gives_its_right_result(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    right = case["expected"].get("any_of", [case["expected"]])
    try:
        found = outcome(case["command"], right[0])
    except InputError as error:
        wanted = right[-1].get("refusal_contains", [])
        found = {"refusal_contains": [words for words in wanted if words in str(error)] or error}
    assert found in right
