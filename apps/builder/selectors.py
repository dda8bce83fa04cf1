"""A project's studies, of whatever kind, as one list."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.urls import reverse

from apps.accounts.models import Project
from apps.jobs.models import Job
from apps.results.selectors import studies_with_progress
from apps.studies.models import Draft, ImportedStudy, Study


@dataclass(frozen=True)
class StudyListEntry:
    slug: str
    title: str
    state: str
    page: str
    created_at: datetime
    finished: int = 0
    seats: int = 0
    simulated: bool = False
    is_outdated: bool = False
    """Whether a file has changed since the study was built, so that it cannot be opened."""
    name: str = ""
    """The name that a researcher has given the study, if any."""
    is_archived: bool = False
    """Whether the study is off the main list. One that annotators can join never is."""

    @property
    def is_running(self) -> bool:
        return self.state in ("open", "paused")

    @property
    def path(self) -> str:
        return reverse(self.page, args=[self.slug])


def studies_in(project: Project) -> list[StudyListEntry]:
    found, rows = {}, dict[str, Draft | ImportedStudy | Study]()
    for each in project.imported_studies.defer("bundle"):
        rows[each.slug] = each
        found[each.slug] = StudyListEntry(
            each.slug,
            each.title,
            "imported",
            "results:study",
            each.created_at,
            simulated=each.is_simulated,
        )
    for s in studies_with_progress().filter(project=project):
        rows[s.slug] = s
        page = "results:study" if s.opened_at else "fieldwork:previews"
        counts = (vars(s)["finished"], vars(s)["seat_count"], s.is_simulated)
        found[s.slug] = StudyListEntry(s.slug, s.title, s.state, page, s.created_at, *counts)
    for draft in project.drafts.select_related("job"):
        rows[draft.slug] = draft
        if (state := draft_state(draft)) in ("draft", "building", "failed"):
            page = "builder:edit" if state == "draft" else "builder:build"
            found[draft.slug] = StudyListEntry(
                draft.slug, draft.title, state, page, draft.created_at
            )
        elif draft.file_changes():
            found[draft.slug] = replace(found[draft.slug], is_outdated=True)
    entries = (
        replace(e, name=rows[slug].name, is_archived=rows[slug].is_archived and not e.is_running)
        for slug, e in found.items()
    )
    return sorted(entries, key=lambda each: each.created_at, reverse=True)


def draft_state(draft: Draft) -> str:
    if draft.study and (draft.study.opened_at or draft.is_built):
        return draft.study.state
    if draft.is_building:
        return "building"
    job = draft.job
    has_failed = job and job.state == Job.State.FAILED and job.payload["text"] == draft.text
    return "failed" if has_failed else "draft"
