import re
import subprocess
import sys
from itertools import count, islice

import pytest

from ml.api import InputError, explain, explain_all, load_model
from tests.support.commands import run
from tests.support.installation import ROOT


@pytest.fixture(scope="module")
def model(backbone):
    return load_model(backbone)


@pytest.mark.journey
def test_the_manuals_example_runs_without_django(tmp_path, backbone):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    code = re.sub(r'load_model\(".*?"\)', f"load_model({backbone!r})", code)
    code += "import sys; assert 'django' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    assert b"comprehensiveness" in result.stdout


def test_the_command_prints_what_the_function_returns(tmp_path, backbone, model):
    (path := tmp_path / "texts.csv").write_text("text\nthe film was fire\n")
    options = ["--method", "lime", "--set", "seed=2", "--faithfulness"]
    assert run("explain", "--model", backbone, *options, path) == [
        explain(model, "the film was fire", "lime", seed=2, faithfulness=True)
    ]


def test_an_endless_stream_is_taken_a_few_texts_at_a_time(model):
    numbers = count()
    results = explain_all(model, (f"fire {number}" for number in numbers), "gb")
    assert [result["words"][1] for result in islice(results, 70)] == list(map(str, range(70)))
    assert next(numbers) <= 2 * 70


def test_the_other_class_has_the_opposite_scores(model):
    cold, hot = (explain(model, "the fire", "ig", target=target)["scores"] for target in (0, 1))
    assert cold == pytest.approx([-score for score in hot], abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: explain(m, "fire", "lim"), "Did you mean 'lime'"),
        (lambda m: explain(m, "fire", "lime", sample=3), "Did you mean 'samples'"),
        (lambda m: explain(m, "fire", "ig", target=2), "a class from 0 to 1"),
        (lambda m: explain(m, ["a", "b", "c"], "ig"), "a string or a pair"),
        (lambda m: explain("a/name", "fire", "ig"), "what load_model returns"),
        (lambda m: explain_all(m, "fire", "ig"), "a list of texts"),
        (lambda m: list(explain_all(m, ["fire", float("nan")], "ig")), "at index 1 should be"),
    ],
)
def test_misuse_is_named(model, call, message):
    with pytest.raises(InputError, match=message):
        call(model)
