"""Limits on a rehearsal's size."""

from typing import NamedTuple

from apps.studies.models import Study
from ml.errors import InputError


class SizeLimit(NamedTuple):
    answers: int
    scripts: int

    def __str__(self) -> str:
        return f"{self.answers:,} answers from {self.scripts:,} annotators"

    def annotators(self, study: Study) -> int:
        """Return the most scripts that each of a study's questionnaires can have."""
        scripts = min(self.scripts, self.answers // study.protocol.answers)
        return scripts // study.questionnaires.count()

    def advice(self, study: Study) -> str:
        """Return a sentence with the largest size that fits, after a space, if any size does."""
        most = self.annotators(study)
        return f" That is {most:,} in each of this study's questionnaires." if most else ""


QUICK = SizeLimit(answers=25_000, scripts=1_000)
"""The largest rehearsal that a page makes, since its request waits for it."""
LARGEST = SizeLimit(answers=1_000_000, scripts=50_000)


def rehearsal_check_size(study: Study, annotators: int) -> None:
    if annotators > LARGEST.annotators(study):
        raise InputError(f"--annotators: a rehearsal has at most {LARGEST}.{LARGEST.advice(study)}")
