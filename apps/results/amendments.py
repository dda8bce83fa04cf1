"""Changing the analysis plan of an open study, in a way that every report then states."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from apps.annotate.quality import checked_reason
from apps.studies.models import Study
from ml.errors import InputError
from ml.settings import parse_settings
from ml.study.analysis_settings import AnalysisSettings

from .setups import study_setup


def analysis_amend(study: Study, changes: Mapping[str, Any], *, reason: str, by: str) -> bool:
    """Record new values for keys of `[analysis]`, or with none a departure of another kind.

    Return False if the same amendment was the last to be recorded.
    """
    if not study.opened_at:
        raise InputError(
            f"The study {study.slug!r} is not open yet, so change [analysis] in its study file, "
            "and build it again."
        )
    reason, setup = checked_reason(reason), study_setup(study)
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).values("pk").get(pk=study.pk)
        last = study.amendments.last()
        values = (last.settings if last else study.analysis.model_dump()) | dict(changes)
        settings = parse_settings(AnalysisSettings, values, prefix="analysis")
        settings.check(setup.file, setup.protocol)
        if last and (last.settings, last.reason) == (settings.model_dump(), reason):
            return False
        finished = study.annotators.exclude(finished_at=None).count()
        study.amendments.create(
            settings=settings.model_dump(), reason=reason, finished=finished, by=by
        )
    return True


def amendment_reword(study: Study, number: int, *, reason: str) -> bool:
    """Replace the reason of an amendment, counted from 1. Return False if it was the same."""
    amendments, reason = list(study.amendments.all()), checked_reason(reason)
    if number > len(amendments):
        raise InputError(f"The study {study.slug!r} has only {len(amendments)} amendment(s).")
    same = study.amendments.filter(pk=amendments[number - 1].pk)
    return bool(same.exclude(reason=reason).update(reason=reason))
