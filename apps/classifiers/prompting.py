"""A language model's answers and follow-ups. Jobs make them, and each is stored by its input."""

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter

from apps.jobs.services import job_enqueue
from apps.jobs.waiting import jobs_wait
from ml.data.words import Texts
from ml.hashing import digest
from ml.models.llm import LLM
from ml.models.llm.choices import PromptedAnswer
from ml.models.llm.follow_ups import FollowUpRequest, FollowUps
from ml.progress import Progress

from .models import PromptResult, StoredModel

_ANSWERS_PER_JOB = 128
_FOLLOW_UPS_PER_JOB = 16
_ANSWER, _FOLLOW_UPS = TypeAdapter(PromptedAnswer), TypeAdapter(FollowUps)


def answers_obtain(
    *,
    classifier: StoredModel,
    inputs: Sequence[Texts],
    is_reversed: bool = False,
    owner: str,
    progress: Progress,
) -> list[PromptedAnswer]:
    keyed = [(_answer_key(classifier, texts, is_reversed), texts) for texts in inputs]
    title = "Asking with the choices reversed" if is_reversed else "Asking the model"
    job = {"kind": "answer", "classifier_id": classifier.pk, "is_reversed": is_reversed}
    results = _obtain(keyed, _ANSWERS_PER_JOB, job | {"title": title}, owner, progress)
    return list(map(_ANSWER.validate_python, results))


def answers_forget(*, classifier: StoredModel, inputs: Sequence[Texts]) -> None:
    """Have these inputs asked again. Replies that were paid for stay in the ledger."""
    for texts in inputs:
        PromptResult.objects.filter(key=_answer_key(classifier, texts, False)).delete()


def follow_ups_obtain(
    *,
    writer: StoredModel,
    kind: LLM,
    request: FollowUpRequest,
    items: Sequence[tuple[Texts, str]],
    owner: str,
    progress: Progress,
) -> list[FollowUps]:
    """Return the follow-ups of each item, which is given with the model's explanation of it."""
    asked = {"template": request.template, "count": request.count}
    work = (writer.model_hash, asked, kind.inputs.model_dump(), kind.max_tokens)
    job = {"kind": "follow_up", "title": "Writing follow-ups", "classifier_id": writer.pk, **asked}
    keyed = [(digest("follow-ups", work, item), item) for item in items]
    results = _obtain(keyed, _FOLLOW_UPS_PER_JOB, job, owner, progress)
    return list(map(_FOLLOW_UPS.validate_python, results))


def _answer_key(classifier: StoredModel, texts: Texts, is_reversed: bool) -> str:
    return digest("answer", classifier.model_hash, texts, is_reversed)


def _obtain(
    keyed: Sequence[tuple[str, Any]], size: int, job: dict[str, Any], owner: str, progress: Progress
) -> list[Any]:
    inputs = dict(keyed)
    stored = PromptResult.objects.only("key").in_bulk(inputs, field_name="key")
    # Jobs are cut from all the inputs, so that a resumed build asks for the same jobs as before.
    pairs = list(inputs.items())
    parts = [pairs[start : start + size] for start in range(0, len(pairs), size)]
    jobs = [
        job_enqueue(**job, owner=owner, items=part)
        for part in parts
        if any(key not in stored for key, _ in part)
    ]
    jobs_wait(jobs, progress, owner=owner)
    found = PromptResult.objects.in_bulk(inputs, field_name="key")
    return [found[key].content for key, _ in keyed]
