"""From an upload to a built study, through the pages."""

import io
import json
import re
import tomllib

import pytest

from apps.accounts.projects import project_create
from apps.builder.drafts import draft_create
from apps.builder.models import ProjectModel
from apps.classifiers.models import StoredModel
from apps.corpora.models import Upload
from apps.jobs.models import Job, Queue
from apps.jobs.running import jobs_run_queued
from apps.studies.models import Draft, Study
from apps.studies.transcripts import study_follow_ups
from ml.errors import InputError
from tests.support import tiny
from tests.support.commands import run
from tests.support.working import do_jobs, sent

DESIGN = {
    "title": "Mine or none",
    "conditions": ["ne"],
    "questions": ["simulatability"],
    "items": 8,
    "annotators": 2,
    "sampling": "random",
    "gain": 10,
    "rate": 12,
    "action": "build",
}
COLUMNS = {"action": "confirm", "text": 0, "label": 1, "name_1_0": "Cold", "name_1_1": "Hot"}


@pytest.fixture
def upload(researcher):
    """Gives the address of the file's page, once it has been read."""

    def upload(name, content, to="/projects/lab/data/", **form):
        action = "upload" if to.endswith("/data/") else "companion"
        response = researcher.post(to, {"action": action, "file": sent(name, content), **form})
        do_jobs()
        return response.url if response.status_code == 302 else response.text

    return upload


@pytest.fixture
def texts(researcher, upload):
    researcher.post(address := upload("items.csv", tiny.table(tiny.items())), COLUMNS)
    return address


@pytest.fixture
def design(researcher):
    """Make a model from the form's values, and a draft from that."""

    def design(**form):
        researcher.post("/projects/lab/models/new/", form)
        do_jobs()
        form = {"action": "design", "model": ProjectModel.objects.first().pk, "title": "T"}
        return researcher.post("/projects/lab/studies/new/", form | {"name": "My study"}).url

    return design


@pytest.fixture
def edit(texts, upload, design):
    upload("mine.jsonl", tiny.reasons(tiny.items()), texts, condition="Mine")
    return design(kind="external", predictions=Upload.objects.last().pk)


@pytest.fixture
def library(settings, tmp_path, backbone):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/tiny").symlink_to(backbone)
    settings.LIBRARY = tmp_path / "library"


def test_a_page_never_waits_for_a_file_to_be_read(researcher):
    form = {"action": "upload", "file": sent("x.csv", "Review;Stars\nDull;1.0\nFine; 5\nBad;1")}
    address = researcher.post("/projects/lab/data/", form).url
    assert "Reading the file" in researcher.get(address).text
    do_jobs()
    assert researcher.get(address, headers={"HX-Trigger": "work"})["HX-Refresh"] == "true"
    form = researcher.get(address).context["form"]
    assert (form["text"].value(), form["label"].value()) == (0, 1)
    assert [field.label for field in form.name_fields()] == ["“1”, in 2 rows", "“5”, in 1 row"]


def test_a_bad_file_is_named_without_a_path_and_can_be_replaced(researcher, upload):
    page = researcher.get(upload("../../x.csv", 'text,label\n"a, b",1\n"c, d,0\ne,1\n')).text
    assert 'role="alert">x.csv, line 3: a quoted cell is not closed' in page
    good = upload("x.csv", "text,label\na,1\n,0\nc,1")
    assert "In line 3, it is empty" in researcher.post(good, COLUMNS).text
    assert upload("x.csv", "text,label\na,1\n,0\nc,1") == good
    mended = upload("x.csv", "text,label\na,1\nb,0\nc,1")
    assert researcher.post(mended, COLUMNS).url == mended
    assert "has another file of that name" in upload("x.csv", "text,label\nb,1")
    assert upload("x.csv", "text,label\nb,1", replace="on") != mended
    assert Upload.objects.get().outline.rows == 1


def test_an_unclear_column_is_asked_for_and_not_preselected(researcher, upload):
    page = researcher.get(upload("x.csv", "a,b,label\nOne two three,Four five six,1\n"))
    assert "The text could be column &#x27;a&#x27; or column &#x27;b&#x27;" in page.text
    assert page.context["form"]["text"].value() is None


def test_rows_without_a_label_must_be_left_out_or_named(researcher, upload):
    address = upload("x.csv", "text,label,pred\nA,a,a\nB,-,-\nC,b,a\nD,,a")
    confirm = {"action": "confirm", "text": 0, "label": 1, "output": 2}
    assert "In line 5, it is empty" in researcher.post(address, confirm).text
    assert "usually means" in researcher.post(address, confirm | {"skip_1": [0]}).text
    researcher.post(address, confirm | {"skip_1": [0, 1]})
    assert researcher.get(address).context["form"].skip_field().value() == [0, 1]
    form = {"kind": "external", "predictions": Upload.objects.get().pk}
    researcher.post("/projects/lab/models/new/", form)
    do_jobs()
    assert ProjectModel.objects.get().accuracy == 0.5


def test_a_wrong_encoding_can_be_corrected_and_a_study_file_gets_it(researcher, upload):
    address = upload("x.csv", "text,label,pred\nCafé,a,a\nNaïve,b,b".encode("mac-roman"))
    assert "state its encoding with" in researcher.get(address).text
    for encoding, said in [("utf-8", "line 2: not valid UTF-8"), ("mac-roman", "Naïve")]:
        researcher.post(address, {"action": "encoding", "encoding": encoding})
        do_jobs()
        assert said in researcher.get(address).text
    researcher.post(address, COLUMNS | {"output": 2})
    form = {"kind": "external", "predictions": Upload.objects.get().pk}
    researcher.post("/projects/lab/models/new/", form)
    assert tomllib.loads(ProjectModel.objects.get().text)["items"]["encoding"] == "mac-roman"


def test_a_header_that_was_taken_for_data_can_be_declared(researcher, upload):
    address = upload("x.csv", "Kritik,Urteil\nZäh.,schlecht\nSchön.,gut")
    assert Upload.objects.get().outline.rows == 3
    researcher.post(address, {"action": "header"})
    do_jobs()
    assert [column.key for column in Upload.objects.get().outline.columns] == ["Kritik", "Urteil"]


def test_a_hub_data_set_comes_from_the_librarys_copy_and_never_a_path(
    researcher, settings, tmp_path
):
    (tmp_path / "lab/reviews").mkdir(parents=True)
    (tmp_path / "lab/reviews/train.csv").write_text(tiny.table(tiny.items()))
    settings.LIBRARY = tmp_path
    for name in ["lab/reviews", tmp_path / "lab/reviews", "../lab/reviews", "csv", "apps/jobs"]:
        researcher.post(
            "/projects/lab/data/", {"action": "hub", "repository": name, "split": "train"}
        )
    do_jobs()
    assert {each.name: each.outline and each.outline.rows for each in Upload.objects.all()} == {
        "lab-reviews-train.parquet": 8,
        "apps-jobs-train.parquet": None,
    }


def test_explanations_that_do_not_match_name_their_row(researcher, texts, upload):
    lines = [json.dumps({"text": item.texts[0], "output": 0}) for item in tiny.items()]
    lines[2], lines[3] = lines[3], lines[2]
    page = researcher.get(upload("mine.jsonl", "\n".join(lines), texts)).text
    assert "mine.jsonl, line 3, for row 3 of the items: its text is" in page


def test_the_baselines_are_offered_unticked_and_nearest_asks_for_its_examples(researcher, edit):
    boxes = researcher.get(edit).context["form"].conditions.options
    ticked = {box["value"]: box["is_chosen"] for box in boxes}
    assert ticked == {"ne": True, "Mine": True, "random_words": False, "nearest": False}
    form = DESIGN | {"conditions": ["ne", "nearest"], "action": "save"}
    assert "it needs “File of training examples”" in researcher.post(edit, form).text
    researcher.post(edit, form | {"train.file": "items.csv"})
    assert tomllib.loads(Draft.objects.get().text)["train"]["file"] == "items.csv"


def test_uploaded_explanations_reach_annotators_the_tables_and_a_bundle(
    researcher, edit, finish, exported
):
    researcher.post(edit, DESIGN | {"conditions": ["ne", "Mine"]})
    do_jobs()
    researcher.post("/studies/my-study/live/", {"action": "open"})
    study = Study.objects.get()
    assert (study.model_accuracy, study.seats.count()) == (0.75, 4)
    page = researcher.get("/studies/my-study/preview/simulatability/Mine/3/").text
    assert "It says &lt;b&gt;" in page
    for _ in range(2):
        finish(study)
    assert {row["condition"] for row in exported("responses.csv", study.slug)} == {"ne", "Mine"}
    bundle = b"".join(researcher.get("/studies/my-study/bundle.zip"))
    page = researcher.post("/import/", {"bundle": io.BytesIO(bundle), "slug": "again"}, follow=True)
    assert "the tables are the same" in page.text
    methods = b"".join(researcher.get("/studies/again/methods.md"))
    assert b"explanations made elsewhere (Mine)" in methods


def test_the_audit_sees_an_explanation_that_names_the_output(researcher, texts, upload, design):
    lines = (
        {"output": n % 2, "rationale": f"Not cold: {('cold', 'HOT')[n % 2]}."} for n in range(8)
    )
    upload("why.jsonl", "\n".join(map(json.dumps, lines)), texts)
    edit = design(kind="external", predictions=Upload.objects.last().pk)
    researcher.post(edit, DESIGN | {"conditions": ["why"]})
    do_jobs()
    assert "why leaks the model" in researcher.get("/studies/my-study/audit/").text


def test_the_forecast_follows_the_form(researcher, edit):
    def forecast(**changes):
        form = DESIGN | {"conditions": ["ne", "Mine"], "action": "autosave"} | changes
        return researcher.post(edit, form)

    few, many = forecast().context["forecast"], forecast(annotators=40, rate=6).context["forecast"]
    assert (few.design.seats, few.design.minutes, few.cost) == (4, 5, 4)
    assert (many.design.seats, many.cost) == (80, 40)
    assert many.corrected.power > few.corrected.power
    assert "only 8 rows to draw 9 items" in forecast(items=9).text


def test_the_cheapest_design_can_be_found_and_taken_into_the_form(researcher, edit):
    form = DESIGN | {"conditions": ["ne", "Mine"], "gain": 30, "preset": "he2023"}
    form |= {"analysis.primary": "Mine - ne\r\n", "analysis.hypotheses": "It helps."}
    (proposal, values), *_ = researcher.post(edit, form | {"action": "cheapest"}).context[
        "proposals"
    ]
    taken = researcher.post(edit, form | {"action": "", "proposal": values}).context
    assert taken["forecast"].cost == proposal.cost
    saved = tomllib.loads(Draft.objects.get().text)
    assert saved["design"].items() >= proposal.design.items()
    assert saved["analysis"] == {"hypotheses": ["It helps."], "primary": ["Mine - ne"]}
    assert "is not a condition" in researcher.post(edit, form | {"analysis.primary": "x - ne"}).text
    assert (
        "No design reaches" in researcher.post(edit, form | {"action": "cheapest", "gain": 1}).text
    )


def test_the_form_writes_a_protocols_own_keys_and_no_others(researcher, edit):
    def saved(**form):
        every = {"learning_items": 2, "showings": 1, "order": "blocks", "items": 4}
        researcher.post(
            edit, DESIGN | every | {"conditions": ["ne", "Mine"], "action": "save"} | form
        )
        return tomllib.loads(Draft.objects.get().text)["design"]

    design = saved(protocol="within", pool=8, judgements=3)
    assert design["order"] == "blocks"
    assert not design.keys() & {"learning_items", "annotators"}
    assert researcher.get(edit).context["forecast"].design.seats == 12
    design = saved(protocol="learn_test", pool="", judgements="")
    assert (design["learning_items"], design["annotators"]) == (2, 2)
    assert not design.keys() & {"order", "pool"}
    design = saved(protocol="advice", within="on")
    assert (design["within"], design["order"]) == (True, "blocks")
    assert researcher.get(edit).context["forecast"].design.seats == 2
    assert "order" not in saved(protocol="advice", within="")
    assert not saved(protocol="compare", within="on").keys() & {"within", "questions"}
    assert saved(protocol="forward")["protocol"] == "forward"
    for form, said in [
        ({"protocol": "forward", "questions": ""}, "Tick one, or add an extra question"),
        ({"protocol": "within", "items": 5, "conditions": ["ne", "Mine"]}, "Set it to 4 or 6"),
        ({"protocol": "learn_test", "learning_items": 4}, "only 8 rows to draw 12 items"),
        ({"protocol": "counterfactual"}, "cannot be run on new edits"),
    ]:
        assert said in researcher.post(edit, DESIGN | form).text


def test_the_form_keeps_the_keys_that_are_not_edited(researcher, edit):
    text = Draft.objects.get().text + '\n[phrases]\nnext = "Weiter"\n[practice]\nitems = [1]\n'
    researcher.post(edit + "source/", {"text": text, "action": "save"})
    researcher.post(
        edit, DESIGN | {"action": "save", "items": 5, "pages.consent": "One\r\n\r\nTwo"}
    )
    document = tomllib.loads(b"".join(researcher.get(edit + "study.toml")).decode())
    assert (document["phrases"], document["practice"]) == ({"next": "Weiter"}, {"items": [1]})
    assert (document["design"]["items"], document["pages"]["consent"]) == (5, "One\n\nTwo")
    assert list(document["labels"].items()) == [("0", "Cold"), ("1", "Hot")]


def test_a_study_opens_only_as_it_was_last_saved_and_is_then_copied_to_change(researcher, edit):
    researcher.post(edit, DESIGN)
    do_jobs()
    researcher.post(edit, DESIGN | {"action": "save", "annotators": 3})
    page = researcher.post("/studies/my-study/live/", {"action": "open"}, follow=True)
    assert "has changes that are not built" in page.text
    researcher.post("/studies/my-study/build/")
    do_jobs()
    researcher.post("/studies/my-study/live/", {"action": "open"})
    assert "never changes. Make a copy" in researcher.post(edit, DESIGN).text
    researcher.post("/studies/my-study/build/", {"action": "delete"}, follow=True)
    researcher.post(researcher.post("/studies/my-study/copy/").url, DESIGN)
    do_jobs()
    assert {s.slug: (s.state, s.seats.count()) for s in Study.objects.all()} == {
        "my-study": ("open", 3),
        "my-study-copy": ("unopened", 2),
    }


def test_a_downloaded_file_builds_the_same_study_from_the_command_line(researcher, edit, tmp_path):
    researcher.post(edit, DESIGN | {"conditions": ["ne", "Mine"]})
    do_jobs()
    (tmp_path / "study.toml").write_bytes(b"".join(researcher.get(edit + "study.toml")))
    for each in Upload.objects.all():
        content = researcher.get(f"/projects/lab/data/{each.pk}/content")
        (tmp_path / each.name).write_bytes(b"".join(content))
    before = Study.objects.get().pk
    run("study", "build", tmp_path / "study.toml", "--json")
    assert Study.objects.get().pk == before


def test_an_uploaded_study_file_reads_uploads_and_never_the_disk(researcher, upload, tmp_path):
    path = tiny.write_study(tmp_path, items={"file": str(tmp_path / "items.csv")})
    form = {"action": "upload", "file": sent("study.toml", path.read_text().encode("utf-16"))}
    assert (
        "It needs items.csv"
        in researcher.post("/projects/lab/studies/new/", form, follow=True).text
    )
    researcher.post("/studies/tiny/build/")
    do_jobs()
    assert "items.csv: is not among the project" in researcher.get("/studies/tiny/build/").text
    upload("items.csv", (tmp_path / "items.csv").read_text().replace("snow", "sleet"))
    researcher.post("/studies/tiny/build/")
    do_jobs()
    assert "snow" not in str(list(Study.objects.get().items.values_list("texts")))


@pytest.mark.parametrize("key", ["model.backbone", "mrd.backbone", "mrd.embeddings"])
@pytest.mark.parametrize("name", ["{}", "~", ".", "..", "a/../..", "apps", "apps/jobs", "a/b/c"])
def test_no_backbone_can_be_a_path(db, tmp_path, key, name):
    table, _, setting = key.partition(".")
    text = tiny.write_study(
        tmp_path, "a/b", **{table: {setting: name.format(tmp_path)}}
    ).read_text()
    with pytest.raises(InputError, match=f"{key}: should be a Hub name"):
        draft_create(project=project_create(name="P", owner=None), text=text)


def test_another_projects_files_and_studies_are_out_of_reach(
    researcher, texts, build_study, tmp_path
):
    build_study(opened=False)
    (other := project_create(name="Other", owner=None)).memberships.create(
        researcher=Upload.objects.get().project.memberships.get().researcher, role=3
    )
    text = tiny.write_study(tmp_path, recruiting={"exclusive_of": ["tiny"]}).read_text()
    assert draft_create(project=other, text=text).slug == "tiny-2"
    researcher.post("/studies/tiny-2/build/")
    do_jobs()
    assert "items.csv: is not among" in Draft.objects.get().job.error
    form = {"action": "upload", "file": sent("items.csv", (tmp_path / "items.csv").read_text())}
    researcher.post("/projects/other/data/", form)
    researcher.post("/studies/tiny-2/build/")
    do_jobs()
    assert "there is no other study 'tiny'" in Draft.objects.get().job.error
    assert researcher.get(texts.replace("/lab/", "/other/")).status_code == 404


def test_a_model_is_trained_once_for_its_report_and_its_study(researcher, upload, design, library):
    researcher.post(upload("all.csv", tiny.table(tiny.examples(60))), COLUMNS)
    pk = Upload.objects.get().pk
    assert "Nothing is then downloaded" in researcher.get("/projects/lab/models/new/").text
    edit = design(kind="mrd", train=pk, items=pk, epochs=2, learn_embeddings="on")
    assert StoredModel.objects.get().settings["embeddings"] == "learned"
    model = ProjectModel.objects.get()
    assert "evaluated on 12 rows" in model.report
    assert "flatters" not in model.report
    researcher.post(edit, DESIGN | {"conditions": ["ne", "mrd"]})
    do_jobs()
    assert Study.objects.get().classifier == StoredModel.objects.get()
    assert Study.objects.get().model_accuracy == model.accuracy


def test_a_classifier_whose_guessed_order_is_wrong_is_ready_once_the_order_is_given(
    researcher, upload, library
):
    rows = "".join(f"{e.texts[0]},{['schlecht', 'gut'][e.label]}\n" for e in tiny.examples(20))
    names = {"name_1_0": "Gut", "name_1_1": "Schlecht"}
    researcher.post(upload("de.csv", "text,label\n" + rows), COLUMNS | names)
    form = {"kind": "huggingface", "items": Upload.objects.get().pk, "backbone": "tiny"}
    address = researcher.post(new := "/projects/lab/models/new/", form).url
    for _ in range(2):
        do_jobs()
        page = researcher.get(address).text
        assert "right on 0 of 20 rows" in page
        assert "Give the order" in page
        assert ProjectModel.objects.get().accuracy is None
        researcher.post(address, {"action": "start"})
    again = researcher.get(new, {"like": ProjectModel.objects.get().pk}).context["form"]
    assert {name: again[name].value() for name in form} == form
    assert "should list each of" in researcher.post(new, form | {"classes": "gut, böse"}).text
    for classes in ("schlecht, gut", 'model.classes = ["schlecht", "gut"].'):
        researcher.post(new, form | {"classes": classes})
        do_jobs()
        assert ProjectModel.objects.first().accuracy == 1


def test_a_build_holds_no_worker_and_can_be_cancelled_fail_and_resume(
    researcher, texts, design, library, monkeypatch
):
    edit = design(kind="huggingface", items=Upload.objects.get().pk, backbone="tiny")
    assert (
        str(StoredModel.objects.get().settings["backbone"]) not in ProjectModel.objects.get().report
    )
    build = researcher.post(edit, DESIGN | {"conditions": ["gb"]}).url
    jobs_run_queued(Queue.CPU)
    assert Draft.objects.get().job.state == Job.State.WAITING
    assert "Predicting" in researcher.get(build).text
    researcher.post(build, {"action": "cancel"})
    assert not Job.objects.filter(state__in=Job.UNFINISHED).exists()

    with monkeypatch.context() as patch:
        patch.setattr("ml.explain.guided_backprop.guided_rule", lambda: 1 / 0)
        researcher.post(build)
        do_jobs()
    assert "Explaining with gb failed 3 times" in researcher.get(build).text
    researcher.post(build)
    do_jobs()
    assert "The study is built" in researcher.get(build).text


def test_the_form_and_its_forecast_leave_the_counts_to_the_items_roles(researcher, upload):
    roles = ["judge"] * 4 + ["learn"] * 3 + ["practice"]
    rows = [f"{e.texts[0]},{e.label},{role}" for e, role in zip(tiny.items(), roles, strict=True)]
    upload("roles.csv", "\n".join(["text,label,role", *rows]))
    text = """
        slug = "roles"
        items = {file = "roles.csv", text = 1, label = 2, output = 2, role = "role"}
        model = {kind = "external"}
        design = {protocol = "learn_test", conditions = ["ne"]}
    """
    draft_create(project=Upload.objects.get().project, text=text)
    page = researcher.get("/studies/roles/edit/").context
    forecast = page["forecast"].design
    researcher.post("/studies/roles/edit/", DESIGN | {"protocol": "learn_test", "items": ""})
    do_jobs()
    study = Study.objects.get()
    assert (study.design.items, study.design.learning_items, study.items.count()) == (4, 3, 8)
    assert (forecast.items, forecast.minutes) == (4, study.workload.minutes)


def test_a_language_model_at_the_endpoint_waits_for_consent_to_each_cost(
    researcher, texts, operators_endpoint
):
    bodies, items = operators_endpoint.bodies, Upload.objects.get().pk
    form = {"kind": "llm", "items": items, "endpoint": "on", "prompt": "Text: {txet}"}
    assert "no placeholder" in researcher.post("/projects/lab/models/new/", form).text
    model = researcher.post("/projects/lab/models/new/", form | {"prompt": "{text}\r\nHot?"}).url
    do_jobs()
    assert ("up to 16 new calls" in researcher.get(model).text, bodies) == (True, [])
    researcher.post(model, {"action": "start"})
    do_jobs()
    assert (ProjectModel.objects.get().accuracy, len(bodies)) == (0.75, 16)

    form = {"action": "design", "model": ProjectModel.objects.get().pk, "title": "T", "name": "T"}
    edit = researcher.post("/projects/lab/studies/new/", form).url
    design = {"protocol": "counterfactual", "edits.source": "(follow-ups)", "items": 4}
    build = researcher.post(edit, DESIGN | design | {"conditions": ["ne", "self_explain"]}).url
    do_jobs()
    assert ("new calls" in researcher.get(build).text, len(bodies)) == (True, 16)
    researcher.post(build, {"action": "build"})
    do_jobs()
    assert "Read the follow-ups" in researcher.get(build).text

    def states():
        return {each.id: each.state for each in study_follow_ups(Study.objects.get())}

    before = states()
    struck = next(key for key, state in before.items() if state == "shown")
    for ticked, state in [([struck], "struck"), ([], "shown")]:
        researcher.post(build.replace("build/", "follow-ups/"), {"strike": ticked})
        researcher.post(build, {"action": "build"})
        do_jobs()
        assert states()[struck] == state
    assert states() == before


def test_a_new_study_gets_the_token_mask_and_its_form_keeps_it(researcher, texts, design, library):
    edit = design(kind="huggingface", items=Upload.objects.get().pk, backbone="tiny")
    form = DESIGN | {"protocol": "forward", "conditions": ["ne", "lime", "ig"], "items": 4}
    assert researcher.post(edit, form).status_code == 302
    document = tomllib.loads(Draft.objects.get().text)
    assert (document["design"]["items"], document["explain"]) == (4, {"lime": {"mask": "token"}})


def test_the_time_of_a_build_follows_the_saved_draft(researcher, texts, design, library):
    edit = design(kind="huggingface", items=Upload.objects.get().pk, backbone="tiny")
    address = edit.replace("/edit/", "/build/time/")
    assert address in researcher.get(edit).text
    form = DESIGN | {"protocol": "forward", "conditions": ["ne", "ig"], "items": 4}
    researcher.post(edit, form | {"action": "autosave"})
    panel = researcher.post(address).text
    assert re.findall("<dt>(.*?)</dt>", panel) == [
        "Loading the model",
        "Predicting 8 rows",
        "Explaining with ig",
    ]
    assert "time is not known" in researcher.post(address, {"text": "slug ="}).text
    assert "The build should take about" in researcher.post(address).text
    assert not Job.objects.filter(kind="build").exists()
