"""The faithfulness of marked words that came without it. Jobs measure it, and each is stored."""

from collections.abc import Mapping, Sequence

from apps.jobs.services import job_enqueue
from apps.jobs.waiting import jobs_wait
from ml.hashing import digest
from ml.progress import Progress
from ml.study.marked_words import ItemScores

from .models import StoredFaithfulness, StoredModel

FAITHFULNESS_ITEMS_PER_JOB = 16


def faithfulness_key(classifier: StoredModel, marked: ItemScores, target: int, seed: int) -> str:
    texts = marked.item.example().texts
    return digest(classifier.model_hash, texts, target, marked.scores, marked.is_selection, seed)


def faithfulness_obtain(
    *,
    classifier: StoredModel,
    marked: Sequence[ItemScores],
    outputs: Mapping[int, int],
    seed: int,
    title: str,
    owner: str,
    progress: Progress,
) -> dict[int, dict[str, float] | None]:
    """Return the faithfulness of each item's words to its class in `outputs`, by row."""
    items = [
        {
            "key": faithfulness_key(classifier, each, outputs[each.item.row], seed),
            "texts": each.item.example().texts,
            "target": outputs[each.item.row],
            "scores": each.scores,
            "is_selection": each.is_selection,
        }
        for each in marked
    ]
    keys = [item["key"] for item in items]
    stored = StoredFaithfulness.objects.in_bulk(keys, field_name="key")
    # Jobs are cut from all the items, so that a resumed build asks for the same jobs as before.
    parts = (
        items[at : at + FAITHFULNESS_ITEMS_PER_JOB]
        for at in range(0, len(items), FAITHFULNESS_ITEMS_PER_JOB)
    )
    work = {"classifier_id": classifier.pk, "seed": seed}
    jobs = [
        job_enqueue("measure_faithfulness", title=title, owner=owner, items=part, **work)
        for part in parts
        if any(item["key"] not in stored for item in part)
    ]
    jobs_wait(jobs, progress, owner=owner)
    stored = StoredFaithfulness.objects.in_bulk(keys, field_name="key")
    return {each.item.row: stored[key].measures for each, key in zip(marked, keys, strict=True)}
