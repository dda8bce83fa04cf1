"""The study form, and the saving of drafts as they are edited."""

import re
import tomllib
from html import unescape

import pytest
from django.http import QueryDict
from django.template.loader import render_to_string
from django.test import Client

from apps.accounts.models import Role
from apps.accounts.projects import project_get
from apps.builder.documents import document_text
from apps.builder.drafts import draft_build, draft_create, draft_save
from apps.builder.editor.form import StudyForm
from apps.builder.editor.offers import FormOffers
from apps.builder.editor.wording import in_form_words, located
from apps.builder.resolver import UploadResolver
from apps.jobs.models import Job
from apps.studies.models import Draft, Study
from apps.studies.services import study_open
from ml.errors import InputError
from ml.explain.registry import built_in_methods
from ml.models.registry import KINDS
from ml.pages.questions import QUESTION_KINDS
from ml.study.conditions import ConditionSettings, ShowEntry
from ml.study.design import GradedChoice
from ml.study.documents import validate_document
from ml.study.edit_settings import EditSettings
from ml.study.fieldwork import Comprehension
from ml.study.protocols import PROTOCOLS
from ml.study.schema import ItemSource, StudyFile, TrainSource
from ml.study.templates import list_templates
from tests.support.editing import OpenPage, inputs_of
from tests.support.people import member
from tests.support.working import do_jobs, sent

EDIT, SOURCE = "/studies/mine/edit/", "/studies/mine/edit/source/"
STUDY = """# My own remark.
slug = "mine"
labels = { no = "No", yes = "Yes" }
items = { file = "items.csv", text = "text", label = "label", output = "output" }
model = { kind = "external" }
conditions.Why.show = ["output", { column = "why" }]
design = { protocol = "advice", conditions = ["Why"], items = 4 }
"""
RARE_SPELLINGS = """
slug = "rare"
items = { file = "items.csv", text = [1], label = 2, skip_labels = -1, output = "out" }
model = { kind = "external" }
practice = { items = [3, 1], feedback = { 3 = "\\n  Note\\nthis. " } }
analysis = { hypotheses = ["One\\nand two", " Three"], looks = [0.5, 1] }
checks.signals = true
checks.comprehension = [{ question = "Q", choices = ["a\\nb", " c"], answer = "a\\nb" }]
conditions.A = { file = "a.jsonl", show_output = true, hide_classes = ["x"], factors = { f = 1 } }
conditions.B = { show = [], factors = { f = true } }
conditions.C = { show = ["item", { block = "text", column = 4 }], factors = { f = "c" } }
[design]
conditions = ["C", "ne", "A", "B"]
questions = "accuracy"
extras = ["demographics", "helpful", { name = "t", kind = "text", question = "T", points = 7 }]
"""
MODEL_SETTINGS = "It is a setting of training or inference, for the Models tab."
WITHOUT_A_FORM = {
    "slug": "It is the study's address, and is not part of its design.",
    "mrd": MODEL_SETTINGS,
    "edits.strike": "The Follow-ups tab sets it.",
    "edits.revision": "The model's name takes it, as NAME@REVISION.",
    "model.revision": "The model's name takes it, as NAME@REVISION.",
    "model.endpoint_model": "A build fills it in.",
    "model.inputs": "A build fills it in.",
    "explain.withheld": "A build fills it in.",
    "explain.train_hash": "A build fills it in.",
    "explain.seed": "Methods use the study's seed.",
    **dict.fromkeys(["text.points", "text.low", "text.high"], "It has no effect on free text."),
    **{
        f"model.{key}": MODEL_SETTINGS
        for key in re.findall(
            r"\w+",
            """finetune max_length epochs patience validation batch_size backbone_learning_rate
            mixed_precision prototypes k lambdas learning_rate stretch settling_steps
            attention_layer embeddings pooling dropout sparsity sparsity_weight contiguity_weight
            objective divergence hidden_size warmup_steps max_tokens order_rows""",
        )
    },
}
IN_ANOTHER_FIELD = {
    *("edits.kind", "edits.pair", "show.block", "show.method", "model.kind"),
    *("conditions.file", "conditions.method", "conditions.show_output"),
}


@pytest.fixture
def draft(researcher):
    rows = [f"Text {n},{'yes' if n % 2 else 'no'},yes,Because {n}" for n in range(10)]
    table = sent("items.csv", "\n".join(["text,label,output,why", *rows]))
    researcher.post("/projects/lab/data/", {"action": "upload", "file": table})
    do_jobs()
    return draft_create(project=project_get(), text=STUDY)


@pytest.fixture
def form(researcher, draft):
    return OpenPage(researcher, EDIT)


def saved():
    return tomllib.loads(Draft.objects.get().text)


def form_of(document):
    return StudyForm.of(document, FormOffers(validate_document(document), UploadResolver(0)))


def test_every_key_has_a_form_or_a_reason_for_having_none(db):
    schemas = [("", StudyFile), ("items", ItemSource), ("train", TrainSource)]
    for table in ("design", "pages", "practice", "checks", "recruiting", "analysis"):
        schemas.append((table, StudyFile.model_fields[table].annotation))
    schemas += [("edits", EditSettings), ("conditions", ConditionSettings), ("show", ShowEntry)]
    schemas += [("comprehension", Comprehension), ("choices", GradedChoice)]
    schemas += [(name, kind) for name, kind in QUESTION_KINDS.items() if kind.is_extra]
    schemas += [("model", kind) for kind in KINDS.values()]
    schemas += [("explain", method) for method in built_in_methods().values()]
    titles = [
        (f"{t}.{k}".lstrip("."), f.title) for t, s in schemas for k, f in s.model_fields.items()
    ]
    assert {key for key, title in titles if not title} == WITHOUT_A_FORM.keys() | IN_ANOTHER_FIELD

    document = tomllib.loads(RARE_SPELLINGS) | {"train": {"file": "t", "text": 1, "label": 2}}
    document["design"]["extras"] = [{"kind": kind} for kind in QUESTION_KINDS]
    document["design"]["choices"], document["practice"]["items"] = [{}], 2
    document["conditions"]["C"]["show"] += ["a.jsonl"]
    drawn = set()
    for name, kind in zip(PROTOCOLS, KINDS, strict=True):
        file = validate_document(tomllib.loads(STUDY)).model_copy(
            update={
                "model": {"kind": kind}
                | ({} if kind in ("external", "none") else {"backbone": "a/b"})
            }
        )
        document["model"], document["design"]["protocol"] = file.model, name
        for edits in ({}, {"kind": "llm"}):
            form = StudyForm.of(document | {"edits": edits}, FormOffers(file, UploadResolver(0)))
            nodes = [
                each for _, nodes, _ in form.sections for node in nodes for each in node.walk()
            ]
            drawn |= {(str(node.path[-1]), node.control.title) for node in nodes}
    missing = {key for key, title in titles if title and (key.split(".")[-1], title) not in drawn}
    # These tables are spread over sections, so their own titles are not shown.
    tables = {"design", "pages", "practice", "checks", "recruiting", "analysis", "items", "model"}
    assert missing == tables | {"explain"}


STUDY_FILES = {each.name: each.files("a")["study.toml"].decode() for each in list_templates()}
STUDY_FILES["rare spellings"] = RARE_SPELLINGS


@pytest.mark.parametrize("name", STUDY_FILES)
def test_a_form_that_is_sent_unchanged_gives_the_same_settings(db, name):
    form = form_of(document := tomllib.loads(STUDY_FILES[name]))
    data = QueryDict(mutable=True)
    for key, values in inputs_of(
        render_to_string("builder/editor/_fields.html", {"form": form})
    ).items():
        data.setlist(key, values)
    again = form.with_input(data)
    again.check_fields()
    assert (again.values, again.errors) == (form.values, [])
    before, after = map(
        validate_document, (document, tomllib.loads(document_text(again.document())))
    )
    assert after.model_dump_json() == before.model_dump_json()


def test_checks_a_survey_and_conditions_are_made_without_a_study_file(researcher, form):
    form.send()
    assert Draft.objects.get().text == STUDY
    form.change("add checks.comprehension")
    check = {"question": "Why?", "choices": "Pay\r\n\r\nFun ", "answer": "Fun"}
    form.change("add design.extras", {f"checks.comprehension.0.{k}": v for k, v in check.items()})
    form.change(
        "redraw", {"extras.0.question": "Agree?", "extras.0.points": 7, "extras.0.kind": "choice"}
    )
    form.change("preset design.extras 0", {"extras.0.choices": "Yes\r\nNo"})
    form.change("up design.extras 1")
    form.change("add conditions", {"conditions.0.name": "Reason"})
    form.change("down labels 0", {"practice.rows": "2, 5", "feedback": "each"})
    question = {"name": "question_1", "when": "end", "question": "Agree?", "kind": "choice"}
    document = saved()
    assert document["design"]["extras"] == [
        {"name": "confidence"},
        question | {"choices": ["Yes", "No"]},
    ]
    assert document["checks"]["comprehension"] == [check | {"choices": ["Pay", "Fun"]}]
    assert document["design"]["conditions"] == [*document["conditions"]] == ["Reason", "Condition2"]
    assert ([*document["labels"]], document["practice"]) == (["yes", "no"], {"items": [2, 5]})

    form.change("remove conditions 1")
    assert saved()["design"]["conditions"] == ["Reason"]
    form.change("undo conditions")
    assert saved() == document
    form.change("redraw", {"extras.1.kind": "scale"})
    assert saved()["design"]["extras"][1] == question | {"kind": "scale", "points": 7}
    form.send(action="build")
    do_jobs()
    assert Study.objects.get().design.feedback == "each"

    OpenPage(researcher, EDIT).change("add checks.comprehension", {"pages.consent": "Ours"})
    assert "changes that still have errors" in researcher.get("/studies/mine/live/").text
    with pytest.raises(InputError, match="unfinished changes"):
        study_open(Study.objects.get())


def test_the_form_has_no_number_that_another_field_overrides(form):
    form.change("redraw", {"annotators": 9, "judgements": 3, "practice.rows": "2"})
    assert not form.inputs.keys() & {"annotators", "practice.items"}
    form.change("redraw", {"judgements": ""})
    assert form["annotators"] == "9"


@pytest.mark.parametrize("name", ["strategy", "helpful_overall"])
def test_a_ready_made_questions_name_changes_no_setting_of_ones_own(form, name):
    form.change("add design.extras")
    form.send({"extras.0.question": "Why?", "extras.0.name": name})
    (question,) = validate_document(saved()).design.extras
    assert (question.kind, question.explained_only) == ("scale", False)


def test_the_conditions_on_offer_follow_the_model(form):
    form.change("redraw", {"model.kind": "huggingface"})
    assert 'name="conditions" value="lime"' in form.send({"model.backbone": "lab/model"}).text


def test_unfinished_input_is_kept_on_both_pages_and_is_never_built(researcher, form, draft):
    typed = {
        "items": "1O",
        "pages.consent": "Dear\nall",
        "labels.1.key": "no",
        "rate": "9,5",
        "fee": "33",
    }
    form.send(typed | {"preset": "he2023"})
    again = OpenPage(researcher, EDIT)
    assert {name: again[name] for name in [*typed, "preset"]} == typed | {"preset": "he2023"}
    assert again.errors == [
        "Items per annotator: Enter a whole number.",
        "Class 2, Value in the data: An earlier class has this too.",
    ]
    assert 'id="id_design-items_error">Enter a whole number.' in again.response.text
    with pytest.raises(InputError, match="unfinished changes"):
        draft_build(draft)

    source = OpenPage(researcher, SOURCE)
    assert tomllib.loads(source["text"])["pages"]["consent"] == "Dear\nall"
    source.send({"text": (broken := source["text"] + "[[oops")})
    assert researcher.get(EDIT).url == SOURCE
    assert (OpenPage(researcher, SOURCE)["text"], Draft.objects.get().text) == (broken, STUDY)
    researcher.post(SOURCE, {"action": "revert"})
    assert "[[oops" in OpenPage(researcher, EDIT).response.text


@pytest.mark.parametrize(
    "wrong",
    [
        "design = 5",
        "conditions = [1, {name = 2}]",
        "labels = 2026-01-01",
        "checks.comprehension = 3",
    ],
)
def test_the_form_opens_and_saves_whatever_the_study_file_page_kept(researcher, draft, wrong):
    OpenPage(researcher, SOURCE).send({"text": f'slug = "mine"\n{wrong}'})
    form = OpenPage(researcher, EDIT)
    assert form.change("add checks.comprehension", {"title": "New"}).status_code == 200
    assert form.errors


def decide(client, action):
    version = Draft.objects.get().set_aside_versions.first()
    client.post(EDIT, {"action": action, "version": version.pk})


def test_a_second_editor_overwrites_nothing_and_loses_nothing(researcher, form):
    (colleague := Client()).force_login(member("colleague"))
    second = OpenPage(colleague, EDIT)
    form.send({"pages.consent": "First", "annotators": 5, "rate": 20})
    page = second.send({"annotators": 9, "pages.debrief": "Bye"}, "build").text
    assert "changed elsewhere" in page
    assert (saved()["pages"], Job.objects.filter(kind="build").count()) == ({"consent": "First"}, 0)
    assert "Changes by colleague" in form.send({"pages.consent": "First!"}).text

    decide(colleague, "apply")
    assert saved()["pages"] == {"consent": "First!", "debrief": "Bye"}
    again = OpenPage(researcher, EDIT)
    ((version, changes),) = again.response.context["set_aside"]
    assert (version.author, changes) == ("researcher", [("Annotators per group", "5", "9")])
    assert again["rate"] == "20"
    decide(researcher, "discard")
    assert (saved()["design"]["annotators"], researcher.get(EDIT).context["set_aside"]) == (9, [])


def test_a_list_that_the_form_only_respells_is_not_among_the_changes(researcher, form):
    second = OpenPage(researcher, EDIT)
    form.change("down conditions.0.show 0")
    ((_, changes),) = second.send({"title": "New"}).context["set_aside"]
    assert [each.value for each in changes] == ["New"]


def test_a_save_whose_answer_was_lost_is_no_conflict(researcher, form):
    researcher.post(EDIT, form.inputs | {"action": "autosave", "title": "One"})
    form.send({"title": "Two"})
    assert saved()["title"] == "Two"


@pytest.mark.parametrize("items", ["6", "six"])
def test_a_save_through_the_api_keeps_the_work_that_it_replaces(researcher, form, draft, items):
    form.send({"pages.consent": "Mine", "items": items})
    source = OpenPage(researcher, SOURCE)
    draft_save(draft, "seed = 4\n" + STUDY)
    assert "changed elsewhere" in source.send({"text": "seed = 5\n" + source["text"]}).text
    assert saved()["seed"] == 4
    decide(researcher, "apply")
    again = OpenPage(researcher, EDIT)
    assert [again[name] for name in ("seed", "pages.consent", "items")] == ["4", "Mine", items]


def test_input_that_arrives_during_a_build_is_kept(researcher, form, draft):
    draft_build(draft)
    assert "Not saved" in form.send({"title": "Late"}).text
    do_jobs()
    decide(researcher, "apply")
    assert saved()["title"] == "Late"


MISTAKES = [
    ({"practice.items": 8}, "Number of practice items"),
    ({"practice.rows": "99"}, "Rows to practise on"),
    ({"sampling": "balanced"}, "Sampling of items"),
    ({"sampling": "balanced", "items.label": ""}, "Column of gold labels"),
    ({"checks.attention_failures": 2}, "Failures that flag an annotator"),
    ({"checks.exclude": ["attention"]}, "Exclude annotators who"),
    ({"pool": 3}, "Items in the pool"),
    ({"conditions": [""]}, "Conditions to compare"),
    ({"conditions": ["nearest"]}, "Training data, File of training examples"),
    ({"conditions.0.show.1.column": "label"}, "Condition 1, Blocks"),
    ({"conditions.0.name": "My own"}, "Condition 1, Name of the condition"),
    ({"protocol": "counterfactual"}, "Edited texts"),
    ({"protocol": "compare"}, "Conditions to compare"),
    ({"protocol": "learn_test", "model.kind": "none", "items.output": ""}, "Protocol"),
    ({"analysis.primary": "Why - x"}, "Primary comparisons"),
]


def test_an_error_is_by_its_field_in_the_forms_words_before_any_build(form):
    original = form.inputs
    for typed, field in MISTAKES:
        form.inputs = dict(original)
        page = form.send(typed, "build" if "sampling" in typed else "autosave").text
        (error,) = form.errors
        assert error.startswith(f"{field}: ")
        assert not re.search(r"[a-z][._](?!csv)[a-z]|\[\w+\]| = |'“|'none'|'external'| key", error)
        assert error in unescape(page)
    assert not Job.objects.filter(kind="build").exists()


def test_a_builds_error_can_be_put_in_the_forms_words():
    said = in_form_words("study.toml: design.pool: items.csv is short. Lower design.items.")
    assert said == "Items in the pool: items.csv is short. Lower “Items per annotator”."
    assert in_form_words("items.csv: is empty.") == "items.csv: is empty."
    assert located("train.tsv: is empty.") == ((), "train.tsv: is empty.")


def test_a_viewer_gets_no_completion_code_and_cannot_save(form):
    form.send({"recruiting.completion_code": "SECRET"})
    (viewer := Client()).force_login(member("viewer", Role.VIEWER))
    page = OpenPage(viewer, EDIT)
    assert "SECRET" not in page.response.text
    assert not page.inputs.keys() & {"seen", "drawn"}
    assert viewer.post(EDIT, {"action": "autosave", "title": "x"}).status_code == 403
