"""The tag that tells of a study's files: that they have changed, or that they are sample data."""

from typing import Any

from django import template

from apps.corpora.uploads import upload_named
from apps.studies.models import Draft, ImportedStudy, Study
from ml.study.documents import parse_document

from ..estimates import endpoint_notice
from ..freshness import corrected_copy

register = template.Library()


@register.inclusion_tag("builder/_file_notices.html", takes_context=True)
def file_notices(context: template.Context) -> dict[str, Any]:
    study: Study | ImportedStudy | None = context.get("study")
    built = study if isinstance(study, Study) else None
    draft: Draft | None = context.get("draft") or (built.draft if built else None)
    if draft is None:
        return {}
    is_open = bool(built and built.opened_at)
    document = built.document if built and is_open else parse_document(draft.text)
    items = upload_named(draft.project_id, document["items"]["file"])
    notices = {
        "draft": draft,
        "request": context["request"],
        "is_sample": items and items.is_sample,
    }
    if is_open or draft.is_building:
        return notices
    changes, corrected = draft.file_changes(), corrected_copy(draft)
    return notices | {
        "changes": changes,
        "calls": changes and endpoint_notice(corrected),
        "has_corrections": corrected.text != draft.text,
    }
