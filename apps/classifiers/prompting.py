"""A language model's answers and follow-ups. Jobs make them, and each is stored by its input."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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

from .models import Explanation, PromptResult, StoredModel

ANSWERS_PER_JOB = 128
_FOLLOW_UPS_PER_JOB = 16
_ANSWER, _FOLLOW_UPS = TypeAdapter(PromptedAnswer), TypeAdapter(FollowUps)


@dataclass
class Failures:
    """The keys of the stored results whose replies could not be used."""

    results: set[str] = field(default_factory=set)
    explanations: set[str] = field(default_factory=set)

    def note_results(self, keyed: Sequence[tuple[str, Any]], results: Sequence[Any]) -> None:
        pairs = zip(keyed, results, strict=True)
        self.results |= {key for (key, _), r in pairs if r["exchange"]["status"] != "answered"}

    def forget(self) -> None:
        """Have them asked for again. Replies that were paid for stay in the ledger."""
        for key in self.results:
            PromptResult.objects.filter(key=key).delete()
        for key in self.explanations:
            Explanation.objects.filter(key=key, card=None).delete()


def answers_obtain(
    *,
    classifier: StoredModel,
    inputs: Sequence[Texts],
    is_reversed: bool = False,
    owner: str,
    progress: Progress,
    failures: Failures,
) -> list[PromptedAnswer]:
    keyed = [(_answer_key(classifier, texts, is_reversed), texts) for texts in inputs]
    title = "Asking with the choices reversed" if is_reversed else "Asking the model"
    job = {"kind": "answer", "classifier_id": classifier.pk, "is_reversed": is_reversed}
    results = _obtain(keyed, ANSWERS_PER_JOB, job | {"title": title}, owner, progress)
    failures.note_results(keyed, results)
    return list(map(_ANSWER.validate_python, results))


def answers_find(classifier: StoredModel, inputs: Sequence[Texts]) -> list[PromptedAnswer] | None:
    """Return the stored answers, or None unless every input has one."""
    keys = [_answer_key(classifier, texts, False) for texts in inputs]
    stored = PromptResult.objects.in_bulk(keys, field_name="key")
    if any(key not in stored for key in keys):
        return None
    return [_ANSWER.validate_python(stored[key].content) for key in keys]


def _answer_key(classifier: StoredModel, texts: Texts, is_reversed: bool) -> str:
    return digest("answer", classifier.model_hash, texts, is_reversed)


def follow_ups_obtain(
    *,
    writer: StoredModel,
    kind: LLM,
    request: FollowUpRequest,
    items: Sequence[tuple[Texts, str]],
    owner: str,
    progress: Progress,
    failures: Failures,
) -> list[FollowUps]:
    """Return the follow-ups of each item, which is given with the model's explanation of it."""
    asked = {"template": request.template, "count": request.count}
    work = (writer.model_hash, asked, kind.inputs.model_dump(), kind.max_tokens)
    job = {"kind": "follow_up", "title": "Writing follow-ups", "classifier_id": writer.pk, **asked}
    keyed = [(digest("follow-ups", work, item), item) for item in items]
    results = _obtain(keyed, _FOLLOW_UPS_PER_JOB, job, owner, progress)
    failures.note_results(keyed, results)
    return list(map(_FOLLOW_UPS.validate_python, results))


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
    if len(found) < len(inputs):
        # Another build has failed meanwhile, and has forgotten some of the results.
        return _obtain(keyed, size, job, owner, progress)
    return [found[key].content for key, _ in keyed]
