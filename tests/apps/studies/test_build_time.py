"""The estimate of a build's time. Nothing here is timed: speeds are recorded, or given."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.classifiers import speeds
from apps.classifiers.models import Explanation, StoredModel
from apps.installation.models import InstallationState
from apps.jobs.models import Job, Queue
from apps.studies.build_time import build_estimate
from ml.explain.lime import Lime
from ml.models.huggingface import HuggingFace
from ml.models.network_size import NetworkSize
from ml.study.build_costs import CostModel
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny
from tests.support.commands import run

pytestmark = pytest.mark.django_db

DISTILBERT = {"n_layers": 6, "dim": 768, "hidden_dim": 3072, "max_position_embeddings": 512}
FLAGS = {"mine": {"show": [{"block": "spans", "column": "text"}]}}


@pytest.fixture
def estimate(tmp_path):
    def estimate(backbone=None, **changes):
        path = tiny.write_study(tmp_path, backbone, **changes)
        return build_estimate(make_plan(load_study(path)))

    return estimate


def titles(estimate):
    return [step.title for step in estimate.steps]


def test_the_arithmetic_follows_the_configuration_and_the_texts():
    size = NetworkSize.from_config(DISTILBERT)
    assert size.flops(1) == pytest.approx(85e6, rel=0.01)
    assert NetworkSize.from_config({"text_config": DISTILBERT}) == size
    assert NetworkSize.from_config({"dim": "wide"}) is None
    costs = CostModel(HuggingFace(backbone="any"), size)
    assert costs.predicting([("word " * 5000,)] * 3) == 3 * size.flops(512)

    def runs(method, words):
        inputs = [("word " * words,)]
        # Faithfulness adds 11 passes. LIME's own mask makes a sample 2.5 times as long.
        return (costs.explaining(method, inputs, []) / costs.predicting(inputs) - 11) / 2.5 / 0.7

    assert runs(Lime(), 19) == pytest.approx(300, rel=0.02)
    assert runs(Lime(), 37) == pytest.approx(1050, rel=0.04)
    assert runs(Lime(precision="fp32"), 3) == pytest.approx(7, rel=0.05)


def test_a_build_gives_its_time_first_and_stored_work_is_left_out(estimate, backbone, tmp_path):
    changes = {
        "design": {"conditions": ["pe", "gb", "mine"], "sampling": "balanced"},
        "model": {"epochs": 1, "settling_steps": 0},
        "conditions": FLAGS,
    }
    assert titles(estimate(backbone, **changes)) == [
        "Loading the model",
        "Training the model",
        "Predicting 8 rows",
        "Explaining with pe",
        "Explaining with gb",
        "Measuring the faithfulness of your explanations",
    ]
    (values,) = run("study", "build", tmp_path / "study.toml", "--estimate", "--json")
    assert values["seconds"] == sum(step["seconds"] for step in values["steps"])
    assert (values["calls"], Job.objects.count()) == (0, 0)

    out, log = io.StringIO(), io.StringIO()
    call_command("study", "build", tmp_path / "study.toml", "--json", stdout=out, stderr=log)
    assert json.loads(out.getvalue())["slug"] == "tiny"
    assert log.getvalue().startswith("The build should take about ")
    assert "\nThis is a rough estimate" in log.getvalue()

    assert estimate(backbone, slug="next", **changes).steps == []
    Explanation.objects.filter(content__method="gb")[:1].get().card_set.update(explanation=None)
    Explanation.objects.filter(card=None).delete()
    assert titles(estimate(backbone, **changes)) == ["Loading the model", "Explaining with gb"]

    # The tiny model's predictions were too few to time, but a million more would not be.
    assert InstallationState.load().model_speed is None
    inputs, stored = [("a film of snow",)] * 10**6, StoredModel.objects.get()
    speeds.speed_record(classifier_id=stored.pk, inputs=inputs, seconds=2)
    speed = estimate(backbone, **changes).speed
    assert speed.flops_per_second == 10**6 * speeds.stored_size(stored).flops(6) / 2


def test_workers_share_the_methods_but_not_the_training(estimate, backbone, settings):
    InstallationState.store(model_speed={"device": "cuda:0", "flops_per_second": 1e6})
    now, minute = timezone.now(), timedelta(minutes=1)
    for start in (0, 1, 4):
        times = {"started_at": now + start * minute, "finished_at": now + (start + 2) * minute}
        Job.objects.create(key=start, payload={}, queue=Queue.GPU, state=Job.State.DONE, **times)
    settings.REDIS_URL = ""
    alone = estimate(backbone, design={"conditions": ["lime"]})
    settings.REDIS_URL = "redis://unused"
    shared = estimate(backbone, design={"conditions": ["lime"]})
    pairs = zip(alone.steps, shared.steps, strict=True)
    assert [alone.seconds_of(a) / shared.seconds_of(b) for a, b in pairs] == [1, 1, 1, 2]
    assert "for 2 workers" in shared.basis
    assert "(cuda:0)" in shared.basis


def test_it_says_what_it_cannot_know(estimate, operators_endpoint):
    assert estimate().text() == "The build has no model work left to do."
    assert "taken to be that of BERT-base" in estimate("nobody/not-downloaded").basis
    model = {"kind": "llm", "backbone": None, "endpoint": True}
    remote = estimate(model=model, items={"output": None}, design={"conditions": ["self_explain"]})
    assert remote.text().splitlines() == [
        "The build's time cannot be estimated.",
        "  Predicting 8 rows: unknown, since the endpoint sets the pace",
        "  Explaining with self_explain: unknown, since the endpoint sets the pace",
    ]
    assert operators_endpoint.bodies == []
