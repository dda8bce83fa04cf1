import re

import pytest

from apps.annotate.models import Annotator
from ml.errors import InputError
from tests.support.commands import run
from tests.support.scripted import read_csv

pytestmark = pytest.mark.django_db

PERSONAL = {"platform": "personal"}


@pytest.fixture
def links(tmp_path):
    def links(*options):
        run("study", "links", "tiny", "--out", tmp_path / "links.csv", "--json", *options)
        rows = read_csv(tmp_path / "links.csv")
        return {row["id"]: "/join/" + row["link"].partition("/join/")[2] for row in rows}

    return links


def test_a_personal_link_takes_one_seat_and_cannot_be_guessed(client, build_study, links):
    study = build_study(recruiting=PERSONAL)
    made = links()
    assert list(made) == ["tiny-001", "tiny-002"]
    link = made["tiny-001"]
    assert links("--count", 5)["tiny-001"] == link
    for guess in (study.join_path, link.replace("001", "002"), link.partition("&")[0]):
        assert "Your link is incomplete" in client.post(guess).text
    assert client.post(link).url == client.get(link).url
    assert Annotator.objects.get().platform_id == "tiny-001"


@pytest.mark.parametrize(
    ("recruiting", "ids", "said"),
    [
        ({}, ["a"], "has one link for everyone"),
        (PERSONAL, ["a b"], "'a b' cannot be an id"),
        (PERSONAL, ["p1", "P1"], "listed twice"),
    ],
)
def test_links_that_would_not_work_are_not_written(build_study, links, recruiting, ids, said):
    build_study(recruiting=recruiting)
    with pytest.raises(InputError, match=said):
        links("--ids", *ids)


def test_personal_links_can_be_downloaded(researcher, build_study):
    build_study(recruiting=PERSONAL)
    file = researcher.post("/studies/tiny/recruiting/", {"ids": "p1\r\np+2@lab"})
    _, _, last = b"".join(file.streaming_content).decode().splitlines()
    assert "I agree" in researcher.get(last.partition(",")[2]).text


def test_the_end_leads_back_to_the_platform_once_and_keeps_the_code_on_show(
    client, build_study, begin, answer
):
    address = "https://lab.example.org/credit?who={id}&code={code}"
    recruiting = {"id_parameter": "sona", "completion_code": "OK1", "completion_url": address}
    study = build_study(recruiting=recruiting)
    assert "Your link is incomplete" in client.get(study.join_path).text
    answer(home := begin(study, "?sona=a%2Bb"), 0, 0, 0, 0)
    first, again = client.get(home).text, client.get(home).text
    filled = "https://lab.example.org/credit?who=a%2Bb&amp;code=OK1"
    assert re.findall(r'content="0; url=(.*?)"', first + again) == [filled]
    assert f'href="{filled}"' in again


def test_only_the_payment_file_holds_platform_ids(build_study, finish, begin, tmp_path):
    study = build_study(recruiting={"platform": "prolific"})
    done = finish(study, "?PROLIFIC_PID=Person1&SESSION_ID=Sitting1")
    begin(study, "?PROLIFIC_PID=Person2")
    run("study", "export", "tiny", "--out", tmp_path / "out", "--json")
    run("study", "payments", "tiny", "--out", tmp_path / "pay.csv", "--json")

    shared = "".join(path.read_text("latin-1") for path in (tmp_path / "out").iterdir())
    assert done.pseudonym in shared
    assert not re.search("person1|sitting1", shared, re.IGNORECASE)
    columns = ("platform_id", "submission_id", "finished", "completion_code")
    assert [tuple(row[c] for c in columns) for row in read_csv(tmp_path / "pay.csv")] == [
        ("Person1", "Sitting1", "true", study.completion_code),
        ("Person2", "", "false", ""),
    ]


def test_a_misspelt_exclusive_study_is_refused(build_study):
    build_study(slug="pilot")
    with pytest.raises(InputError, match=r"no other study 'pilto'.*'pilot'"):
        build_study(recruiting={"exclusive_of": ["pilto"]})
