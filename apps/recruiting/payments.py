"""The one file that ties pseudonyms to the ids that people are paid by."""

from django.db.models import Sum

from apps.annotate.selectors import annotators_of
from apps.studies.models import Study
from ml.data.writing import csv_bytes

from .models import Bonus, Submission
from .money import format_major_units

PAYMENT_COLUMNS = [
    *("annotator", "platform_id", "submission_id", "status", "finished", "completion_code"),
    *("answers", "minutes", "prolific_status", "bonus_paid", "bonus_earned"),
]


def payments_csv(study: Study) -> bytes:
    """Return payments.csv. It omits exclusions, which affect the analysis but not the pay."""
    submissions = {s.annotator_id: s for s in Submission.objects.filter(annotator__study=study)}
    paid = Bonus.objects.filter(annotator__study=study, is_paid=True)
    bonuses = dict(paid.values_list("annotator").annotate(Sum("amount")))
    rows = []
    for a in annotators_of(study):
        submission = submissions.get(a.pk, Submission(remote_id=a.submission_id, status=""))
        who = (a.pseudonym, a.platform_id, submission.remote_id)
        done = (a.status, bool(a.finished_at), a.finished_at and a.completion_code)
        bonus = map(format_major_units, (bonuses.get(a.pk, 0), a.bonus_earned))
        rows.append((*who, *done, a.answered, a.minutes, submission.status, *bonus))
    return csv_bytes(PAYMENT_COLUMNS, rows)
