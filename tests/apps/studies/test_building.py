from itertools import compress

import pytest
from django.conf import settings

from apps.classifiers.models import Explanation, StoredModel
from apps.jobs.models import Job
from apps.jobs.waiting import JobFailed
from apps.studies import writing
from apps.studies.models import Card, Item, Study
from ml.errors import InputError
from ml.explain.guided_backprop import GuidedBackprop
from ml.explain.lime import Lime
from tests.support import tiny

pytestmark = pytest.mark.django_db


def test_a_build_gives_both_questionnaires_in_all_seven_conditions(build_study, backbone):
    study = build_study(backbone, design={"annotators": 3})
    assert (study.questionnaires.count(), study.seats.count()) == (14, 42)
    assert (study.model_accuracy, study.evaluated_rows) == (0.75, 8)
    assert study.cautions == []
    assert (Card.objects.count(), Explanation.objects.count()) == (7 * 4, 5 * 4)
    for card in Card.objects.exclude(condition="ne"):
        assert card.explanation.texts == card.item.texts
        assert card.explanation.content["model_hash"] == study.classifier.model_hash
        assert card.explanation.content["target"] == card.item.model_output


def test_an_existing_classifier_needs_no_training_data(build_study, backbone):
    study = build_study(backbone, train=None, model={"kind": "huggingface"})
    assert {q.condition for q in study.questionnaires.all()} == {"ne", "lime", "ig", "gb"}
    assert study.model_accuracy == 0.75


def test_a_study_of_an_mrd_model_explains_that_one_model_in_every_condition(build_study):
    study = build_study("gru", model={"kind": "mrd"} | tiny.MRD)
    assert {q.condition for q in study.questionnaires.all()} == {"ne", "lime", "ig", "mrd"}
    assert (StoredModel.objects.count(), study.own_models.count(), study.cautions) == (1, 0, [])
    for card in Card.objects.filter(condition="mrd"):
        shown = " ".join(string for string, mark in card.blocks[0].texts[0] if mark).split()
        content = card.explanation.content
        assert shown == list(compress(content["words"], content["scores"]))
    assert not any((settings.HOME / "checkpoints").iterdir())


@pytest.mark.usefixtures("selecting_nothing")
def test_a_collapsed_selector_draws_a_warning(build_study):
    model = tiny.OFFLINE_MRD | {"epochs": 1}
    (caution,) = build_study("gru", model=model, design={"conditions": ["mrd"]}).cautions
    assert "collapsed to an empty selection" in caution


def test_an_external_model_is_its_column_of_outputs(build_study):
    study = build_study(design={"items": 8})
    assert [item.model_output for item in study.items.order_by("row")] == [0, 1] * 4
    assert study.model_accuracy == 0.75
    assert not Job.objects.exists()


def test_an_interrupted_build_leaves_no_study_and_resumes(build_study, backbone, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Lime, "run", interrupt)
        with pytest.raises(KeyboardInterrupt):
            build_study(backbone)
    assert not Study.objects.exists()
    finished = list(Job.objects.filter(state=Job.State.DONE).values_list("pk", flat=True))

    assert build_study(backbone).seats.count() == 14
    assert [job.attempt for job in Job.objects.filter(pk__in=finished)] == [1] * (2 + 4)


def test_a_failure_while_writing_leaves_no_part_of_the_study(build_study, monkeypatch):
    monkeypatch.setattr(writing, "seats_write", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        build_study()
    assert not Study.objects.exists()
    assert not Item.objects.exists()


def test_a_second_study_reuses_the_model_and_its_explanations(build_study, backbone):
    build_study(backbone)
    jobs = Job.objects.count()
    build_study(backbone, slug="second", design={"annotators": 2})
    assert (Job.objects.count(), StoredModel.objects.count()) == (jobs, 1)


def test_an_explanation_is_computed_once_for_its_text_model_settings_and_seed(
    build_study, backbone, monkeypatch
):
    explained, run = [], Lime.run
    monkeypatch.setattr(Lime, "run", lambda *given: explained.extend(given[2]) or run(*given))

    def newly_explained(slug, **changes):
        explained.clear()
        design = {"conditions": ["lime"], "items": changes.pop("count", 8)}
        build_study(backbone, slug=slug, model={"kind": "huggingface"}, design=design, **changes)
        return len(explained)

    assert newly_explained("some", items={"rows": 5}, count=5) == 5
    assert newly_explained("all") == 3
    assert newly_explained("renamed", labels={"0": "Chilly"}) == 0
    assert newly_explained("reseeded", seed=1) == 8
    assert newly_explained("fewer", **{"explain.lime": {"samples": 50}}) == 8


def test_an_item_that_always_fails_is_named_and_keeps_no_other_from_being_explained(
    build_study, backbone, monkeypatch
):
    run, poisoned = GuidedBackprop.run, tiny.items()[2].texts
    monkeypatch.setattr(
        GuidedBackprop, "run", lambda *given: run(*given) * (1 // (poisoned not in given[2]))
    )
    with pytest.raises(JobFailed, match=r"with gb failed 3 times.* Row 3 of \[items\]: ZeroDiv"):
        build_study(backbone, design={"conditions": ["gb", "ig"], "items": 8})
    assert (Explanation.objects.count(), Study.objects.count()) == (7 + 8, 0)


def test_a_study_can_change_until_it_opens_and_never_after(build_study):
    draft = build_study(opened=False)
    opened = build_study(design={"annotators": 2})
    assert (Study.objects.count(), opened.seats.count()) == (1, 4)
    assert build_study(design={"annotators": 2}).join_path == opened.join_path == draft.join_path
    with pytest.raises(InputError, match=r"already open.*another slug"):
        build_study(design={"annotators": 3})


def test_an_item_that_was_trained_on_is_no_ones_example(build_study, backbone):
    design = {"conditions": ["pe", "random"], "items": 15, "annotators": 1}
    study = build_study(backbone, items={"file": "train.csv"}, design=design)
    examples = [example for card in Card.objects.all() for example in card.blocks[1].examples]
    shown = {"".join(string for string, _ in example.texts[0]) for example in examples}
    assert shown
    assert not shown & {item.texts[0] for item in study.items.all()}


def test_classes_in_the_wrong_order_draw_a_warning(build_study, backbone):
    model = {"kind": "huggingface", "classes": ["1", "0"]}
    (caution,) = build_study(backbone, model=model, design={"conditions": ["ne"]}).cautions
    assert "right on 25% of the rows, but would be on 75%" in caution


def test_a_guessed_order_that_the_gold_labels_contradict_must_be_stated(build_study, backbone):
    def build(classes=None):
        model = {"kind": "huggingface", "classes": classes}
        labels = {"0": None, "1": None, "Gut": "1", "Schlecht": "0"}
        items = {"file": "train.csv"}
        changes = {"labels": labels, "items": items, "design": {"conditions": ["ne"]}}
        return build_study(backbone, model=model, train=None, opened=False, **changes)

    # The second build finds the predictions stored.
    for _ in range(2):
        with pytest.raises(InputError, match=r'set model.classes = \["Schlecht", "Gut"\]\. To'):
            build()
    assert build(["Schlecht", "Gut"]).model_accuracy == 1
    assert build(["Gut", "Schlecht"]).model_accuracy == 0


def test_too_few_prototypes_draw_a_warning(build_study, backbone):
    study = build_study(backbone, model={"prototypes": 4}, design={"conditions": ["pe"]})
    assert ["PE and Random differ only in order" in caution for caution in study.cautions] == [True]


def test_examples_can_be_shown_without_their_classes(build_study, backbone):
    study = build_study(backbone, design={"conditions": ["pe"], "show_labels": False})
    examples = [example for card in Card.objects.all() for example in card.blocks[1].examples]
    assert {example.label for example in examples} == {None}
    assert "own category" not in str(study.questionnaires.first().content)
