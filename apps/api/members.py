"""API routes for a project's members and invitations."""

from typing import Annotated, Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Router, Status

from apps.accounts.access import origin, project_or_404, researcher_of
from apps.accounts.keys import invitation_create
from apps.accounts.models import Membership, Role
from apps.accounts.projects import member_change

from . import schemas
from .schemas import Slug

router = Router(tags=["Members"])

Username = Annotated[str, Field(pattern=r"^[^\x00]{1,150}$")]


@router.get("/projects/{project}/members", response=list[schemas.MemberSchema])
def list_members(request: HttpRequest, project: Slug) -> Any:
    memberships = project_or_404(request, project).memberships.select_related("researcher")
    return [
        {"username": each.researcher.username, "role": Role(each.role).name.lower()}
        for each in memberships
    ]


@router.put("/projects/{project}/members/{username}", response=schemas.MemberSchema)
def change_role(
    request: HttpRequest, project: Slug, username: Username, body: schemas.RoleSchema
) -> Any:
    """Only owners can do this. A project always keeps one owner."""
    member_change(_membership(request, project, username), Role[body.role.upper()])
    return {"username": username, "role": body.role}


@router.delete("/projects/{project}/members/{username}", response={204: None})
def remove_member(request: HttpRequest, project: Slug, username: Username) -> Any:
    """Only owners can do this. The member's account and studies are kept."""
    member_change(_membership(request, project, username), None)
    return Status(204, None)


@router.get("/projects/{project}/invitations", response=list[schemas.InvitationSchema])
def list_invitations(request: HttpRequest, project: Slug) -> Any:
    """List the invitations that can still be used. Only owners can do this."""
    invitations = project_or_404(request, project, Role.OWNER).invitations
    return [
        {"id": each.pk, "role": Role(each.role).name.lower(), "expires_at": each.expires_at}
        for each in invitations.filter(expires_at__gt=timezone.now())
    ]


@router.post("/projects/{project}/invitations", response={201: schemas.InvitationLinkSchema})
def invite_member(request: HttpRequest, project: Slug, body: schemas.RoleSchema) -> Any:
    """Create a link with which one researcher can join, within a week. Only owners can do this."""
    found, role = project_or_404(request, project, Role.OWNER), Role[body.role.upper()]
    path = invitation_create(project=found, role=role, by=researcher_of(request))
    return Status(201, {"link": origin(request) + path})


@router.delete("/projects/{project}/invitations/{id}", response={204: None})
def revoke_invitation(request: HttpRequest, project: Slug, id: int) -> Any:
    """Only owners can do this."""
    get_object_or_404(project_or_404(request, project, Role.OWNER).invitations, pk=id).delete()
    return Status(204, None)


def _membership(request: HttpRequest, project: str, username: str) -> Membership:
    memberships = project_or_404(request, project, Role.OWNER).memberships
    return get_object_or_404(memberships, researcher__username=username)
