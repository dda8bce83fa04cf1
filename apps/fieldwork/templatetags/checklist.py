"""The tag that puts the launch checklist on a study's pages."""

from typing import Any

from django import template

from apps.studies.models import ImportedStudy, Study

from .. import checklist

register = template.Library()


@register.inclusion_tag("fieldwork/_checklist.html", takes_context=True)
def launch_checklist(context: template.Context, study: Study | ImportedStudy) -> dict[str, Any]:
    """Show the checklist to editors, who can act on it."""
    entries = checklist.launch_checklist(study) if context["request"].may_edit else []
    not_ready = [entry.title.lower() for entry in entries if entry.state == "not ready"]
    return {"entries": entries, "not_ready": not_ready}
