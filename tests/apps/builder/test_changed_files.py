"""What becomes of studies and models when their files change, and the Data and Models forms."""

import json
import tomllib
from importlib import import_module

import pytest
from django.apps import apps

from apps.accounts.keys import token_create
from apps.builder.models import ProjectModel
from apps.corpora.models import Upload
from apps.studies.models import Draft, Study
from apps.studies.services import study_open
from ml.data import hub
from ml.errors import InputError
from tests.support.working import do_jobs, sent

DATA, NEW_MODEL = "/projects/lab/data/", "/projects/lab/models/new/"
ROWS = "text,label,pred\n" + "".join(f"Café number {n},{n % 2},{n // 2}\n" for n in range(4))
COLUMNS = {"action": "confirm", "text": 0, "label": 1, "name_1_0": "Cold", "name_1_1": "Hto"}


def reasons(word="Because", outputs=(0, 0, 1, 1)):
    return "\n".join(json.dumps({"output": each, "explanation": word}) for each in outputs)


def page_of(name):
    return f"{DATA}{Upload.objects.get(name=name).pk}/"


@pytest.fixture
def upload(researcher):
    def upload(name, content):
        form = {"action": "upload", "file": sent(name, content), "replace": "on"}
        if name.endswith(".jsonl"):
            researcher.post(page_of("rows.csv"), form | {"action": "companion"})
        else:
            researcher.post(DATA, form)
        do_jobs()
        return researcher.get(page_of(name))

    upload("rows.csv", ROWS)
    researcher.post(page_of("rows.csv"), COLUMNS)
    return upload


@pytest.fixture
def model(researcher, upload):
    upload("why.jsonl", reasons())
    form = {"kind": "external", "predictions": Upload.objects.last().pk}
    address = researcher.post(NEW_MODEL, form).url
    do_jobs()
    return address


@pytest.fixture
def start(researcher, model):
    def start(title):
        form = {"action": "design", "model": ProjectModel.objects.get().pk, "title": title}
        return researcher.post("/projects/lab/studies/new/", form)

    return start


@pytest.fixture
def build(researcher, start):
    def build():
        researcher.post("/studies/one/build/", {"action": "build"})
        do_jobs()
        return Study.objects.get()

    start("One")
    build()
    return build


def test_a_study_of_a_replaced_file_opens_by_no_path_until_it_is_rebuilt(researcher, upload, build):
    upload("why.jsonl", reasons("Since"))
    assert "Rebuild the study" in researcher.get("/studies/one/live/").text
    assert "Out of date" in researcher.get("/projects/lab/").text
    page = researcher.post("/studies/one/live/", {"action": "open"}, follow=True)
    assert "The file why.jsonl was replaced. Rebuild it first." in page.text
    token = token_create(Upload.objects.first().project.memberships.get().researcher, "t")
    headers = {"Authorization": f"Bearer {token}"}
    assert "out of date" in researcher.post("/api/v1/studies/one/open", headers=headers).text
    assert Study.objects.get().opened_at is None

    study_open(study := build())
    assert "Since" in str(study.items.first().cards.get(condition="why").blocks)
    upload("why.jsonl", reasons())
    study_open(Study.objects.get())
    assert "out of date" not in researcher.get("/studies/one/live/").text


def test_the_same_bytes_make_a_study_and_a_model_current_again(upload, build):
    def changes():
        made = [Draft.objects.get(), ProjectModel.objects.get()]
        return [[change.description for change in each.file_changes()] for each in made]

    upload("why.jsonl", reasons("Since"))
    assert changes() == [["The file why.jsonl was replaced."]] * 2
    upload("why.jsonl", reasons())
    assert changes() == [[], []]
    form = upload("rows.csv", ROWS + "Fifth,0,0").context["form"]
    assert changes()[0] == ["The file rows.csv was replaced.", "The file why.jsonl was deleted."]
    assert [field.value() for field in form.name_fields()] == ["Cold", "Hto"]


def test_corrected_label_names_reach_new_studies_and_rebuilt_ones(researcher, model, start, build):
    researcher.post(page_of("rows.csv"), COLUMNS | {"name_1_1": "Hot"})
    start("Two")
    assert tomllib.loads(Draft.objects.get(slug="two").text)["labels"] == {"0": "Cold", "1": "Hot"}
    assert "Hot" in researcher.get("/studies/one/edit/preview/").json()["html"]
    with pytest.raises(InputError, match=r"The label names of rows\.csv were changed"):
        study_open(Study.objects.get())
    study_open(study := build())
    assert study.labels == ["Cold", "Hot"]

    page = researcher.get(model).text
    assert ("Rebuild the model" in page, "Hto" in page) == (True, False)
    assert researcher.get(model + "report.zip").url == model
    researcher.post(model, {"action": "start"})
    do_jobs()
    assert "Hot" in researcher.get(model).text
    assert researcher.get(model + "report.zip").status_code == 200


def test_a_corrected_reading_outdates_a_model_and_its_rebuild_uses_it(researcher, upload):
    researcher.post(page_of("rows.csv"), COLUMNS | {"output": 2})
    form = {"kind": "external", "predictions": Upload.objects.get().pk}
    model = researcher.post(NEW_MODEL, form).url
    do_jobs()
    researcher.post(page_of("rows.csv"), COLUMNS | {"label": 2, "output": 1})
    assert "The columns of rows.csv were changed" in researcher.get(model).text
    researcher.post(page_of("rows.csv"), {"action": "encoding", "encoding": "cp1252"})
    form = {"action": "design", "model": ProjectModel.objects.get().pk, "title": "T"}
    assert "The encoding of rows.csv" in researcher.post("/projects/lab/studies/new/", form).text
    researcher.post(model, {"action": "start"})
    do_jobs()
    assert tomllib.loads(ProjectModel.objects.get().text)["items"]["encoding"] == "cp1252"
    assert "The model is ready" in researcher.get(model).text


def test_the_migration_notices_what_changed_before_it(researcher, upload, build):
    upload("why.jsonl", reasons("Since"))
    researcher.post(page_of("rows.csv"), COLUMNS | {"name_1_1": "Hot"})
    for kind in (Draft, ProjectModel):
        kind.objects.update(readings=[])
    import_module("apps.builder.migrations.0005_record_readings").record_readings(apps, None)
    assert [each.description for each in ProjectModel.objects.get().file_changes()] == [
        "The label names of rows.csv were changed.",
        "The file why.jsonl was replaced.",
    ]
    assert len(Draft.objects.get().file_changes()) == 1


def test_explanations_of_other_outputs_are_refused(researcher, upload):
    assert "Every line fits" in upload("a.jsonl", reasons(outputs=(0, 0, 1, 0))).text
    page = upload("b.jsonl", reasons()).text
    assert "for row 4 of the items a.jsonl has" in page
    assert "Every line fits" not in page
    assert "one study cannot use both" in upload("c.jsonl", '{"output": 1}\n' * 4).text
    researcher.post(page_of("rows.csv"), COLUMNS | {"output": 2})
    do_jobs()
    assert "for row 4 of the items rows.csv has" in researcher.get(page_of("a.jsonl")).text


def test_a_double_click_makes_one_model_and_one_study(researcher, model, start):
    form = {"kind": "external", "predictions": Upload.objects.last().pk}
    assert researcher.post(NEW_MODEL, form).url == model
    assert [start(title).url for title in ("One", "One", "One!", "One!")] == [
        f"/studies/{slug}/edit/" for slug in ("one", "one", "one-2", "one-2")
    ]
    assert [each.title for each in Draft.objects.order_by("pk")] == ["One", "One!"]
    assert not researcher.get("/projects/lab/studies/new/").context["form"]["title"].value()


def test_a_models_errors_stand_beside_their_fields_before_it_starts(researcher, upload):
    pk = Upload.objects.get().pk
    for form, field, said in [
        ({"kind": "mrd", "rows": 9}, "rows", "“Training rows”: 9 asked for"),
        ({"kind": "mrd", "rows": 1}, "train", "“Texts to train on” has no examples"),
        ({"kind": "huggingface", "backbone": "a b"}, "backbone", "“Pretrained model”: should be"),
        ({"kind": "huggingface", "backbone": "a/b", "classes": "x"}, "classes", "should list"),
        ({"kind": "llm", "prompt": "{txet}"}, "prompt", "no placeholder"),
    ]:
        errors = (
            researcher.post(NEW_MODEL, form | {"train": pk, "items": pk}).context["form"].errors
        )
        assert list(errors) == [field]
        assert said in errors[field][0]
    errors = researcher.post(page_of("rows.csv"), COLUMNS | {"output": 0}).context["form"].errors
    assert (list(errors), ProjectModel.objects.count()) == (["output"], 0)


def test_other_settings_start_from_the_models_own_and_take_a_hub_address(researcher, upload):
    pk = Upload.objects.get().pk
    form = {"kind": "mrd", "train": pk, "items": pk, "rows": 3, "epochs": 2, "seed": 7, "name": "M"}
    address = researcher.post(NEW_MODEL, form | {"backbone": "https://huggingface.co/a/b"}).url
    researcher.post(address, {"action": "cancel"})
    again = f"{NEW_MODEL}?like={ProjectModel.objects.get().pk}"
    assert f'{again}">Choose other settings' in researcher.get(address).text
    shown = researcher.get(again).context["form"]
    assert {name: shown[name].value() for name in [*form, "backbone"]} == form | {"backbone": "a/b"}


def test_a_data_sets_address_is_accepted(researcher):
    for address in ("a/b?row=3", "a/c/viewer/en/test?p=2"):
        form = {"action": "hub", "repository": f"https://huggingface.co/datasets/{address}"}
        researcher.post(DATA, form | {"split": "train"})
    assert [each.origin for each in Upload.objects.all()] == ["hub:a/b:train", "hub:a/c:en:test"]


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("hf.co/gpt2/tree/main", "gpt2"),
        ("https://huggingface.co/a/b/blob/v1.0/config.json", "a/b@v1.0"),
        ("https://huggingface.co/a/b/tree/refs%2Fpr%2F1", "a/b@refs/pr/1"),
        ("https://huggingface.co/a/b/?text=hi", "a/b"),
        ("https://huggingface.co/datasets/a/b", None),
        ("a/b", None),
    ],
)
def test_a_models_address_gives_its_name_and_revision(address, name):
    assert hub.model_at(address) == name
