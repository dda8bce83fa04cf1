"""Permission checks on projects. Every page and API route goes through them."""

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
    """Return the projects in which the researcher has at least this role."""
    if researcher.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__researcher=researcher, memberships__role__gte=role)


def role_in(researcher: Researcher, project_id: int) -> Role | None:
    if researcher.is_superuser:
        return Role.OWNER
    found = Membership.objects.filter(researcher=researcher, project=project_id).first()
    return Role(found.role) if found else None


def require_role(request: HttpRequest, project_id: int, needed: Role | None = None) -> None:
    """Refuse the request unless its researcher has the role `needed` in the project.

    By default GET and HEAD need a viewer, and other methods an editor. A non-member gets a 404, so
    that they cannot tell that the project exists.
    """
    needed = needed or (Role.VIEWER if request.method in ("GET", "HEAD") else Role.EDITOR)
    if (role := role_in(researcher_of(request), project_id)) is None:
        raise Http404
    if role < needed:
        raise PermissionDenied(
            f"This is for the project’s {needed.label.lower()}s, and your role is "
            f"{role.label.lower()}. An owner can change that."
        )
    # Templates read these flags to hide the actions that would be refused.
    vars(request).update(may_edit=role >= Role.EDITOR, may_manage=role == Role.OWNER)


def project_or_404(request: HttpRequest, slug: str, needed: Role | None = None) -> Project:
    project = get_object_or_404(Project, slug=slug)
    require_role(request, project.pk, needed)
    return project


def origin(request: HttpRequest) -> str:
    """Return the server's public scheme and host, for building absolute links."""
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
