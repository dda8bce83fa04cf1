"""Every kind of question at every moment, from its page to the exports and the bundle."""

import io
import re
import zipfile
from statistics import fmean

import pytest

from apps.accounts.projects import project_get
from apps.annotate.models import Trial
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from ml.errors import InputError
from ml.study.loading import load_study
from tests.support import tiny
from tests.support.commands import run
from tests.support.every_kind import every_question
from tests.support.protocols import changes_for

pytestmark = pytest.mark.django_db

TRUST = [(5, 1, 4), (3, 3, 3), (1, 4, 2)]


def heading(page):
    return re.search("<h1.*?>(.*?)<", page)[1]


@pytest.fixture
def answered(build_study, tmp_path, take_part):
    """Three people have finished. The last abstained on the first item."""
    study = build_study(**every_question(tmp_path, annotators=3))
    for person, points in enumerate(TRUST):
        values = {f"trust_{number}": point for number, point in enumerate(points, 1)}
        values |= {"job": person, "years": person + 0.5, "chance": 40, "confidence": 10}
        values |= {"mood": 3, "used": [0, 2][:person], "cues": [0, 2], "strategy": "I am Kim"}

        def fill(page, values=values, person=person):
            if not (told := re.search("The model decided: <strong.*?>(.*?)<", page)):
                return values
            abstains = person == 2 and heading(page) == "Text 1 of 4"
            return values | {"answer": 2 if abstains else int(told[1] == "Hot")}

        study.pages_seen = take_part(study, fill)
    return study


def test_each_moment_has_its_page_and_the_study_ends_with_a_debrief_and_a_contact(answered):
    pages = answered.pages_seen
    assert list(map(heading, pages[1:])) == [
        *("A few questions first", "Guess what the model decided", "Text 1 of 4", "Text 2 of 4"),
        *("You have done half of the study", "Text 3 of 4", "Text 4 of 4", "Before you finish"),
        *("About this study", "Thank you"),
    ]
    assert "A <strong>tip</strong>" in pages[5]
    assert "was <em>made up</em>" in pages[-2]
    assert "lab@example.org" in pages[-1]
    assert re.findall('name="answer".*?<span.*?>(.*?)<', pages[3]) == [
        "Cold",
        "Hot",
        "I cannot tell",
    ]


def test_a_persons_answers_are_on_their_row_and_an_items_on_its(answered, exported):
    people = exported("annotators.csv")
    assert [(p["job"], p["years"], p["mood"], p["used"]) for p in people] == [
        ("Cook", "0.5", "3.0", ""),
        ("'=Pilot", "1.5", "3.0", "The text"),
        ("Other", "2.5", "3.0", "The text; Luck"),
    ]
    assert [people[2][f"used_{number}"] for number in (1, 2, 3)] == ["1", "0", "1"]
    assert [float(p["trust"]) for p in people] == [fmean([a, 6 - b, c]) for a, b, c in TRUST]
    assert [p["trust_2"] for p in people] == ["1", "3", "4"]
    responses = exported("responses.csv")
    assert {(r["confidence"], r["chance"], r["cues"][:7]) for r in responses} == {
        ("10.0", "40", "1 0 1 0")
    }
    assert not {"job", "trust", "strategy"} & responses[0].keys()


def test_a_battery_has_its_mean_and_cronbachs_alpha(answered, exported):
    rows = [row for row in exported("question_summaries.csv") if row["name"] == "trust"]
    figures = {row["statistic"]: float(row["value"]) for row in rows}
    # The statements' variances are 4, 7/3 and 1, and that of the totals 14, 9 and 5 is 61/3.
    assert figures["Cronbach's alpha"] == pytest.approx(3 / 2 * (1 - 22 / 61))
    assert figures["mean"] == pytest.approx(28 / 9)
    (rating,) = (row for row in exported("ratings.csv") if row["rating"] == "trust")
    assert (rating["annotators"], rating["answers"]) == ("3", "3")


def test_abstaining_lowers_coverage_and_not_the_score(answered, exported, tmp_path):
    (score,) = exported("scores.csv")
    assert (score["answers"], score["abstentions"], score["replication"]) == ("11", "1", "1.0")
    assert float(score["coverage"]) == pytest.approx(11 / 12)
    (row,) = (row for row in exported("responses.csv") if row["abstained"] == "true")
    assert row["answer"] == "I cannot tell"
    ((again,),) = (each["scores"] for each in run("score", tmp_path / "responses.csv", "--json"))
    assert (again["replication"], again["coverage"]) == (1, pytest.approx(11 / 12))


def test_the_bundle_gives_the_same_tables_and_leaves_out_free_text(answered):
    files = files_of(answered)
    bundle = files["bundle.zip"]()
    copy, outcome = bundle_import(io.BytesIO(bundle), project=project_get(), slug="copy")
    assert outcome.is_same
    for name in ("question_summaries.csv", "ratings.csv", "scores.csv", "items.csv"):
        assert files_of(copy)[name]() == files[name]()
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        assert not any(b"Kim" in archive.read(name) for name in archive.namelist())
        seen = archive.read("seen/Advice.html").decode()
    assert all(words in seen for words in ("I doubt it.", "Your job?", "I cannot tell", "55%"))


def test_the_researcher_can_preview_and_read_it_all(researcher, answered, take_part):
    researcher.get("/studies/tiny/")
    jobs_run_queued(Queue.CPU)
    results = researcher.get("/studies/tiny/").text
    assert all(words in results for words in ("Cronbach", "Coverage", "=Pilot"))
    person, row = answered.annotators.last(), answered.items.first().row
    for path in ["audit/", "items/", f"items/{row}/", f"live/{person}/", f"annotators/{person}/"]:
        assert researcher.get(f"/studies/tiny/{path}").status_code == 200, path
    methods = files_of(answered)["methods.md"]().decode()
    assert "3 statements rated 1 to 5, 1 of them reverse-scored" in methods
    previews = [f"/studies/tiny/preview/simulatability/Advice/{n}/" for n in range(1, 12)]
    pages = [researcher.get(path).text for path in previews]
    assert list(map(heading, pages)) == list(map(heading, answered.pages_seen))
    assert "nothing was stored" in pages[-1]
    assert "answers are stored" not in pages[-1]


@pytest.mark.parametrize(
    ("years", "said"), [("71", "70"), ("-1", "0"), ("1,5", "number"), ("nan", "number"), ("", "")]
)
def test_a_page_is_stored_whole_or_not_at_all(client, build_study, tmp_path, years, said):
    address = client.post(build_study(**every_question(tmp_path)).join_path).url
    client.get(address)
    page = client.post(address + "1/", {"job": 1, "years": years}).text
    assert said in re.search('id="question-years-problem">(.*?)<', page)[1]
    assert 'value="1" required checked' in page
    assert not Trial.objects.filter(answers__isnull=False).exists()


def test_a_page_of_many_questions_takes_no_more_queries(
    client, build_study, tmp_path, django_assert_num_queries
):
    address = client.post(build_study(**every_question(tmp_path)).join_path).url
    client.get(address)
    client.post(address + "1/", {"job": 1, "years": 3})
    client.post(address + "start/", follow=True)
    form = {"answer": 0, "confidence": 1, "chance": 5, "cues": 0}
    with django_assert_num_queries(5):
        assert "Text 2 of 4" in client.post(address + "2/", form, follow=True).text


def test_a_rating_while_learning_goes_with_its_example(build_study, tmp_path, take_part, exported):
    clear = {"name": "clear", "question": "Clear?", "when": "learning", "explained_only": True}
    study = build_study(**changes_for(tmp_path, "learn_test", extras=[clear]))
    for _ in range(2):
        take_part(study, lambda page: {"clear": 4})
    rows = exported("learning.csv")
    assert {(row["condition"], row["clear"]) for row in rows} == {("useful", "4.0")}
    learning = study.items.filter(is_learning=True)
    assert sorted(int(row["item"]) for row in rows) == sorted(item.row for item in learning)
    assert [(r["condition"], r["mean"]) for r in exported("ratings.csv")] == [("useful", "4.0")]


def test_within_subjects_a_closing_rating_counts_once_and_for_no_condition(
    build_study, tmp_path, take_part, exported
):
    study = build_study(**changes_for(tmp_path, "within", extras=["helpful_overall"], annotators=4))
    for person in range(4):
        take_part(study, number=person)
    (rating,) = exported("ratings.csv")
    assert (rating["condition"], rating["answers"], rating["mean"]) == ("all", "4", "2.5")
    assert exported("associations.csv") == []
    exported("responses.csv")
    (again,) = run("score", tmp_path / "responses.csv", "--rating", "helpful_overall", "--json")
    assert [(r["condition"], r["answers"]) for r in again["ratings"]] == [("all", 4)]


@pytest.mark.parametrize(
    ("extra", "position"), [("demographics", -2), ({"name": "demographics", "when": "start"}, 1)]
)
def test_demographics_can_each_be_declined(build_study, take_part, exported, extra, position):
    page = take_part(build_study(design={"extras": [extra]}))[position]
    assert page.count("I prefer not to say") == page.count("<fieldset") == 5
    assert exported("annotators.csv")[0]["age"] == "18 to 24"


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"kind": "choise"}, "Did you mean 'choice'"),
        ({"kind": "choice"}, "choices' is missing"),
        ({"kind": "choice", "choices": ["a", "a"]}, "'a' is listed twice"),
        ({"kind": "battery", "statements": ["a", "b"], "reversed": [3]}, "is no statement"),
        ({"kind": "number", "min": 5, "max": 5}, "max should be more"),
        ({"kind": "words", "when": "end"}, "is about an item"),
        ({"labels": ["a", "b"], "points": 3}, "2 labels for 3 points"),
        ({"when": "learning"}, "has no learning"),
        ({"name": "age", "question": None, "kind": "number"}, "write your own question"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(build_study, extra, message):
    table = {k: v for k, v in ({"name": "own", "question": "?"} | extra).items() if v is not None}
    with pytest.raises(InputError, match=f"study.toml: .*design.extras.*{message}"):
        build_study(design={"extras": [table]})


def test_no_one_is_asked_about_explanations_before_any_is_shown(build_study, tmp_path):
    early = {"name": "helpful", "when": "middle"}
    with pytest.raises(InputError, match="none is shown with a judged item or by halfway"):
        build_study(**changes_for(tmp_path, "learn_test", extras=[early]))


def test_a_change_says_that_it_leaves_out_abstentions(build_study, tmp_path, take_part):
    take_part(study := build_study(**changes_for(tmp_path, "learn_test", abstain="Unsure")))
    assert b"answered it both times" in files_of(study)["results.md"]()
    assert b"abstained either time" in files_of(study)["methods.md"]()


def test_someone_screened_out_is_in_no_summary(build_study, take_part, exported):
    study = build_study(
        design={"extras": [{"name": "age", "when": "start"}]},
        checks={"comprehension": [tiny.COMPREHENSION], "exclude": []},
    )
    take_part(study, lambda page: {"answer": 0})
    take_part(study)
    assert {row["annotators"] for row in exported("question_summaries.csv")} == {"1"}


def test_wording_that_no_longer_fits_its_page_is_reported(tmp_path):
    changes = {"design": {"extras": [{"name": "gender", "question": "Your gender?"}]}}
    path = tiny.write_study(tmp_path, phrases={"reading_signs": "Mehr + heißt mehr."}, **changes)
    signs, gender = load_study(path).notes
    assert "reading_signs speaks of + signs" in signs
    assert "'gender' has a question of its own, so it is a rating scale" in gender
