import pytest

from apps.accounts.models import Researcher
from apps.accounts.services import demo_researcher_ensure
from ml.errors import InputError
from tests.support import tiny
from tests.support.commands import run


def test_data_read_prints_each_row_with_one_spelling_of_its_label(tmp_path):
    (path := tmp_path / "x.csv").write_text("a,b,y\nIs it,It is,1.0\nWas it,Never,1\n")
    assert run("data", "read", path, "--text", "b", "--text", 1) == [
        {"texts": ["It is", "Is it"], "label": "1"},
        {"texts": ["Never", "Was it"], "label": "1"},
    ]


def test_commands_find_a_hub_data_set_in_the_library(tmp_path, settings, backbone):
    settings.LIBRARY, name = tmp_path / "library", "hub:lab/reviews:test"
    study = tiny.write_study(tmp_path, backbone, items={"file": name})
    (copy := settings.LIBRARY / "lab/reviews").mkdir(parents=True)
    (tmp_path / "items.csv").rename(copy / "test.csv")
    texts = [item.texts[0] for item in tiny.items()]

    assert [row["texts"][0] for row in run("data", "read", name)] == texts
    explained = run("explain", name, "--model", backbone, "--method", "gb")
    assert [" ".join(row["words"]) for row in explained] == texts
    (figures,) = run("model", "train", study, "--out", tmp_path / "model", "--json")
    assert figures["accuracy"] == 0.75
    on_disk = tiny.write_study(tmp_path / "on-disk", backbone)
    assert run("power", study, "--json") == run("power", on_disk, "--json")


def test_answers_are_scored_from_a_hub_data_set_in_the_library(tmp_path, settings):
    settings.LIBRARY = tmp_path
    (copy := tmp_path / "lab/answers/test.csv").parent.mkdir(parents=True)
    rows = [f"p{who},i{item},ne,{who % 2},{item % 2}\n" for who in range(3) for item in range(3)]
    copy.write_text("annotator,item,condition,answer,model_output\n" + "".join(rows))
    from_library, from_disk = run("score", "hub:lab/answers:test", copy, "--json")
    assert from_library == from_disk | {"file": "hub:lab/answers:test"}


def test_a_model_is_trained_and_explained_without_a_database(tmp_path, backbone):
    study, out = tiny.write_study(tmp_path, backbone), tmp_path / "model"
    (figures,) = run("model", "train", study, "--out", out, "--json")
    assert figures["accuracy"] == figures["baseline_accuracy"] == 0.75
    assert figures["vote_agreement"] == 1
    assert 0 < figures["unique_prototypes"] <= 1

    settings = ["--set", "samples=50", "--set", "precision=fp32", "--set", "seed=4"]
    results = run("explain", tmp_path / "items.csv", "--model", out, "--method", "lime", *settings)
    assert [" ".join(r["words"]) for r in results] == [item.texts[0] for item in tiny.items()]
    assert [r["target"] for r in results] == [0, 1] * 4
    assert results[0]["settings"].items() >= {"samples": 50, "precision": "fp32", "seed": 4}.items()


def test_training_does_not_save_over_another_model(tmp_path, backbone):
    with pytest.raises(InputError, match="holds another model"):
        run("model", "train", tiny.write_study(tmp_path, backbone), "--out", backbone)


@pytest.mark.django_db
def test_a_study_is_built_closed_and_opened_later(tmp_path, client):
    (built,) = run("study", "build", tiny.write_study(tmp_path), "--json")
    assert "not open yet" in client.get(built["join_path"]).text
    assert run("study", "open", "tiny", "--json") == [built]
    assert "I agree" in client.get(built["join_path"]).text
    with pytest.raises(InputError, match=r"no study 'tin'\. Did you mean 'tiny'"):
        run("study", "export", "tin", "--out", tmp_path)


@pytest.mark.django_db
def test_the_demo_password_works_each_time_and_never_replaces_a_chosen_one(client):
    def signs_in(password):
        form = {"username": "demo", "password": password}
        return client.post("/accounts/login/", form).status_code == 302

    password = demo_researcher_ensure()
    assert demo_researcher_ensure() == password
    assert signs_in(password)

    researcher = Researcher.objects.get()
    researcher.set_password("chosen")
    researcher.save()
    assert demo_researcher_ensure() is None
    assert signs_in("chosen")
