"""Models, predictions and explanations: each is made by a job if it is not stored already."""

from collections.abc import Mapping

from apps.corpora.models import Corpus
from apps.jobs.services import job_enqueue, jobs_wait
from ml.data.labels import Labels
from ml.explain.base import Method
from ml.hashing import digest
from ml.models.base import ModelKind
from ml.progress import Progress

from .models import Classifier, Explanation, Predictions


def classifier_obtain(
    *, kind: ModelKind, labels: Labels, train: Corpus | None, seed: int, progress: Progress
) -> Classifier:
    key = digest(kind.identity(), labels.pairs(), (train.digest, seed) if train else None)
    if not Classifier.objects.filter(key=key).exists():
        job = job_enqueue(
            "train",
            key=key,
            settings=kind.model_dump(),
            labels=labels.pairs(),
            corpus_id=train.pk if train else None,
            seed=seed,
        )
        jobs_wait([job], progress)
    return Classifier.objects.get(key=key)


def predictions_obtain(*, classifier: Classifier, corpus: Corpus, progress: Progress) -> list[int]:
    stored = Predictions.objects.filter(classifier=classifier, corpus=corpus)
    if not stored.exists():
        job = job_enqueue("predict", classifier_id=classifier.pk, corpus_id=corpus.pk)
        jobs_wait([job], progress)
    return stored.get().outputs


def explanations_obtain(
    *,
    classifier: Classifier,
    corpus: Corpus,
    targets: Mapping[int, int],
    method: Method,
    progress: Progress,
) -> dict[int, Explanation]:
    """Explanations by row. `targets` gives the rows, each with the class predicted for it."""
    examples = corpus.examples.filter(row__in=targets)
    key = digest(method.name, method.model_dump())
    stored = Explanation.objects.filter(classifier=classifier, method_key=key, example__in=examples)
    jobs = [
        job_enqueue(
            "explain",
            classifier_id=classifier.pk,
            example_id=example.pk,
            target=targets[example.row],
            method=method.name,
            settings=method.model_dump(),
            method_key=key,
        )
        for example in examples.exclude(pk__in=stored.values("example"))
    ]
    jobs_wait(jobs, progress)
    return {found.example.row: found for found in stored.select_related("example")}
