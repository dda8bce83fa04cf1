"""Keeping a rehearsal closed, so that no person's answers join those of its scripts."""

from typing import Any

from apps.studies.models import Study
from ml.errors import InputError

from .models import Rehearsal


def refuse_to_resume_a_rehearsal(*, instance: Study, **signal: Any) -> None:
    is_admitting = instance.pk and instance.admission == Study.Admission.OPEN
    if is_admitting and Rehearsal.objects.filter(study=instance.pk).exists():
        raise InputError(
            f"The study {instance.slug!r} is a rehearsal, so it stays closed: people's answers "
            "never mix with those of scripts."
        )
