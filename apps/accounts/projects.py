"""Projects and their members."""

from collections.abc import Callable
from itertools import count

from django.db import transaction
from django.utils.text import slugify

from ml.errors import InputError, suggestion

from .models import Membership, Project, Researcher, Role

DEFAULT_SLUG = "lab"


def unique_slug(wanted: str, is_taken: Callable[[str], bool]) -> str:
    """Return `wanted` if it is free, or else `wanted` with the first free numeric suffix."""
    tries = (wanted if number == 1 else f"{wanted[:72]}-{number}" for number in count(1))
    return next(slug for slug in tries if not is_taken(slug))


@transaction.atomic
def project_create(*, name: str, owner: Researcher | None) -> Project:
    def is_taken(slug: str) -> bool:
        # The default slug is reserved for the command line, whose studies would otherwise go to
        # whoever chose that name.
        return slug in (DEFAULT_SLUG, "new") or Project.all_objects.filter(slug=slug).exists()

    slug = unique_slug(slugify(name)[:60].strip("-_") or "project", is_taken)
    project = Project.objects.create(name=name, slug=slug)
    if owner:
        Membership.objects.create(project=project, researcher=owner, role=Role.OWNER)
    return project


def project_get(slug: str | None = None) -> Project:
    """Return the project with this slug, or else the command line's default project."""
    if slug in (None, DEFAULT_SLUG):
        return Project.objects.get_or_create(slug=DEFAULT_SLUG, defaults={"name": "Lab"})[0]
    if project := Project.objects.filter(slug=slug).first():
        return project
    slugs = {DEFAULT_SLUG, *Project.objects.values_list("slug", flat=True)}
    raise InputError(f"There is no project {slug!r}. {suggestion(str(slug), sorted(slugs))}")


def project_rename(project: Project, name: str) -> None:
    """Change a project's name. Its slug stays, since scripts and the server's settings use it."""
    project.name = name
    project.save(update_fields=["name"])


@transaction.atomic
def member_change(membership: Membership, role: Role | None) -> None:
    """Change a member's role, or remove them from the project if `role` is None."""
    project = Project.objects.select_for_update(no_key=True).get(pk=membership.project_id)
    owners = list(project.memberships.filter(role=Role.OWNER))
    if role != Role.OWNER and owners == [membership]:
        raise InputError("A project needs an owner. Make another member an owner first.")
    if role != Role.OWNER:
        # A former owner could otherwise regain the role through their own invitation.
        project.invitations.filter(by=membership.researcher_id).delete()
    if role is None:
        membership.delete()
    else:
        project.memberships.filter(pk=membership.pk).update(role=role)
