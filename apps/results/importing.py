"""Importing a study's bundle from another installation."""

import hashlib
from dataclasses import dataclass
from typing import BinaryIO

from django.db import IntegrityError, transaction

from apps.accounts.models import Project
from apps.studies.models import ImportedStudy
from apps.studies.services import slug_is_taken
from ml.errors import InputError
from ml.results.bundle import MAX_BUNDLE_BYTES, bundle_checked
from ml.settings import parse_settings
from ml.study.schema import StudyFile

from .records import source_find


@dataclass(frozen=True)
class Reproduction:
    differing: list[str]

    @property
    def is_same(self) -> bool:
        return not self.differing

    def __str__(self) -> str:
        lead = "Computed afresh from its answers,"
        if self.is_same:
            return f"{lead} the tables are the same as the bundle's own."
        return (
            f"{lead} the figures differ from the bundle's own {' and '.join(self.differing)}. "
            "The fresh ones are shown here."
        )


def bundle_import(
    file: BinaryIO, *, project: Project, slug: str | None = None
) -> tuple[ImportedStudy, Reproduction]:
    """Import a bundle as a study. Importing the same bundle again returns the same study."""
    if len(data := file.read(MAX_BUNDLE_BYTES + 1)) > MAX_BUNDLE_BYTES:
        raise InputError(f"is larger than {MAX_BUNDLE_BYTES // 2**20} MB.")
    record, differing = bundle_checked(data)
    named = parse_settings(StudyFile, record.setup.document | ({"slug": slug} if slug else {}))
    digest, study = hashlib.sha256(data).hexdigest(), source_find(named.slug)
    if not slug_is_taken(named.slug):
        try:
            with transaction.atomic():
                study = ImportedStudy.objects.create(
                    project=project,
                    slug=named.slug,
                    title=named.title,
                    bundle=data,
                    digest=digest,
                    is_simulated=named.simulated,
                    has_replies=record.setup.prompting is not None,
                )
        except IntegrityError:
            study = source_find(named.slug)
    if not isinstance(study, ImportedStudy) or (study.digest, study.project) != (digest, project):
        raise InputError(f"there is a study {named.slug!r} already. Import it under another slug.")
    return study, Reproduction(differing)
