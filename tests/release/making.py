"""Store a small installation, its models and its bundles, as this version makes them.

    python -m tests.release.making

Run it once for a release. The annotators are scripts, as their ids and the studies' titles say.
Each study is also marked as simulated, except the one that pays through a stand-in for Prolific.
"""

import csv
import io
import json
import os
import random
import re
import shutil
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import django

SCRATCH = Path(tempfile.gettempdir()) / "secondguess-release"
"""Studies record where their files lay, so its name is plain."""
SCRATCH.mkdir()
for name in [n for n in os.environ if n.startswith(("SECONDGUESS_", "DATABASE_", "REDIS_"))]:
    del os.environ[name]
os.environ.update(
    DJANGO_SETTINGS_MODULE="config.settings",
    SECONDGUESS_HOME=str(SCRATCH / "home"),
    SECONDGUESS_DEVICE="cpu",
)
django.setup()

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.test import Client, override_settings
from django.utils import timezone

from apps.accounts.keys import token_create
from apps.accounts.projects import project_get
from apps.backups.tables import our_app_labels
from apps.builder.drafts import draft_create
from apps.builder.saving import EditingTab, working_copy_save
from apps.builder.training import model_create
from apps.corpora.uploads import upload_create
from apps.jobs.models import Job
from apps.lifecycle.archiving import study_set_archived
from apps.lifecycle.renaming import study_rename
from apps.lifecycle.study_sets import StudySet
from apps.results.exports import files_of
from apps.results.records import source_get
from apps.studies.models import Study
from ml.api import explain, load_model
from ml.errors import InputError
from ml.explain.registry import parse_method
from ml.models.runs import read_runs, with_rival
from ml.progress import unreported
from tests.release.pinning import go_on
from tests.release.stored import PASSWORD
from tests.release.surface import surface
from tests.support import designs, endpoint, prolific, tiny
from tests.support.commands import run
from tests.support.people import member
from tests.support.protocols import changes_for
from tests.support.scripted import ClientPage
from tests.support.working import do_jobs, sent

TITLE = "A test fixture, answered by scripts"
TEXTS = ["the film was fire", "a long snow story"]
LATER_DESIGNS = ("advice", "compare", "pointing", "annotation", "stakes")
SURENESS = {"name": "sureness", "question": "How sure are you?"}
SURVEY = {
    "name": "survey",
    "kind": "choice",
    "when": "end",
    "question": "Use?",
    "choices": ["A", "B"],
}
RNG = random.Random(0)


def take_part(study, query="", pages=1000):
    """Gives the address of the page that it stops at."""
    client = Client(HTTP_HOST="localhost")
    query = query or f"?id=scripted-{study.annotators.count()}"
    page = client.get(study.join_path + query)
    while (form := re.search(r'<form[^>]* action="(.*?)"', page.text)) and (pages := pages - 1):
        answer = 1 if "Whose" in page.text else RNG.randrange(2)
        values = {f"extra-{n}": RNG.randint(1, 5) for n in ("helpful", "helpful_overall")}
        values |= {"answer": answer, "extra-strategy": "By a script", "comment": "A script’s 雪"}
        page = client.post(form[1].replace("&amp;", "&"), values, follow=True)
    return page.request["PATH_INFO"]


def build(slug, backbone=None, **changes):
    named = {"slug": slug, "title": TITLE, "simulated": True}
    path = tiny.write_study(SCRATCH / slug, backbone, **named | changes)
    run("study", "build", path, "--open", "--json")
    return Study.objects.get(slug=slug)


def studies(backbone):
    design = {"questions": ["simulatability"], "annotators": 2}
    paper = build("paper", backbone, design=design, mrd=tiny.MRD, **tiny.EVERY_PAGE)
    for _ in range(paper.seats.count() - 1):
        take_part(paper)
    run("study", "exclude", "paper", "scripted-0", "--reason", "A script", "--json")
    for slug, extras in [
        ("learn_test", ["helpful_overall", "strategy"]),
        ("counterfactual", []),
        ("within", ["helpful"]),
    ]:
        (SCRATCH / slug).mkdir()
        study = build(slug, **changes_for(SCRATCH / slug, slug, extras=extras, annotators=2))
        for _ in study.seats.all():
            take_part(study)
    edits = {"backbone": tiny.save_language_model(SCRATCH / "mlm", "MaskedLM", "distilbert")}
    design = {"protocol": "counterfactual", "items": 2, "conditions": ["ne"]}
    take_part(build("masked", backbone, design=design, edits=edits))
    part_way = take_part(paper, pages=8)
    # A lease that still ran would make the exports depend on the day that they are read.
    paper.annotators.filter(finished_at=None).update(lease_ends_at=timezone.now())
    return part_way


def studies_of_later_designs():
    for slug in LATER_DESIGNS:
        (SCRATCH / slug).mkdir()
        keys = {"extras": [SURENESS, SURVEY]} if slug == "advice" else {}
        study = build(slug, **designs.changes_for(SCRATCH / slug, slug, items=2, **keys))
        with override_settings(ALLOWED_HOSTS=["testserver"]):
            for _ in study.seats.all():
                go_on(ClientPage(study.join_path))
    run("study", "amend", "advice", "--reason", "A script's note", "--json")
    run("study", "rehearse", "advice", "--annotators", 2, "--json")
    run("study", "close", "stakes", "--json")
    study_rename(stakes := StudySet(project_get(), "stakes"), "Archived")
    study_set_archived(stakes, True)


def unfinished_edits(draft):
    """One tab saves a text that is not valid, and another's is set aside."""
    seen = draft.text
    working_copy_save(draft, f"{seen}\n[unfinished", EditingTab("first", "researcher", seen))
    with suppress(InputError):
        working_copy_save(draft, f"# A note\n{seen}", EditingTab("second", "researcher", seen))


def paid_study():
    study = build("paid", simulated=False, recruiting={"platform": "prolific"})
    with prolific.Prolific() as stand_in:
        values = {"PROLIFIC_API_URL": stand_in.url, "PROLIFIC_TOKEN": prolific.TOKEN}
        with override_settings(PUBLIC_URL="https://study.example.org", **values):
            run("prolific", "draft", "paid", "--reward", "1.50", "--json")
            run("prolific", "publish", "paid", "--yes", "--json")
            study.refresh_from_db()
            take_part(study, stand_in.accept("AWAITING REVIEW", "scripted-0")["query"])
            run("prolific", "bonus", "paid", "--amount", "0.50", "--yes", "--json")


def the_rest(backbone):
    with endpoint.endpoint(lambda body: "Hot") as server:
        values = {"LLM_URL": server.url, "LLM_KEY": endpoint.KEY, "LLM_MODEL": "stand-in"}
        with override_settings(**values):
            run("study", "pilot", "within", "--endpoint", "--json")
    run("account", "invite", "--json")
    run("study", "bundle", "within", "--out", SCRATCH / "within.zip", "--json")
    run("study", "import", SCRATCH / "within.zip", "--slug", "imported", "--json")
    project, folder = project_get(), SCRATCH / "draft"
    model = {"kind": "huggingface", "backbone": Path(backbone).name}
    text = tiny.write_study(folder, backbone, slug="draft", title=TITLE, model=model, train=None)
    upload_create(project=project, file=sent("items.csv", (folder / "items.csv").read_text()))
    model_create(project=project, name="Tiny", text=text.read_text())
    unfinished_edits(draft_create(project=project, text=text.read_text()))
    do_jobs()
    Job.objects.update(worker="")


def models(backbone):
    kinds = {
        "protolm": ({"validation": 0.2}, "pe"),
        "mrd": ({"kind": "mrd", "backbone": "gru", "validation": 0.2, **tiny.MRD}, "mrd"),
        "huggingface": ({"kind": "huggingface"}, "gb"),
    }
    expected = {}
    for name, (model, method) in kinds.items():
        study, out = (
            tiny.write_study(SCRATCH / name, backbone, model=model),
            SCRATCH / "models" / name,
        )
        (figures,) = run("model", "train", study, "--out", out, "--json")
        with_rival(read_runs(out)[0], unreported)
        loaded = load_model(out)
        expected[name] = {
            "accuracy": figures["accuracy"],
            "probabilities": loaded.predict([(text,) for text in TEXTS]).tolist(),
            "settings": parse_method(method, {}).model_dump(mode="json"),
            "explanation": explain(loaded, TEXTS[0], method),
        }
    return expected


def exports(slug):
    files = files_of(source_get(slug))
    return {
        name: list(csv.reader(io.StringIO(make().decode())))
        for name, make in files.items()
        if name.endswith(".csv")
    }


def main():
    out = Path(__file__).parent / version("secondguess")
    out.mkdir()
    backbone = tiny.save_model(settings.LIBRARY / "tiny-bert", steps=60)
    expected = {"texts": TEXTS, "models": models(backbone), "part_way": studies(backbone)}
    studies_of_later_designs()
    paid_study()
    the_rest(backbone)
    researcher = member("researcher", password=PASSWORD)
    slugs = [*Study.objects.values_list("slug", flat=True), "imported"]
    expected |= {
        "token": token_create(researcher, "fixture"),
        "join_path": Study.objects.get(slug="paper").join_path,
        "exports": {slug: exports(slug) for slug in slugs},
    }
    tables = [m for app in our_app_labels() for m in apps.get_app_config(app).get_models()]
    print("Empty tables:", *(m._meta.label for m in tables if not m.objects.exists()))
    for slug in ("paper", "learn_test", "counterfactual", "within", *LATER_DESIGNS):
        run("study", "bundle", slug, "--out", out / "bundles" / f"{slug}.zip", "--json")
    run("backup", out / "backup.zip", "--json")
    connection.close()
    shutil.rmtree(settings.LIBRARY)
    for name in ("home", "models"):
        shutil.make_archive(out / name, "zip", SCRATCH / name)
    (out / "expected.json").write_text(json.dumps(expected) + "\n")
    (out / "surface.json").write_text(json.dumps(surface(out), indent=1) + "\n")


if __name__ == "__main__":
    try:
        main()
    finally:
        shutil.rmtree(SCRATCH)
