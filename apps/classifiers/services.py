"""Models, predictions and explanations: each is made by a job if it is not stored already."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache

from apps.corpora.models import Corpus
from apps.corpora.services import corpus_digest, corpus_examples, corpus_store
from apps.jobs.models import Job
from apps.jobs.services import job_enqueue
from apps.jobs.waiting import jobs_wait
from ml.data.examples import Example
from ml.data.labels import Labels
from ml.data.words import Texts
from ml.explain.base import Method
from ml.hashing import digest
from ml.models import base
from ml.models.base import ModelKind
from ml.models.huggingface import HuggingFace
from ml.models.huggingface.classes import output_names
from ml.models.llm import LLM
from ml.models.registry import parse_model
from ml.models.saving import MANIFEST
from ml.progress import Progress
from ml.study.edits import Edit

from .models import Explanation, Predictions, StoredEvaluation, StoredModel, Substitutions
from .storage import model_json

_ANY_LABELS = Labels(("0", "1"), ("0", "1"))
_IDENTITY_CACHE_SECONDS = 120


def classifier_obtain(
    *,
    kind: ModelKind,
    labels: Labels,
    train: Sequence[Example],
    seed: int,
    owner: str,
    progress: Progress,
) -> StoredModel:
    if not isinstance(kind, LLM):
        corpus = corpus_store(examples=train, labels=labels) if kind.trains else None
        return _saved(kind, labels, corpus, seed, owner, progress)
    # Researchers try many prompts, so those share one copy of the weights.
    bare = _saved(kind.bare, _ANY_LABELS, None, 0, owner, progress)
    key, fields = _prompted(bare, kind, labels, train, seed)
    return StoredModel.objects.get_or_create(key=key, defaults=fields)[0]


def classifier_find(
    *, kind: ModelKind, labels: Labels, train: Sequence[Example], seed: int
) -> StoredModel | None:
    """Return the model that `classifier_obtain` would find stored, for the sake of an estimate."""

    def find(of: ModelKind, its_labels: Labels) -> StoredModel | None:
        # A folder's identity is a hash of its weights, and a page asks again after each change.
        identity = cache.get_or_set(digest(of.model_dump()), of.identity, _IDENTITY_CACHE_SECONDS)
        corpus = corpus_digest(train, labels) if of.trains else None
        return StoredModel.objects.filter(key=_key(identity, its_labels, corpus, seed)).first()

    if not isinstance(kind, LLM):
        return find(kind, labels)
    if (bare := find(kind.bare, _ANY_LABELS)) is None:
        return None
    return StoredModel.objects.filter(key=_prompted(bare, kind, labels, train, seed)[0]).first()


def _key(identity: object, labels: Labels, corpus: str | None, seed: int) -> str:
    return digest(identity, labels.pairs(), (corpus, seed) if corpus else None)


def _prompted(
    bare: StoredModel, kind: LLM, labels: Labels, train: Sequence[Example], seed: int
) -> tuple[str, dict[str, Any]]:
    """Return the key and the fields of a language model with its prompt."""
    examples = kind.worked_examples(train, seed)
    fields = {
        "settings": kind.model_dump(),
        "folder": bare.folder,
        "files_digest": bare.files_digest,
        "model_hash": kind.prompted_hash(bare.model_hash, labels, examples),
        "prompt": {"labels": labels.pairs(), "examples": examples},
    }
    return digest("prompted", bare.key, fields), fields


def _saved(
    kind: ModelKind, labels: Labels, train: Corpus | None, seed: int, owner: str, progress: Progress
) -> StoredModel:
    key = _key(kind.identity(), labels, train.digest if train else None, seed)
    if not StoredModel.objects.filter(key=key).exists():
        job = job_enqueue(
            "train",
            title=f"{'Training' if kind.trains else 'Loading'} the {kind.title} model",
            owner=owner,
            key=key,
            settings=kind.model_dump(),
            labels=labels.pairs(),
            corpus_id=train.pk if train else None,
            seed=seed,
        )
        jobs_wait([job], progress, owner=owner)
    return StoredModel.objects.get(key=key)


def classifier_check_classes(
    *, classifier: StoredModel, outputs: Sequence[int | None], gold: Sequence[int | None]
) -> None:
    """Raise InputError if the gold labels show that the model's outputs were misread.

    This is not part of a job, so that it also checks results that were stored earlier.
    """
    kind = parse_model(classifier.settings)
    if isinstance(kind, HuggingFace):
        head = output_names(model_json(classifier.folder, "config.json").get("id2label"))
        labels = Labels.from_pairs(model_json(classifier.folder, MANIFEST)["labels"])
        kind.check_head(head, labels, outputs, gold)


def predictions_obtain(
    *,
    classifier: StoredModel,
    corpus: Corpus,
    owner: str,
    progress: Progress,
    needs_confidences: bool = False,
) -> Predictions:
    stored = Predictions.objects.filter(classifier=classifier, corpus=corpus)
    if needs_confidences:
        stored = stored.filter(confidences__isnull=False)
    if not stored.exists():
        job = job_enqueue(
            "predict",
            title="Predicting",
            owner=owner,
            classifier_id=classifier.pk,
            corpus_id=corpus.pk,
        )
        jobs_wait([job], progress, owner=owner)
    return stored.get()


def substitutions_obtain(
    *, source: str, settings: dict[str, Any], corpus: Corpus, owner: str, progress: Progress
) -> list[Edit]:
    """Return a masked language model's edits of a corpus, making them if they are not stored.

    `settings` has everything that determines the edits, including `words`, `tries` and `seed`.
    """
    stored = Substitutions.objects.filter(key=(key := digest(settings, corpus.digest)))
    if not stored.exists():
        job = job_enqueue(
            "substitute",
            title="Editing",
            owner=owner,
            key=key,
            source=source,
            corpus_id=corpus.pk,
            **{name: settings[name] for name in ("words", "tries", "seed")},
        )
        jobs_wait([job], progress, owner=owner)
    return [Edit(row, tuple(texts)) for row, texts in stored.get().edits]


def evaluation_obtain(
    *, classifier: StoredModel, train: Corpus | None, corpus: Corpus, owner: str, progress: Progress
) -> base.Evaluation:
    stored = StoredEvaluation.objects.filter(classifier=classifier, corpus=corpus)
    if not stored.exists():
        job = job_enqueue(
            "evaluate",
            title="Evaluating",
            owner=owner,
            classifier_id=classifier.pk,
            train_id=train.pk if train else None,
            corpus_id=corpus.pk,
        )
        jobs_wait([job], progress, owner=owner)
    evaluation = base.Evaluation(**json.loads(stored.get().content))
    gold = [example.label for example in corpus_examples(corpus.pk)]
    classifier_check_classes(classifier=classifier, outputs=evaluation.outputs, gold=gold)
    return evaluation


@dataclass(frozen=True)
class PendingExplanations:
    """One method's explanations of some rows, and the jobs that make those not yet stored."""

    title: str
    owner: str
    keys: dict[int, str]
    jobs: list[Job]

    def wait(self, progress: Progress) -> dict[int, Explanation]:
        """Wait for the jobs, and return the explanations by row."""
        jobs_wait(self.jobs, progress, owner=self.owner)
        found = Explanation.objects.in_bulk(self.keys.values(), field_name="key")
        return {row: found[key] for row, key in self.keys.items()}


def explanation_key(classifier: StoredModel, method: Method, texts: Texts, target: int) -> str:
    return digest(classifier.model_hash, method.name, method.significant_values(), texts, target)


def explanations_ask(
    *,
    classifier: StoredModel,
    items: Sequence[Example],
    outputs: Mapping[int, int],
    method: Method,
    owner: str,
    train: Corpus | None = None,
) -> PendingExplanations:
    """Queue jobs for the explanations that are not stored.

    `outputs` gives the class to explain, by row. `train` is for a method that reads those rows.
    """
    title, settings = f"Explaining with {method.name}", method.model_dump()
    keys = {i.row: explanation_key(classifier, method, i.texts, outputs[i.row]) for i in items}
    stored = Explanation.objects.only("key").in_bulk(keys.values(), field_name="key")
    # Jobs are cut from all the items, so that a resumed build asks for the same jobs as before.
    size = method.items_per_job
    parts = [items[start : start + size] for start in range(0, len(items), size)]
    jobs = [
        job_enqueue(
            "explain",
            title=title,
            owner=owner,
            classifier_id=classifier.pk,
            method=method.name,
            settings=settings,
            items=[
                {"key": keys[i.row], "row": i.row, "texts": i.texts, "target": outputs[i.row]}
                for i in part
            ],
            **({"train_id": train.pk} if train else {}),
        )
        for part in parts
        if any(keys[item.row] not in stored for item in part)
    ]
    return PendingExplanations(title, owner, keys, jobs)
