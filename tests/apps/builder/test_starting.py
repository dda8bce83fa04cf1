"""Starting a study from the gallery: with sample data, with a spreadsheet, and with a model."""

import csv
import io
import tomllib
from pathlib import Path

import pytest

from apps.builder.documents import document_text
from apps.builder.models import ProjectModel
from apps.builder.resolver import UploadResolver
from apps.builder.starting import model_document_for
from apps.corpora.models import Upload
from apps.studies.models import Draft, Study
from ml.study.adapting import adapted_document
from ml.study.documents import validate_document
from ml.study.gallery import gallery
from ml.study.loading import load_text
from ml.study.plan import make_plan
from ml.study.templates import list_templates
from tests.support.working import do_jobs, sent

NEW = "/projects/lab/studies/new/"
SHEET = "Post,Truth,Guess,Sure,Why\n" + "".join(
    f"Post number {n} is here,{n % 2},{n % 3 % 2},0.{n + 1},Because of {n}\n" for n in range(6)
)
COLUMNS = {"text": 0, "label": 1, "output": 2, "explanations": [4], "title": "Spot the spam"}
NAMES = {"name_1_0": "Fine", "name_1_1": "Spam"}


@pytest.fixture
def spreadsheet(researcher):
    """Gives the address of the page that asks for a spreadsheet's columns."""

    def spreadsheet(template="advice", content=SHEET, name="posts.csv"):
        form = {"action": "upload", "file": sent(name, content)}
        address = researcher.post(f"{NEW}{template}/", form).url
        do_jobs()
        return address

    return spreadsheet


def plan_of(draft):
    return make_plan(load_text(draft.text, Path("s"), UploadResolver(draft.project_id), []))


def test_the_gallery_has_every_template(researcher):
    assert sorted(gallery()) == [template.name for template in list_templates()]
    page = researcher.get(NEW).text
    assert all(f'href="{NEW}{name}/"' in page for name in gallery())
    assert "Follows Joshi et al. (2023)" in researcher.get(f"{NEW}advice/").text
    assert researcher.get(f"{NEW}adivce/").status_code == 404


def test_a_spreadsheet_becomes_an_advice_study_with_nothing_of_the_sample(researcher, spreadsheet):
    address = spreadsheet()
    for _ in range(2):
        edit = researcher.post(address, COLUMNS | NAMES | {"confidence": 3}).url
    assert edit == "/studies/spot-the-spam/edit/"
    assert tomllib.loads(Draft.objects.get().text) == {
        "slug": "spot-the-spam",
        "title": "Spot the spam",
        "labels": {"0": "Fine", "1": "Spam"},
        "items": {"file": "posts.csv", "text": ["Post"], "label": "Truth", "output": "Guess"}
        | {"confidence": "Sure"},
        "model": {"kind": "external"},
        "conditions": {
            "Output": {"show": ["output", "confidence"]},
            "Why": {"show": ["output", "confidence", {"column": "Why"}]},
        },
        "design": {"protocol": "advice", "conditions": ["Output", "Why"], "items": 6}
        | {"annotators": 30},
    }
    assert "Sample data" not in researcher.get(edit).text
    researcher.post("/studies/spot-the-spam/build/")
    do_jobs()
    assert (Study.objects.get().labels, Study.objects.get().items.count()) == (["Fine", "Spam"], 6)
    assert Upload.objects.get().columns["labels"] == [["0", "Fine"], ["1", "Spam"]]


def test_an_explanation_of_the_gold_label_is_not_ticked_unasked(researcher, spreadsheet):
    header = "Review text,label,output,Gold explanation,Human rationale,Model explanation\n"
    rows = "".join(f"A text {n},{n % 2},1,It is {n},It was {n},Seems so {n}\n" for n in range(6))
    form = researcher.get(spreadsheet(content=header + rows)).context["form"]
    assert (form["text"].value(), form["explanations"].value()) == (0, ["5"])


def test_a_wrong_column_is_refused_beside_its_field_and_nothing_is_kept(researcher, spreadsheet):
    address = spreadsheet()
    for change, field, said in [
        ({"explanations": []}, "explanations", "at least 1"),
        ({"explanations": [1]}, "explanations", "“Truth” is already chosen"),
        ({"output": 3}, "output", "but the labels are '0', '1'"),
        ({"confidence": 4, "explanations": [3]}, "confidence", "line 2: the confidence is"),
        ({"file": sent("w.jsonl", '{"scores": [1]}')}, "file", "w.jsonl, line 1"),
        ({"title": ""}, "title", "required"),
    ]:
        errors = researcher.post(address, COLUMNS | change).context["form"].errors
        assert list(errors) == [field]
        assert said in errors[field][0]
    assert (Draft.objects.count(), Upload.objects.get().columns) == (0, None)


@pytest.mark.parametrize("name", gallery())
def test_each_template_takes_its_sample_and_a_spreadsheet_like_it(researcher, spreadsheet, name):
    entry = gallery()[name]
    researcher.post(f"{NEW}{name}/", {"action": "sample", "title": "Sample"})
    sample = plan_of(Draft.objects.get()).study.file
    assert sample.design.conditions == entry.sample_document()["design"]["conditions"]

    files = entry.template.files(name)
    items = entry.sample_document()["items"]["file"]
    address = spreadsheet(name, files[items], items)
    header = next(csv.reader(io.StringIO(files[items].decode()), delimiter=",\t"["tsv" in items]))
    form = researcher.get(address).context["form"]
    values = {f.name: f.value() for f in form if f.value() is not None} | {"title": "Mine"}
    values |= {"text": header.index(sample.items.text_columns[0]), "second": ""}
    values |= {"tutorial": "Think."}
    values |= {
        "advice": {"output": 2},
        "timed-advice": {"second": 1},
        "annotation": {"classes": "Sad\r\nGlad"},
        "word-rating": {"file": sent("dense.jsonl", files.get("dense.jsonl", b""))},
    }.get(name, {})
    response = researcher.post(address, values)
    assert response.status_code == 302, response.context["form"].errors
    own = plan_of(draft := Draft.objects.get(slug="mine")).study.file
    assert own.design.protocol == sample.design.protocol
    assert own.design.bonus_per_correct is None
    for word in ("review", "sst", "knowledge", "roses", "shop", "terms say", "out of three"):
        assert word not in draft.text


def test_sample_data_is_marked_and_never_replaces_a_file(researcher, spreadsheet):
    spreadsheet(name="model-written-advice-items.csv")
    for title in ("One", "One", "Two"):
        edit = researcher.post(f"{NEW}advice/", {"action": "sample", "title": title}).url
    hers, sample = Upload.objects.all()
    assert (hers.file.content(), hers.is_sample) == (SHEET.encode(), False)
    assert (sample.name, sample.is_sample) == ("model-written-advice-items-2.csv", True)
    assert [sample.name in draft.text for draft in Draft.objects.all()] == [True, True]
    assert "items are model-written" in researcher.get(edit).text


def test_a_template_takes_a_model_with_its_explanations(researcher, spreadsheet):
    lines = "\n".join(f'{{"explanation": "It is {n}"}}' for n in range(6))
    form = COLUMNS | NAMES | {"explanations": [], "file": sent("said.jsonl", lines)}
    researcher.post(spreadsheet(), form)
    form = {"kind": "external", "predictions": Upload.objects.first().pk}
    researcher.post("/projects/lab/models/new/", form)
    do_jobs()
    form = {"action": "model", "model": ProjectModel.objects.get().pk, "title": "Levels"}
    assert "needs 2 or more kinds" in researcher.post(f"{NEW}compare/", form).text
    assert researcher.post(f"{NEW}proto-lm/", form).context["model"].errors
    researcher.post(f"{NEW}assistance/", form)
    plan = plan_of(Draft.objects.get(slug="levels"))
    assert list(plan.conditions) == ["ne", "said", "Output", "said-and-output"]
    assert plan.protocol.pool == 6


@pytest.mark.parametrize("kind", ["protolm", "mrd", "huggingface", "llm"])
def test_every_template_that_offers_a_kind_of_model_can_use_it(researcher, spreadsheet, kind):
    rows = "".join(f"Text number {n},{n % 2}\n" for n in range(60))
    spreadsheet(content=f"text,label\n{rows}")
    pk = Upload.objects.get().pk
    researcher.post(f"/projects/lab/data/{pk}/", {"action": "confirm", "text": 0, "label": 1})
    form = {"kind": kind, "train": pk, "items": pk, "backbone": "a/b"}
    researcher.post("/projects/lab/models/new/", form)
    model = ProjectModel.objects.get()
    for entry in (each for each in gallery().values() if kind in each.models):
        text = document_text(model_document_for(entry, model))
        plan = plan_of(Draft(project=model.project, text=text))
        assert plan.study.model.kind == kind
        assert any(each.settings.methods for each in plan.conditions.values())


def test_any_title_of_an_explanation_gives_a_condition_of_its_own():
    explanations = {title: {"column": title} for title in ("output", "説明", "理由", "NE", "lime")}
    data = {"items": {"file": "x.csv", "text": 1, "label": 2}}
    document = adapted_document(gallery()["advice"], data, explanations, {}, has_confidence=False)
    assert validate_document(document).design.conditions == [
        *("Output", "output-2", "Explanation", "Explanation-2", "Explanation-3"),
        "lime-with-output",
    ]
