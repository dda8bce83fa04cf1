"""Studies that were half answered under an earlier release go on as they would have."""

import json
import re
import zipfile

import pytest

from apps.studies.building import study_build
from apps.studies.seats import seats_raise
from apps.studies.services import study_open
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.release.pinning import go_on
from tests.release.stored import HALF_ANSWERED, assert_holds, unpacked
from tests.support import tiny
from tests.support.installation import Installation
from tests.support.scripted import ClientPage, Page

pytestmark = pytest.mark.parametrize("folder", HALF_ANSWERED, ids=lambda path: path.parent.name)


def pinned_in(folder):
    with zipfile.ZipFile(folder / "pinned.zip") as archive:
        return json.loads(archive.read("pinned.json"))


def outline(pages):
    """The heading of each page after the instructions, and the item on it."""
    heading = r"(Text|Example|Practice|Question|Part) \d+ of \d+|Before you finish|Any comments"
    word = f"(?:{'|'.join(tiny.FILLER)}) "
    item = rf"\b(?:{word})*(?:fire|snow) (?:{word})*"
    bare = [re.sub(r"\|[\w-]+\|[\w ]+\]|\[", "", page) for page in pages]
    return [(f[0], re.findall(item, page)[:1]) for page in bare if (f := re.match(heading, page))]


def test_its_study_files_have_the_same_fingerprints(folder, tmp_path):
    paths = unpacked(folder / "studies.zip", tmp_path).glob("*/study.toml")
    found = {p.parent.name: make_plan(load_study(p)).format1_fingerprint() for p in paths}
    assert found == pinned_in(folder)["fingerprints"]


@pytest.mark.journey
def test_after_an_upgrade_everyone_sees_the_same_pages_and_the_exports_hold(folder, tmp_path):
    for name in ("home", "studies"):
        unpacked(folder / f"{name}.zip", tmp_path / name)
    site, studies = Installation(tmp_path), pinned_in(folder)["studies"]
    for slug, study in studies.items():
        site.json("study", "export", slug, "--out", tmp_path / slug)
        for name, rows in study["exports"].items():
            assert_holds((tmp_path / slug / name).read_bytes(), rows)
    again = site.json("study", "build", "studies/within/study.toml")
    assert again["join_path"] == studies["within"]["join_path"]
    with site.serving() as origin:
        for study in studies.values():
            for path, pages in study["halfway"].items():
                assert go_on(Page(origin + path))[1] == pages
            for pages in study["newcomers"]:
                assert go_on(Page(origin + study["join_path"]))[1] == pages


@pytest.mark.journey
@pytest.mark.django_db
def test_its_study_files_built_afresh_have_the_same_pages_in_the_same_order(folder, tmp_path):
    unpacked(folder / "studies.zip", tmp_path)
    for slug, pinned in pinned_in(folder)["studies"].items():
        study = study_build(make_plan(load_study(tmp_path / slug / "study.toml")))
        study_open(study)
        third = study.seats.count()
        seats_raise(study, 3 * third // study.questionnaires.count())
        seen = [go_on(ClientPage(study.join_path))[1] for _ in range(3 * third)]
        assert [outline(pages) for pages in seen[-third:]] == list(
            map(outline, pinned["newcomers"])
        )
