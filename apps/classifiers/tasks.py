"""Jobs that run a model. Each loads its rows, calls `ml` and stores what comes back."""

import json
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from apps.corpora.services import corpus_examples
from apps.jobs.leases import Lease, LeaseLost
from apps.jobs.models import Queue
from apps.jobs.services import task
from ml.data.labels import Labels
from ml.errors import InputError
from ml.explain.faithfulness import faithfulness_of_given
from ml.explain.registry import parse_method
from ml.models import base
from ml.models.llm import LLM
from ml.models.llm.access import EndpointError
from ml.models.llm.classifier import PromptedClassifier
from ml.models.llm.follow_ups import FollowUpRequest
from ml.models.registry import parse_model
from ml.models.resident import release_resident_model

from .models import (
    Explanation,
    Predictions,
    PromptResult,
    StoredEvaluation,
    StoredFaithfulness,
    StoredModel,
    Substitutions,
)
from .speeds import speed_record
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
    kind = parse_model(settings).as_in_format1()
    examples = corpus_examples(corpus_id) if corpus_id else []
    checkpoints = checkpoint_folder(key)
    release_resident_model()
    model = kind.build(Labels.from_pairs(labels), examples, seed, lease.progress, checkpoints)
    history = [list(epoch.items()) for epoch in model.history]
    # A language model is stored bare, and each prompt's hash is derived from that of its weights.
    model_hash = model.model.hash if isinstance(model, PromptedClassifier) else model.hash
    row = {"settings": settings, "model_hash": model_hash, "history": history}
    with model_stored(model, kind) as (folder, files_digest):
        row |= {"folder": folder, "files_digest": files_digest}
        lease.finish(lambda: StoredModel.objects.get_or_create(key=key, defaults=row))
    shutil.rmtree(checkpoints, ignore_errors=True)


@task("predict", Queue.GPU)
def predict(lease: Lease, *, classifier_id: int, corpus_id: int) -> None:
    inputs = [example.texts for example in corpus_examples(corpus_id)]
    model = _model(classifier_id)
    started = time.perf_counter()
    probabilities = model.predict(inputs, lease.progress)
    seconds = time.perf_counter() - started
    results = {
        "outputs": probabilities.argmax(1).tolist(),
        "confidences": probabilities.max(1).tolist(),
    }
    lease.finish(
        lambda: Predictions.objects.update_or_create(
            classifier_id=classifier_id, corpus_id=corpus_id, defaults=results
        )
    )
    speed_record(classifier_id=classifier_id, inputs=inputs, seconds=seconds)


@task("substitute", Queue.GPU)
def substitute(lease: Lease, *, key: str, source: str, corpus_id: int, **settings: int) -> None:
    from ml.models.substitution import substitutions

    examples = corpus_examples(corpus_id)
    release_resident_model()
    made = substitutions(source, [e.texts for e in examples], progress=lease.progress, **settings)
    edits = [[e.row, texts] for e, its in zip(examples, made, strict=True) for texts in its]
    lease.finish(lambda: Substitutions.objects.get_or_create(key=key, defaults={"edits": edits}))


@task("evaluate", Queue.GPU)
def evaluate(lease: Lease, *, classifier_id: int, train_id: int | None, corpus_id: int) -> None:
    kind = parse_model(StoredModel.objects.get(pk=classifier_id).settings).as_in_format1()
    train, items = corpus_examples(train_id) if train_id else [], corpus_examples(corpus_id)
    content = json.dumps(asdict(kind.evaluate(_model(classifier_id), train, items, lease.progress)))
    lease.finish(
        lambda: StoredEvaluation.objects.get_or_create(
            classifier_id=classifier_id, corpus_id=corpus_id, defaults={"content": content}
        )
    )


@task("explain", Queue.GPU)
def explain(
    lease: Lease,
    *,
    classifier_id: int,
    method: str,
    settings: dict[str, Any],
    items: list[dict[str, Any]],
    train_id: int | None = None,
) -> None:
    stored = Explanation.objects.in_bulk([item["key"] for item in items], field_name="key")
    missing = [item for item in items if item["key"] not in stored]
    model, explainer = _model(classifier_id), parse_method(method, settings).as_in_format1()
    if explainer.model_dump().get("source") != settings.get("source"):
        raise InputError(
            f"The worker has another version of the method {method!r} than the build has. Install "
            "the same one for both, and restart the worker."
        )
    if train_id:
        explainer = explainer.with_training_rows(corpus_examples(train_id))
    store = partial(Explanation.objects.bulk_create, ignore_conflicts=True)

    def make(part: list[dict[str, Any]]) -> list[Explanation]:
        inputs, targets = [tuple(i["texts"]) for i in part], [i["target"] for i in part]
        contents = explainer.explain_all(
            model, inputs, targets, faithfulness=True, progress=lease.progress
        )
        return [
            Explanation(key=i["key"], classifier_id=classifier_id, texts=i["texts"], content=made)
            for i, made in zip(part, contents, strict=True)
        ]

    try:
        made = make(missing)
    except (LeaseLost, EndpointError):
        raise
    except Exception:
        # Retry one item at a time, to name the item at fault and to keep the others' explanations.
        made, errors = [], []
        for item in missing:
            try:
                lease.save_partial(partial(store, make([item])))
            except (LeaseLost, EndpointError):
                raise
            except Exception as error:
                error.add_note(f"Row {item['row']} of [items]:")
                errors.append(error)
        if errors:
            raise errors[0] from None
    lease.finish(partial(store, made))


@task("measure_faithfulness", Queue.GPU)
def measure_faithfulness(
    lease: Lease, *, classifier_id: int, seed: int, items: list[dict[str, Any]]
) -> None:
    stored = StoredFaithfulness.objects.in_bulk([item["key"] for item in items], field_name="key")
    model, rows = _model(classifier_id), []
    for item in (item for item in items if item["key"] not in stored):
        given = tuple(item["texts"]), item["target"], item["scores"]
        measures = faithfulness_of_given(
            model, *given, seed, lease.progress, is_selection=item["is_selection"]
        )
        rows.append(StoredFaithfulness(key=item["key"], measures=measures))
    lease.finish(lambda: StoredFaithfulness.objects.bulk_create(rows, ignore_conflicts=True))


@task("answer", Queue.GPU)
def answer(lease: Lease, *, classifier_id: int, is_reversed: bool, items: list[list[Any]]) -> None:
    missing, model = _without_results(items), _model(classifier_id)
    assert isinstance(model, PromptedClassifier)
    inputs = list(map(tuple, missing.values()))
    _finish(lease, missing, model.answers(inputs, lease.progress, is_reversed=is_reversed))


@task("follow_up", Queue.GPU)
def follow_up(
    lease: Lease, *, classifier_id: int, template: str, count: int, items: list[list[Any]]
) -> None:
    missing, writer = _without_results(items), _model(classifier_id)
    assert isinstance(writer, PromptedClassifier)
    request = FollowUpRequest(template, count, writer.kind.fields)
    inputs = [(tuple(texts), explanation) for texts, explanation in missing.values()]
    written = request.write(writer.model, inputs, writer.kind.max_tokens, lease.progress)
    _finish(lease, missing, written)


def _without_results(items: list[list[Any]]) -> dict[str, Any]:
    stored = PromptResult.objects.only("key").in_bulk([key for key, _ in items], field_name="key")
    return {key: value for key, value in items if key not in stored}


def _finish(lease: Lease, keys: Iterable[str], results: Sequence[Any]) -> None:
    rows = [PromptResult(key=k, content=asdict(r)) for k, r in zip(keys, results, strict=True)]
    lease.finish(lambda: PromptResult.objects.bulk_create(rows, ignore_conflicts=True))


def _model(classifier_id: int) -> base.Classifier:
    classifier = StoredModel.objects.get(pk=classifier_id)
    model = model_open(classifier.folder, classifier.files_digest)
    if not (isinstance(model, PromptedClassifier) and (prompt := classifier.prompt)):
        return model
    kind, labels = LLM.model_validate(classifier.settings), Labels.from_pairs(prompt["labels"])
    return PromptedClassifier(model.model, kind, labels, prompt["examples"])
