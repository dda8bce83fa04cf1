import json
import tomllib

import pandas as pd
import pytest

from tests.support import tiny


@pytest.fixture
def frame():
    """Eight items under a shuffled index. The model goes by the planted word, and errs twice."""
    items = tiny.items()
    columns = {
        "text": [item.texts[0] for item in items],
        "label": [["cold", "hot"][item.label] for item in items],
        "pred": [["cold", "hot"]["fire" in item.texts[0]] for item in items],
    }
    return pd.DataFrame(columns, index=[7, 3, 3, 90, 1, 0, 5, 2])


@pytest.fixture
def saved(tmp_path):
    """Gives what a study saves: its file's values, or the lines of one of its data files."""

    def saved(study, name=None):
        study.design(items=2)
        path = study.save(tmp_path / "saved", overwrite=True)
        if name is None:
            return tomllib.loads(path.read_text())
        return list(map(json.loads, (path.parent / name).read_text().splitlines()))

    return saved
