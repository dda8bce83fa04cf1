"""Messages that find too few rows say which rows count."""

import json

import pytest

from ml.errors import InputError
from ml.study.drawing import draw_items
from ml.study.edits import Edit
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny

COVERED = r"\[items\] has 16 usable row\(s\): those that are covered by \S*mine.jsonl\."
MINE = {"conditions": {"Mine": {"file": "mine.jsonl"}}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (MINE | {"design": {"items": 20}}, f"design.items: 20 asked for, but {COVERED} Lower it"),
        (MINE | {"practice": {"items": 13}}, f"only 12 rows are left beside .* {COVERED}"),
        (MINE | {"practice": {"items": [30]}}, f"no row 30 to practise on. Note that {COVERED}"),
        (
            MINE | {"design": {"protocol": "learn_test", "learning_items": 16}},
            f"need 20 different texts, but the usable rows have 16. .* {COVERED}",
        ),
        ({"model": {"predictions": "mine.jsonl"}, "design": {"items": 20}}, COVERED),
        (
            {"items": {"file": "train.csv", "rows": 10}, "design": {"items": 20}},
            "has 10 usable row.* those that are in the sample that items.rows = 10 draws",
        ),
        ({"design": {"items": 61}}, r"61 asked for, but \[items\] has 60 rows. Lower it"),
    ],
)
def test_a_shortage_of_rows_names_what_limits_them(tmp_path, changes, message):
    lines = [{"row": row, "output": (row - 1) % 2, "explanation": "Why"} for row in range(1, 17)]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, lines)))
    path = tiny.write_study(tmp_path, **{"items": {"file": "train.csv"}} | changes)
    with pytest.raises(InputError, match=message):
        make_plan(load_study(path))


def test_too_few_texts_that_could_be_edited_are_refused(tmp_path):
    changes = {
        "design": {"protocol": "counterfactual"},
        "edits": {"backbone": "a/b", "balance": False},
    }
    plan = make_plan(load_study(tiny.write_study(tmp_path, "a/b", **changes)))
    with pytest.raises(InputError, match="4 asked for, but only 1 of the texts could be edited"):
        draw_items(plan.study, plan.protocol, {1: 0}, [Edit(1, ("a fire",), output=1)])
