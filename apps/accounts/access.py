"""Who may see or change a project's things. Every page and API route asks here."""

from typing import cast

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from .models import Membership, Project, Researcher, Role


def researcher_of(request: HttpRequest) -> Researcher:
    return cast(Researcher, request.user)


def projects_of(researcher: Researcher, role: Role = Role.VIEWER) -> QuerySet[Project]:
    """Those in which they have at least this role."""
    if researcher.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__researcher=researcher, memberships__role__gte=role)


def role_in(researcher: Researcher, project_id: int) -> Role | None:
    if researcher.is_superuser:
        return Role.OWNER
    found = Membership.objects.filter(researcher=researcher, project=project_id).first()
    return Role(found.role) if found else None


def permit(request: HttpRequest, project_id: int, needed: Role | None = None) -> None:
    """By default, reading takes a viewer and anything else an editor.

    To an outsider, the project's things are not there at all.
    """
    needed = needed or (Role.VIEWER if request.method in ("GET", "HEAD") else Role.EDITOR)
    if (role := role_in(researcher_of(request), project_id)) is None:
        raise Http404
    if role < needed:
        raise PermissionDenied(
            f"This is for the project’s {needed.label.lower()}s, and your role is "
            f"{role.label.lower()}. An owner can change that."
        )
    # For the templates, which hide what would be refused.
    vars(request).update(may_edit=role >= Role.EDITOR, may_manage=role == Role.OWNER)


def project_or_404(request: HttpRequest, slug: str, needed: Role | None = None) -> Project:
    project = get_object_or_404(Project, slug=slug)
    permit(request, project.pk, needed)
    return project


def origin(request: HttpRequest) -> str:
    """Where people reach the server."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
