import pytest

from ml.errors import InputError
from ml.study.design import Design
from ml.study.edit_settings import EditSettings
from ml.study.sizes import check_size

TEN_CONDITIONS = {"conditions": [f"c{number}" for number in range(10)]}


def check(**keys):
    design = Design.model_validate({"questions": ["accuracy"], "conditions": ["ne"]} | keys)
    check_size(design.make_protocol(seed=0, edits=EditSettings()))


@pytest.mark.parametrize(
    ("keys", "key", "most", "said"),
    [
        ({}, "items", 5_000, "5,001 pages of items"),
        ({"protocol": "advice"}, "items", 2_500, "5,002 pages of items"),
        (TEN_CONDITIONS, "pool", 10_000, "100,010 different pages"),
        ({"items": 2_000}, "annotators", 2_500, "5,002,000 pages of items in all"),
        (
            TEN_CONDITIONS | {"items": 1, "questions": ["accuracy", "simulatability"]},
            "annotators",
            5_000,
            "100,020 seats",
        ),
    ],
)
def test_a_study_may_reach_each_limit_and_not_pass_it(keys, key, most, said):
    check(**keys | {key: most})
    with pytest.raises(InputError, match=f"design.{key}: .*{said}"):
        check(**keys | {key: most + 1})
