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
