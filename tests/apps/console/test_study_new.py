"""`study new`, and every template from its files to its bundle. The annotators are scripts."""

import io
import re
import shlex
import tomllib

import pytest
from django.core.management import call_command

from apps.studies.models import Study
from ml.errors import InputError
from ml.study.loading import load_study
from ml.study.templates import list_templates
from tests.support.commands import run
from tests.support.installation import ROOT
from tests.support.scripted import read_csv

NAMES = [template.name for template in list_templates()]
OWN_EXPORTS = {
    "advice": "reliance.csv",
    "annotation": "annotations.csv",
    "compare": "preferences.csv",
    "counterfactual": "changes.csv",
    "factorial": "reliance.csv",
    "learn-then-test": "learning.csv",
    "language-model": "model_replies.csv",
    "llm-follow-ups": "model_replies.csv",
    "proto-lm": "faithfulness.csv",
    "timed-advice": "rating_changes.csv",
    "trust": "changes.csv",
    "word-rating": "ratings.csv",
}


def any_labels_model(body):
    prompt = body["messages"][-1]["content"]
    if options := re.search("Options: (.*)", prompt):
        return options[1].split(", ")[len(prompt) % 2]
    return f"1. The other one, of {len(prompt)}?"


def printed(*arguments):
    out, log = io.StringIO(), io.StringIO()
    call_command("study", *map(str, arguments), stdout=out, stderr=log)
    return out.getvalue().splitlines(), log.getvalue()


def test_the_templates_are_listed_with_a_line_each_as_in_the_manual():
    assert run("study", "new", "--json") == [{"templates": NAMES}]
    assert len(NAMES) >= 10
    lines, _ = printed("new")
    manual = (ROOT / "docs/examples.md").read_text("utf-8")
    for name, line in zip(NAMES, lines, strict=False):
        assert line.startswith(f"{name} ")
        assert line.endswith(".")
        assert len(line) <= 100
        assert f"\n| `{name}` |" in manual


@pytest.mark.parametrize("name", NAMES)
def test_a_new_study_has_all_of_its_data_and_says_that_a_model_wrote_it(tmp_path, name):
    (written,) = run("study", "new", name, tmp_path / "mine", "--json")
    assert sorted(written["files"]) == sorted(map(str, (tmp_path / "mine").iterdir()))
    source = (tmp_path / "mine/study.toml").read_text("utf-8")
    assert "../" not in source
    header = source.partition("\nslug = ")[0]
    assert "Follows" in header
    assert "model-written" in header
    assert "model-written" in (tmp_path / "mine/README.md").read_text("utf-8")
    study = load_study(tmp_path / "mine/study.toml")
    assert (study.file.slug, study.notes) == ("mine", [])


@pytest.mark.parametrize(
    ("folder", "slug"),
    [("Pilot_2", "Pilot_2"), ("my study", "my-study"), ("研究", "assistance"), (".", "here")],
)
def test_the_folder_names_the_study_and_the_next_command_finds_it(
    tmp_path, monkeypatch, folder, slug
):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    lines, _ = printed("new", "assistance", folder)
    *command, path = shlex.split(lines[-1].partition("run: ")[2])
    assert command == ["secondguess", "study", "build"]
    assert tomllib.loads((tmp_path / "here" / path).read_text("utf-8"))["slug"] == slug


@pytest.mark.parametrize("existing", ["study.toml", "README.md", "train.tsv"])
def test_nothing_is_written_if_a_file_would_be_replaced(tmp_path, existing):
    (tmp_path / existing).write_text("Mine")
    with pytest.raises(InputError, match=f"already has '{existing}', so nothing was written"):
        run("study", "new", "proto-lm", tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {existing: "Mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["advise", "mine"], r"no template 'advise'\. Did you mean 'advice'"),
        (["../demo", "mine"], r"no template '\.\./demo'"),
        (["advice"], "Name a folder .* secondguess study new advice my-study"),
        (["advice", "taken"], "taken: cannot write"),
    ],
)
def test_a_mistake_is_explained(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match=message):
        run("study", "new", *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.journey
@pytest.mark.django_db
@pytest.mark.parametrize("name", NAMES)
def test_a_template_is_built_finished_exported_and_imported(request, tmp_path, take_part, name):
    run("study", "new", name, tmp_path / "mine", "--json")
    path = tmp_path / "mine/study.toml"
    # Scripts rush and always give one answer, so they would be excluded and replaced.
    source = path.read_text("utf-8").replace(', "speeding", "one_answer"]', "]")
    model = tomllib.loads(source)["model"]
    checkpoint = model.get("backbone")
    # Offline, so a stand-in or a tiny model takes the checkpoint's place.
    if model["kind"] == "llm":
        request.getfixturevalue("operators_endpoint").reply = any_labels_model
        source = re.sub('backbone = ".*"', "endpoint = true", source)
    elif checkpoint:
        tiny_model = f"'{request.getfixturevalue('backbone')}'\nepochs = 1\nsettling_steps = 0"
        source = source.replace(f'"{checkpoint}"', tiny_model)
        source = source.replace("[explain.lime]", "[explain.lime]\nsamples = 50")
    path.write_text(source, "utf-8")
    _, log = printed("build", path, "--open")
    study = Study.objects.get()
    if not checkpoint:
        # A sample this small has little power, and nothing else is wrong with it.
        remarks = [line for line in log.splitlines() if line.startswith(("Note", "Warning"))]
        assert [line for line in remarks if "power to detect a gain" not in line] == []

    # A newcomer joins the emptiest questionnaire.
    for number in range(max(study.questionnaires.count(), 3)):
        assert "Your completion code" in take_part(study, number=number)[-1]

    run("study", "export", "mine", "--out", (out := tmp_path / "out"), "--json")
    assert all(file.stat().st_size for file in out.iterdir())
    assert read_csv(out / OWN_EXPORTS.get(name, "scores.csv"))
    # A comparison has a condition on each side.
    conditions = {row.get("left", row["condition"]) for row in read_csv(out / "responses.csv")}
    assert conditions == set(study.design.conditions)
    imported = run("study", "import", out / "bundle.zip", "--slug=theirs", "--json")
    assert imported == [{"slug": "theirs", "reproduced": True}]
