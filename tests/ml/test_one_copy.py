"""A process holds one copy of `ml`, by whichever of its two names it is imported."""

import json
import sys

import pytest

from tests.support.installation import ROOT, Installation

PLUGIN = """
from secondguess.ml.api import InputError, explain

def doubled(model, texts, target):
    if "refuse" in texts[0]:
        raise InputError("The plug-in refuses this text.")
    scores = explain(model, texts, "gb", target=target)["scores"]
    return {"scores": [2 * score for score in scores]}
"""


@pytest.fixture
def packages(tmp_path):
    """A folder for PYTHONPATH, in which this checkout is installed as `secondguess`."""
    (folder := tmp_path / "packages").mkdir()
    (folder / "secondguess").symlink_to(ROOT)
    return folder


def assert_runs(program):
    result = program.run()
    assert result.returncode == 0, result.stderr


def python(code, folder, packages):
    return Installation(folder, [sys.executable, "-c", code], PYTHONPATH=str(packages))


@pytest.mark.journey
def test_a_plugin_calls_the_public_api_on_the_commands_model(tmp_path, packages, backbone):
    (info := packages / "doubling-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: doubling\nVersion: 1.0\n")
    # It keeps a name that was free in the first release.
    (info / "entry_points.txt").write_text("[secondguess.methods]\nreasoning = doubling:doubled\n")
    (packages / "doubling.py").write_text(PLUGIN)
    # A full batch is printed before the last row is refused.
    (tmp_path / "texts.csv").write_text("text\n" + "the film was fire\n" * 64 + "refuse this\n")

    site = Installation(tmp_path, PYTHONPATH=str(packages))
    result = site.run("explain", "--model", backbone, "--method", "reasoning", "texts.csv")

    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [len(line["scores"]) for line in lines] == [4] * 64, result.stderr
    assert result.returncode == 2
    assert result.stderr.endswith("Error: The plug-in refuses this text.\n")


@pytest.mark.parametrize("names", [("ml", "secondguess.ml"), ("secondguess.ml", "ml")])
def test_both_names_give_the_same_modules_in_either_order(tmp_path, packages, names):
    code = """
import sys
from importlib.util import find_spec
sys.path.insert(0, {root!r})
import {0}.errors
import {1}.errors, {1}.data.words
from {0}.data import words
assert {0} is {1} and {0}.errors is {1}.errors and words is {1}.data.words
assert words.__name__ == words.__spec__.name == "{0}.data.words"
assert find_spec("{1}.no_such_module") is None
"""
    assert_runs(python(code.format(*names, root=str(ROOT)), tmp_path, packages))


@pytest.mark.parametrize("earlier", ["", "import ml, config"])
def test_a_program_keeps_its_own_ml_and_config(tmp_path, packages, earlier):
    for name in ("ml", "config"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").touch()
        (tmp_path / name / "errors.py").write_text("OWNER = 'the program'")
    code = f"""
{earlier}
from secondguess.ml.api import words_of
import ml.errors, config.errors
assert ml.errors.OWNER == config.errors.OWNER == "the program"
assert words_of("a fire") == ["a", "fire"]
"""
    assert_runs(python(code, tmp_path, packages))
