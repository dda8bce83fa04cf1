"""A tag with which the pages of other apps point at rehearsals."""

from typing import Any

from django import template

from apps.studies.models import ImportedStudy, Study

from ..selectors import rehearsals_of

register = template.Library()


@register.inclusion_tag("rehearsals/_latest.html")
def latest_rehearsal(study: Study | ImportedStudy) -> dict[str, Any]:
    """Link to a study's latest rehearsal, or else to the page that makes one."""
    if isinstance(study, ImportedStudy) or hasattr(study, "rehearsal"):
        return {}
    return {"study": study, "rehearsal": rehearsals_of(study).first()}
