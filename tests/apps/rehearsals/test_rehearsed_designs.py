"""Every kind of study can be rehearsed, and its scripts leave what people would."""

import pytest

from apps.annotate.seat_pages import pages_of
from apps.rehearsals.services import rehearsal_create
from apps.results.exports import files_of
from apps.results.records import record_of
from tests.support import designs, every_kind, protocols
from tests.support.scripted import read_csv

pytestmark = pytest.mark.django_db

GRADES = [
    {"text": f"{how} {label}", "label": label}
    for label in ("Cold", "Hot")
    for how in ("Surely", "Maybe")
]
CHECKS = {
    "comprehension": [{"question": "What?", "choices": ["This", "That"], "answer": "That"}],
    **{"tries": 3, "attention": 2, "min_seconds": 60, "exclude": ["attention", "speeding"]},
}
STUDIES = {
    **{
        name: (designs.changes_for, {"name": name})
        for name in ("advice within", "compare", "ratings", "annotation")
    },
    **{
        name: (protocols.changes_for, {"name": name})
        for name in ("learn_test", "counterfactual", "within")
    },
    "options": (every_kind.multiple_choice, {"shuffle_options": True, "protocol": "advice"}),
    "graded": (designs.changes_for, {"name": "advice", "choices": GRADES}),
    "every question": (every_kind.every_question, {}),
}


@pytest.mark.parametrize("name", STUDIES)
def test_each_page_has_an_answer_that_its_form_could_give(build_study, tmp_path, name):
    changes_for, options = STUDIES[name]
    original = build_study(**changes_for(tmp_path, **options))
    gains = {} if name == "annotation" else {original.protocol.conditions[-1]: 0.1}

    copy = rehearsal_create(original, gains=gains).study

    for annotator in copy.annotators.all():
        for placed, trial in zip(
            pages_of(annotator.seat).pages, annotator.trials.all(), strict=True
        ):
            assert placed.page.questionnaire_id == annotator.seat.questionnaire_id
            assert (trial.kind, trial.card_id) == (placed.page.kind, placed.page.card_id)
            for question in placed.content.questions:
                if question.is_extra:
                    assert question.is_answer(trial.answers[question.name])
                else:
                    assert (trial.answer, question.chosen_text(trial.answers)) in question.offered
    record = record_of(copy)
    assert len(record.responses) == copy.seats.count() * copy.protocol.answers
    assert record.analysis.simulated
    assert not record.is_running


def test_checks_are_passed_at_the_first_try_and_no_script_speeds(build_study, exported):
    original = build_study(checks=CHECKS, practice={"items": 1})

    copy = rehearsal_create(original, gains={}).study

    checks = exported("checks.csv", copy.slug)
    assert [row["kind"] for row in checks[:4]] == ["comprehension", "practice", *["attention"] * 2]
    assert {row["correct"] for row in checks} == {"true"}
    people = exported("annotators.csv", copy.slug)
    assert {(row["flags"], row["failed_checks"]) for row in people} == {("", "0")}
    assert all(float(row["minutes"]) > 4 for row in people)


def test_a_bonus_is_earned_for_each_right_answer_in_time(build_study, tmp_path):
    original = build_study(**designs.changes_for(tmp_path, "stakes"))
    copy = rehearsal_create(original, gains={}).study
    right = sum(r.answer == r.gold and not r.late for r in record_of(copy).responses)
    assert sum(a.bonus_earned for a in copy.annotators.all()) == 5 * right > 0


def test_a_condition_is_answered_about_its_own_model(build_study, tmp_path):
    changes = every_kind.every_block(tmp_path)
    changes["conditions"] = {"Rival": {"show": ["output"], "output": "rival"}}
    changes["design"] |= {"conditions": ["ne", "Rival"], "items": 8, "annotators": 10}

    copy = rehearsal_create(build_study(**changes), gains={"Rival": 0.25}).study

    assert copy.own_models.get().condition == "Rival"
    answers = [r.answer for r in record_of(copy).responses if r.condition == "Rival"]
    assert answers.count("Hot") > 0.85 * len(answers)


def test_every_export_is_marked_and_free_text_names_its_script(build_study, tmp_path):
    changes = every_kind.every_question(tmp_path, protocol="advice", annotators=4)
    files = files_of(rehearsal_create(build_study(**changes), gains={}).study)

    tables = {}
    for name in (name for name in files if name.endswith(".csv")):
        (tmp_path / name).write_bytes(files[name]())
        tables[name] = read_csv(tmp_path / name)
        assert all(row["simulated"] == "true" for row in tables[name]), name
    assert tables["reliance.csv"][0]["switch"]
    assert all("A script wrote this" in str(row) for row in tables["free_text.csv"])
    assert len(tables["free_text.csv"]) == 4
    assert b"simulated = true" in files["study.toml"]()


def test_a_language_models_replies_are_copied_without_asking_it(build_study, operators_endpoint):
    original = build_study(model={"kind": "llm", "endpoint": True}, items={"output": None})
    operators_endpoint.reply = None

    copy = rehearsal_create(original, gains={}).study

    assert copy.transcript.exchanges == original.transcript.exchanges
    assert copy.transcript.pk != original.transcript.pk
