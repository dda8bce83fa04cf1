"""Store half-answered studies of every protocol, with the pages that their people have yet to see.

    python -m tests.release.pinning CHECKOUT VERSION

CHECKOUT is a copy of the release's source. The annotators are scripts, as the studies say.
"""

import csv
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.support import tiny
from tests.support.installation import Installation
from tests.support.protocols import changes_for
from tests.support.scripted import Page
from tests.support.transcripts import answers_for, transcript

_SCRATCH = Path(tempfile.gettempdir()) / "secondguess-pinned"
_FINGERPRINT = """
from pathlib import Path
from ml.study.loading import load_study
from ml.study.plan import make_plan
print(make_plan(load_study(Path("{}"))).fingerprint())
"""
_END_LEASES = """
from django.utils import timezone
from apps.annotate.models import Annotator
Annotator.objects.update(lease_ends_at=timezone.now())
"""
_WHY = {"name": "why", "kind": "text", "question": "Why *that*?"}
_DESIGNS = {
    "forward": {"questions": ["simulatability", "accuracy"], "extras": ["confidence", _WHY]},
    "learn_test": {"extras": ["helpful_overall", "strategy"], "questions": ["accuracy"]},
    "counterfactual": {"extras": ["helpful"]},
    "within": {"extras": [{"name": "helpful", "points": 7}], "items": 10, "annotators": 2},
    "pool": {"conditions": ["ne", "told"]},
}


def _lines(text, row):
    """An explanation of each shape."""
    count = len(text.split())
    scores = [(-1) ** (row + n) * n / count for n in range(count - 1)] + [None]
    example = {"text": "a long snow story", "label": "Cold", "attention": [0, 0.2, 0.9, None]}
    return {
        "shaded": {"scores": scores},
        "spans": {"spans": [[1, 3]]},
        "cases": {"examples": [example, {"text": "the film was fire", "label": "Hot"}]},
    }


def write_studies(folder):
    for name, design in _DESIGNS.items():
        (own := folder / name).mkdir(parents=True)
        conditions = ["ne", "useful", "shaded", "spans", "cases"]
        changes = changes_for(own, name, **{"conditions": conditions} | design)
        with (own / "rows.csv").open() as file:
            lines = [_lines(row["text"], n) for n, row in enumerate(csv.DictReader(file))]
        for shape in lines[0]:
            (own / f"{shape}.jsonl").write_text("\n".join(json.dumps(e[shape]) for e in lines))
            changes["conditions"][shape] = {"file": f"{shape}.jsonl"}
        changes["conditions"]["told"] = {"file": "shaded.jsonl", "show_output": True}
        changes |= tiny.EVERY_PAGE | {"pages": {"comments": True, "instructions": "Be *quick*."}}
        tiny.write_study(own, slug=name, simulated=True, **changes)
    # Never built: its fingerprint depends on the training rows that a prototype may not show.
    path = tiny.write_study(folder / "trained", "owner/backbone", slug="trained", mrd=tiny.MRD)
    shutil.copy(path.parent / "train.csv", path.parent / "items.csv")


def go_on(page, pages=1000):
    """Answer so many pages. Gives the page that is reached, and a transcript of each until then."""
    seen = [transcript(page.source)]
    while "<form" in page.source and len(seen) <= pages:
        page = page.submit(**answers_for(page.source, len(seen)))
        seen.append(transcript(page.source))
    return page, seen


def _exports(site, slug):
    site.json("study", "export", slug, "--out", folder := site.folder / "out" / slug)
    return {p.name: list(csv.reader(p.open(newline=""))) for p in sorted(folder.glob("*.csv"))}


def main(checkout, version):
    out, pinned = Path(__file__).parent / version / "half_answered", {}
    site = Installation(_SCRATCH, (sys.executable, Path(checkout) / "manage.py"))
    write_studies(_SCRATCH / "studies")
    fingerprints = {
        path.parent.name: site.run("shell", "-v0", "-c", _FINGERPRINT.format(path)).stdout.strip()
        for path in sorted(_SCRATCH.glob("studies/*/study.toml"))
    }
    built = {n: site.json("study", "build", f"studies/{n}/study.toml", "--open") for n in _DESIGNS}
    for slug, facts in built.items():
        # Each questionnaire then has someone who finished, someone halfway and a free seat.
        each = 3 * (2 if slug in ("within", "pool") else 1)
        site.json("study", "seats", slug, "--each", each)
        pinned[slug] = {"join_path": facts["join_path"], "third": facts["seats"], "halfway": {}}
    with site.serving() as origin:
        for study in pinned.values():
            for _ in range(study["third"]):
                go_on(Page(origin + study["join_path"]))
            for number in range(study["third"]):
                page, _ = go_on(Page(origin + study["join_path"]), 7 + number % 3)
                study["halfway"][page.url.removeprefix(origin)] = None
    # A lease that still ran would make the exports depend on the day that they are read.
    site.run("shell", "-c", _END_LEASES).check_returncode()
    for slug, study in pinned.items():
        study["exports"] = _exports(site, slug)
    shutil.rmtree(_SCRATCH / "out")
    out.mkdir()
    for name in ("home", "studies"):
        shutil.make_archive(out / name, "zip", _SCRATCH / name)
    with site.serving() as origin:
        for study in pinned.values():
            study["halfway"] = {path: go_on(Page(origin + path))[1] for path in study["halfway"]}
            arrivals = range(study.pop("third"))
            study["newcomers"] = [go_on(Page(origin + study["join_path"]))[1] for _ in arrivals]
    with zipfile.ZipFile(out / "pinned.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "pinned.json", json.dumps({"fingerprints": fingerprints, "studies": pinned})
        )


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    finally:
        shutil.rmtree(_SCRATCH, ignore_errors=True)
