"""The downloads that are offered before a deletion."""

from typing import NamedTuple

from django.urls import reverse

from apps.corpora.models import Upload

from .study_sets import StudySet


class OfferedDownload(NamedTuple):
    title: str
    path: str


def downloads_of(studies: StudySet) -> dict[str, list[OfferedDownload]]:
    """Return the files that preserve each study, by its slug."""
    answered = set(studies.built.exclude(annotators=None).values_list("slug", flat=True))
    imported = set(studies.imported.values_list("slug", flat=True))
    paying = set(studies.people.values_list("study__slug", flat=True).distinct())
    offered = {}
    for slug in sorted(studies.slugs):
        offered[slug] = files = [_offer("Study file", "builder:study_file", slug)]
        if slug in answered | imported:
            title = "All answers and results (ZIP)"
            files.insert(0, _offer(title, "results:download", slug, "everything.zip"))
        if slug in paying:
            files.append(_offer("Payments (CSV)", "fieldwork:payments", slug))
    return offered


def downloads_of_uploads(*uploads: Upload) -> dict[str, list[OfferedDownload]]:
    return {
        each.name: [_offer("Uploaded file", "builder:content", each.project.slug, each.pk)]
        for each in uploads
        if each.stored
    }


def _offer(title: str, page: str, *arguments: object) -> OfferedDownload:
    return OfferedDownload(title, reverse(page, args=arguments))
