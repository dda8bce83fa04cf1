"""Changes to a running study that other apps must follow. Each returns a message."""

from apps.annotate.models import Annotator
from apps.annotate.quality import exclusion_reword
from apps.recruiting.prolific.admission import admission_sync
from apps.results.services import scores_invalidate
from apps.studies.models import Study
from apps.studies.services import study_set_admission
from ml.errors import InputError

ADMISSIONS = {"pause": "paused", "resume": "open", "close": "closed"}


def admission_change(study: Study, action: str) -> str:
    """Pause, resume or close a study, and then tell Prolific.

    The study changes first, so that the change holds even if Prolific cannot be reached.
    """
    study_set_admission(study, ADMISSIONS[action])
    message = f"The study is {study.state}."
    if study.state != "open":
        message += " Annotators who have started can finish."
    try:
        return f"{message} {admission_sync(study)}".strip()
    except InputError as error:
        raise InputError(
            f"{message} But Prolific could not be updated. Try again, or make the change on "
            f"Prolific's website. {error}"
        ) from None


def reason_change(annotator: Annotator, reason: str) -> str:
    exclusion_reword(annotator, reason=reason)
    scores_invalidate(annotator.study_id)
    return f"The reason for excluding {annotator} has been changed."
