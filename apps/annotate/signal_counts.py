"""Reading the counts of `checks.signals` from a page's form, and each participant's totals."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from apps.studies.models import Study
from ml.pages.page import PageContent, SubmittedForm
from ml.pages.questions.text import TextQuestion
from ml.study.signals import PageCounts, SignalCounts, parse_counts, total_counts

from .models import Annotator, Trial

SIGNALS_FIELD = "_signals"
"""The name of the form's hidden input. A question's name must begin with a letter."""


def reported_counts(submission: SubmittedForm, signals: Sequence[str]) -> dict[str, int] | None:
    """Return the counts that the browser sent with a form, or None if it sent no valid ones."""
    return parse_counts(submission.form.one(SIGNALS_FIELD), signals)


def counts_to_store(
    submission: SubmittedForm, content: PageContent, signals: Sequence[str]
) -> PageCounts | None:
    """Return a page's reported counts, with the length of its free text if typing is counted."""
    counts = reported_counts(submission, signals)
    if counts is None or "typing" not in signals:
        return counts
    names = [question.name for question in content.questions if isinstance(question, TextQuestion)]
    return counts | {"sent_characters": sum(len(submission.answers.get(n, "")) for n in names)}


def annotator_signals(annotator: Annotator) -> SignalCounts:
    pages = annotator.trials.values_list("signals", flat=True)
    return total_counts(annotator.pseudonym, [counts for counts in pages if counts])


def study_signals(study: Study) -> list[SignalCounts]:
    """Return each participant's totals in order of arrival, or none if the study has no signals."""
    if not study.checks.signals:
        return []
    trials = Trial.objects.filter(annotator__study=study, signals__isnull=False).order_by()
    pages = defaultdict[int, list[PageCounts]](list)
    rows: Any = trials.values_list("annotator", "signals")
    for annotator_id, counts in rows.iterator():
        pages[annotator_id].append(counts)
    people = study.annotators.order_by("pk").values_list("pk", "pseudonym")
    return [total_counts(pseudonym, pages[pk]) for pk, pseudonym in people]
