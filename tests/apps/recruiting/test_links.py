import re

import pytest

from apps.annotate.arrivals import is_an_id, personal_path
from apps.annotate.models import Annotator
from apps.recruiting.personal_links import batches_of, ids_in, links_issue
from ml.errors import InputError
from tests.support.commands import run
from tests.support.racing import at_once
from tests.support.scripted import read_csv

pytestmark = pytest.mark.django_db

PERSONAL = {"platform": "personal"}
TAB = "/studies/tiny/recruiting/"


@pytest.fixture
def links(tmp_path):
    def links(*options):
        run("study", "links", "tiny", "--out", tmp_path / "links.csv", "--json", *options)
        rows = read_csv(tmp_path / "links.csv")
        return {row["id"]: "/join/" + row["link"].partition("/join/")[2] for row in rows}

    return links


def test_a_personal_link_takes_one_seat_and_cannot_be_guessed(client, build_study, links):
    study = build_study(recruiting=PERSONAL)
    (own, link), (other, _) = links().items()
    for guess in (study.join_path, link.replace(own, other), link.partition("&")[0]):
        assert "Your link is incomplete" in client.post(guess).text
    assert client.post(link).url == client.get(link).url
    assert Annotator.objects.get().platform_id == own


def test_more_links_are_new_and_earlier_ones_can_be_written_again(build_study, links):
    build_study(recruiting=PERSONAL, opened=False)
    first, second = links(), links("--count", 3)
    study = build_study(recruiting=PERSONAL, title="Built again")
    third, numbered = links(), links("--numbered", 2)

    assert numbered == {each: personal_path(study, each) for each in ("tiny-001", "tiny-002")}
    assert len(everything := first | second | third | numbered) == 9
    assert links("--again", 2) == second
    assert links("--again") == everything
    with pytest.raises(InputError, match="no batch 5"):
        links("--again", 5)


@pytest.mark.django_db(transaction=True)
def test_requests_at_once_share_no_link_unless_they_are_one_form(build_study):
    study = build_study(slug="s" * 80, recruiting=PERSONAL)
    at_once(lambda ticket: links_issue(study, 3, by="ann", ticket=ticket), ["", "", "a", "b", "b"])
    assert len(ids := ids_in(batches_of(study))) == 12
    assert all(map(is_an_id, ids))


def test_a_batch_outlives_a_file_that_cannot_be_written(build_study, links, tmp_path):
    build_study(recruiting=PERSONAL)
    with pytest.raises(InputError, match=r"cannot write.*--again 1$"):
        run("study", "links", "tiny", "--out", tmp_path, "--count", 3)
    assert len(links("--again", 1)) == 3


def test_the_researcher_is_told_which_ids_someone_may_hold(client, build_study, links, tmp_path):
    build_study(recruiting=PERSONAL)
    before = links("--ids", "ann", "bob")
    client.post(before["ann"])
    ids = ["ANN", "bob", "cy", "tiny-007"]
    (said,) = run("study", "links", "tiny", "--out", tmp_path / "l.csv", "--json", "--ids", *ids)
    used, issued, numbered, advice = said["warnings"]
    assert used.endswith("used to join the study: 'ANN'.")
    assert issued.endswith("issued before: 'bob'.")
    assert numbered.endswith("may have issued: 'tiny-007'.")
    assert "erase their answers" in advice
    assert links("--again", 2)["bob"] == before["bob"]


def test_the_page_keeps_each_batch_and_splits_no_line(researcher, build_study):
    def downloaded(query):
        return b"".join(researcher.get(f"{TAB}links.csv{query}")).decode().splitlines()

    build_study(recruiting=PERSONAL)
    for ticket, is_resent in [("first", False), ("first", True), ("second", False)]:
        page = researcher.post(TAB, {"count": 3, "ticket": ticket}, follow=True).text
        assert ("no further links were issued" in page) == is_resent
    assert ("Download batch 2" in page, "Download batch 3" in page) == (True, False)
    assert downloaded("") == downloaded("?batch=1") + downloaded("?batch=2")[1:]
    assert (downloaded("")[0], len(set(downloaded("")))) == ("id,link", 7)
    assert researcher.get(f"{TAB}links.csv?batch=x").status_code == 404

    typed = "p1\r\n\r\nAnn Lee\r\na,b"
    page = researcher.post(TAB, {"ids": typed, "ticket": "third"}).text
    assert re.findall(r"Line (\d): \S+ ?\S* cannot be an id", page) == ["3", "4"]
    assert typed in page
    assert len(downloaded("")) == 7
    for ticket, is_repeat in [("third", False), ("third", False), ("fourth", True)]:
        page = researcher.post(TAB, {"ids": " p1 ", "ticket": ticket}, follow=True).text
        assert ("were issued before" in page) == is_repeat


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
