"""Digests of all that an export depends on, read without reading any answer."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Q
from django.utils import timezone

from apps.annotate.models import Annotator, Decision, Trial
from apps.studies.models import ImportedStudy, Study
from apps.studies.seats import seats_each
from ml.study.fieldwork import RULES
from ml.versions import versions

from .records import Source


def fingerprint_of(sources: Sequence[Source], *, follows_answers: bool) -> str:
    """Return a digest that changes whenever a file made from these studies could."""
    state: list[Any] = [_SOURCE_CODE, _libraries()]
    for source in sources:
        if isinstance(source, ImportedStudy):
            state += [source.slug, source.digest, source.created_at]
        else:
            state += [*_design(source), *(_fieldwork(source) if follows_answers else ())]
    return hashlib.sha256(repr(state).encode()).hexdigest()


def edits_digest(sources: Sequence[Source]) -> str:
    """Return a digest that changes with what researchers do, but not with annotators' activity."""
    studies = [source for source in sources if isinstance(source, Study)]
    decisions = Decision.objects.filter(annotator__study__in=studies).exclude(by=RULES)
    state = [fingerprint_of(sources, follows_answers=False), *decisions.values_list("pk", "reason")]
    return hashlib.sha256(repr(state).encode()).hexdigest()


def withdrawal_count(sources: Sequence[Source]) -> int:
    studies = [source for source in sources if isinstance(source, Study)]
    return Annotator.objects.filter(study__in=studies, withdrawn_at__isnull=False).count()


def _design(study: Study) -> Iterator[Any]:
    yield [getattr(study, field.attname) for field in Study._meta.concrete_fields]
    yield seats_each(study)
    yield list(study.amendments.values_list("pk", "reason"))


def _fieldwork(study: Study) -> Iterator[Any]:
    # Each of these times is set once, so its count tells whether any has been set.
    times = ("finished_at", "screened_at", "withdrawn_at", "commented_at")
    released = Count("pk", filter=Q(is_released=True))
    yield study.annotators.aggregate(Count("pk"), Max("pk"), *map(Count, times), released=released)
    # A lease ends with no write, and that changes its person's status.
    leased = study.annotators.filter(finished_at=None, lease_ends_at__gt=timezone.now())
    yield list(leased.order_by("pk").values_list("pk", flat=True))
    yield Trial.objects.filter(annotator__study=study, answers__isnull=False).count()
    yield list(Decision.objects.filter(annotator__study=study).values_list("pk", "reason"))
    yield study.looks.count()


@cache
def _libraries() -> dict[str, str]:
    return versions() | {name: version(name) for name in ("matplotlib", "openpyxl")}


def _source_code() -> str:
    """Return a digest of the checkout, which can change while its version stays the same."""
    hashed = hashlib.sha256()
    for top in ("apps", "ml", "static", "templates"):
        for folder, _, names in sorted(os.walk(settings.ROOT / top)):
            for name in sorted(names):
                if name.endswith((".py", ".R", ".html", ".css")):
                    hashed.update(Path(folder, name).read_bytes())
    return hashed.hexdigest()


# This is read at start-up, since the files on the disk may later be newer than the running code.
_SOURCE_CODE = _source_code()
