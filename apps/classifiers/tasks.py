"""Jobs that run a model. Each loads its rows, calls `ml` and stores what comes back."""

import shutil
from typing import Any

from apps.corpora.models import Example
from apps.corpora.services import corpus_examples
from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import task
from ml.data.labels import Labels
from ml.explain.registry import parse_method
from ml.models.registry import parse_model

from .models import Classifier, Explanation, Predictions
from .storage import checkpoint_folder, model_open, model_stored


@task("train", Queue.GPU)
def train(
    lease: Lease,
    *,
    key: str,
    settings: dict[str, Any],
    labels: list[list[str]],
    corpus_id: int | None,
    seed: int,
) -> None:
    kind = parse_model(settings)
    examples = corpus_examples(corpus_id) if corpus_id else []
    checkpoints = checkpoint_folder(key)
    model = kind.build(Labels.from_pairs(labels), examples, seed, lease.progress, checkpoints)
    with model_stored(model, kind) as (folder, files_digest), lease.finishing():
        Classifier.objects.get_or_create(
            key=key, defaults={"settings": settings, "folder": folder, "files_digest": files_digest}
        )
    shutil.rmtree(checkpoints, ignore_errors=True)


@task("predict", Queue.GPU)
def predict(lease: Lease, *, classifier_id: int, corpus_id: int) -> None:
    model = model_open(Classifier.objects.get(pk=classifier_id).folder)
    inputs = [example.texts for example in corpus_examples(corpus_id)]
    outputs = model.predict(inputs, lease.progress).argmax(1).tolist()
    with lease.finishing():
        Predictions.objects.get_or_create(
            classifier_id=classifier_id, corpus_id=corpus_id, defaults={"outputs": outputs}
        )


@task("explain", Queue.GPU)
def explain(
    lease: Lease,
    *,
    classifier_id: int,
    example_id: int,
    target: int,
    method: str,
    settings: dict[str, Any],
    method_key: str,
) -> None:
    model = model_open(Classifier.objects.get(pk=classifier_id).folder)
    texts = tuple(Example.objects.get(pk=example_id).texts)
    content = parse_method(method, settings).explain(model, texts, target)
    with lease.finishing():
        Explanation.objects.get_or_create(
            classifier_id=classifier_id,
            example_id=example_id,
            method_key=method_key,
            defaults={"content": content},
        )
