"""A rehearsal is a closed, simulated copy, and its original stays as it was."""

import io

import pytest
from django.apps import apps
from django.core.management import call_command

from apps.accounts.projects import project_create
from apps.annotate.models import Trial
from apps.annotate.quality import annotator_exclude
from apps.jobs.models import Job
from apps.lifecycle.deleting import study_delete
from apps.lifecycle.study_sets import StudySet
from apps.rehearsals.models import Rehearsal
from apps.rehearsals.selectors import rehearsals_of
from apps.rehearsals.services import rehearsal_create, rehearsal_delete
from apps.results.exports import files_of
from apps.results.services import scores_request
from apps.studies.models import Study
from apps.studies.seats import seats_raise
from ml.errors import InputError
from ml.study.fieldwork import Recruiting
from tests.support import designs
from tests.support.commands import run
from tests.support.people import member

pytestmark = pytest.mark.django_db

DESIGN = {"conditions": ["ne", "Output"], "questions": ["accuracy"], "annotators": 2}
CONDITIONS = {"Output": {"show": ["output"]}}


@pytest.fixture
def build(build_study):
    return lambda **changes: build_study(**{"design": DESIGN, "conditions": CONDITIONS} | changes)


def rehearse(*options, slug="tiny"):
    (made,) = run("study", "rehearse", slug, *options, "--json")
    return Study.objects.get(slug=made["slug"])


def stored():
    ours = [model for model in apps.get_models() if model.__module__.startswith("apps.")]
    return {model: list(model.objects.order_by("pk").values()) for model in ours}


def test_the_copy_is_full_closed_and_scored_and_the_original_is_unopened(build):
    original = build(opened=False)

    (made,) = run("study", "rehearse", "tiny", "--gain", "output=10", "--json")

    copy = Study.objects.get(slug="tiny-rehearsal")
    assert made == {
        **{"slug": "tiny-rehearsal", "seats": 4, "join_path": copy.join_path},
        "model_accuracy": original.model_accuracy,
    }
    assert (copy.state, copy.is_simulated, copy.project) == ("closed", True, original.project)
    assert copy.rehearsal.gains == {"Output": 0.1}
    assert [a.status for a in copy.annotators.all()] == ["finished"] * 4
    assert not scores_request(copy.pk)
    assert not Job.objects.filter(payload__study_id=copy.pk).exists()
    original.refresh_from_db()
    assert (original.state, original.annotators.count()) == ("unopened", 0)


def test_it_shares_no_answer_link_or_code_with_a_running_study(build, finish, exported):
    build(slug="other")
    recruiting = {"completion_code": "PAYME", "return_code": "BACK", "exclusive_of": ["other"]}
    recruiting |= {"platform": "prolific", "completion_url": "https://example.org/{code}"}
    original = build(recruiting=recruiting)
    person, before = finish(original, "?PROLIFIC_PID=" + "a" * 24), stored()

    copy = rehearse()

    assert person.pseudonym not in {
        row["annotator"] for row in exported("responses.csv", copy.slug)
    }
    assert (copy.completion_code, copy.return_code, copy.recruiting) == ("", "", Recruiting())
    assert copy.join_code != original.join_code
    assert copy.fingerprint != original.fingerprint
    annotator_exclude(copy.annotators.first(), reason="A test", by="me")
    rehearsal_delete(copy.rehearsal)
    assert stored() == before


def test_no_person_can_join_even_with_more_seats(build, client):
    build()
    copy = rehearse()
    run("study", "seats", copy.slug, "--each", 3, "--json")
    with pytest.raises(InputError, match="is a rehearsal, so it stays closed"):
        run("study", "resume", copy.slug)
    run("study", "open", copy.slug, "--json")
    client.post(copy.join_path)
    assert copy.annotators.count() == 4


def test_the_same_request_gives_the_same_copy_and_any_other_a_new_one(build):
    build()
    first = rehearse("--gain", "Output=0.1")
    assert rehearse("--gain", "Output=10%", "--gain", "NE=0", "--annotators", 2) == first
    others = [rehearse(*options) for options in [(), ("--seed", 1), ("--annotators", 1)]]
    assert [each.slug for each in others] == [f"tiny-rehearsal-{n}" for n in (2, 3, 4)]
    assert others[-1].seats.count() == 2


def test_a_long_slug_is_cut_to_fit(build):
    slug = build(slug="s" * 80).slug
    made = [rehearse("--seed", seed, slug=slug).slug for seed in (0, 1)]
    assert made == ["s" * 70 + "-rehearsal", "s" * 68 + "-rehearsal-2"]


def test_a_seed_gives_the_same_answers_again(build):
    build()
    answers = files_of(copy := rehearse())["responses.csv"]()
    rehearsal_delete(copy.rehearsal)
    assert files_of(rehearse())["responses.csv"]() == answers


def test_further_seats_are_those_that_the_original_would_add(build):
    def order(study):
        rows = {p.pk: p.card.item.row for q in study.questionnaires.all() for p in q.pages.all()}
        return [
            (s.questionnaire.condition, [rows[e[0]] for e in s.pages]) for s in study.seats.all()
        ]

    original = build(design=DESIGN | {"pool": 8})
    copy = rehearse("--annotators", 5)
    assert (original.seats.count(), copy.design.annotators) == (4, 5)
    seats_raise(original, 5)
    assert order(copy) == order(original)


def test_it_outlives_a_rebuild_and_the_deletion_of_its_original(build):
    build(opened=False)
    first = rehearse()
    assert not first.rehearsal.is_of_earlier_build
    rebuilt = build(opened=False, title="Another title")
    assert rehearse() != first
    assert [each.is_of_earlier_build for each in rehearsals_of(rebuilt)] == [False, True]

    study_delete(StudySet(rebuilt.project, "tiny"), by=member("owner"))
    elsewhere = build(opened=False)
    Study.objects.filter(slug="tiny").update(project=project_create(name="Other", owner=None))
    elsewhere.refresh_from_db()
    assert [each.original for each in Rehearsal.objects.all()] == [None, None]
    assert not rehearsals_of(elsewhere)


@pytest.mark.parametrize(
    ("name", "condition", "message"),
    [("annotation", "ne", "gain cannot be simulated"), ("compare", "Brief", "45 is the most")],
)
def test_a_gain_that_the_design_cannot_show_is_refused(
    build_study, tmp_path, name, condition, message
):
    with pytest.raises(InputError, match=message):
        rehearsal_create(build_study(**designs.changes_for(tmp_path, name)), gains={condition: 0.5})


def test_a_rehearsal_an_import_and_too_many_answers_are_refused(build, tmp_path):
    original = build()
    with pytest.raises(InputError, match=r"a rehearsal already\. Rehearse its original, 'tiny'"):
        rehearse(slug=rehearse().slug)
    with pytest.raises(InputError, match=r"50,000 annotators\. That is 25,000 in each"):
        rehearsal_create(original, gains={}, annotators=25_001)
    run("study", "bundle", "tiny", "--out", tmp_path / "tiny.zip", "--json")
    run("study", "import", tmp_path / "tiny.zip", "--slug", "theirs", "--json")
    with pytest.raises(InputError, match="imported from a bundle"):
        rehearse(slug="theirs")


def test_a_failure_leaves_no_part_of_a_copy(build, monkeypatch):
    build()
    before = stored()
    monkeypatch.setattr("apps.rehearsals.answering.bonus_record", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rehearse()
    assert stored() == before


def test_the_demo_has_one_rehearsal_and_no_simulated_answer_of_its_own(build):
    demo = build(slug="demo", design=DESIGN | {"conditions": ["ne"]})
    for _ in range(2):
        call_command("demo", "--no-serve", stdout=(out := io.StringIO()), stderr=io.StringIO())
    assert "/studies/demo-rehearsal/\n              (simulated results" in out.getvalue()
    assert Rehearsal.objects.get().original == demo
    assert not Trial.objects.filter(annotator__study=demo).exists()
