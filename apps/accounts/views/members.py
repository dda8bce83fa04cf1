"""The pages for creating a project and managing its members."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from ml.errors import InputError

from ..access import origin, project_or_404, researcher_of, role_in
from ..forms import InviteForm, NameForm
from ..keys import INVITATION_DAYS, invitation_create
from ..mail import send_mail_in_background
from ..models import Project, Role
from ..pages import bind_form, page, posted_int, run_and_redirect
from ..projects import member_change, project_create


@page
def new_project(request: HttpRequest) -> HttpResponse:
    form = bind_form(request, NameForm)
    if form.is_valid():
        project = project_create(name=form.cleaned_data["name"], owner=researcher_of(request))
        return redirect("builder:project", project.slug)
    return render(request, "accounts/new_project.html", {"form": form})


@page
def members(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project, Role.OWNER if request.method == "POST" else None)
    invite = bind_form(request, InviteForm, "invite")
    rename = bind_form(request, NameForm, "rename", initial={"name": found.name})
    if request.method == "POST" and not (invite.is_bound or rename.is_bound):
        back = run_and_redirect(request, lambda: _change_membership(request, found))
        return back if role_in(researcher_of(request), found.pk) else redirect("builder:home")
    if rename.is_valid():
        Project.objects.filter(pk=found.pk).update(name=rename.cleaned_data["name"])
        return run_and_redirect(request, lambda: "The project is renamed.")
    context = {
        "project": found,
        "link": _invite(request, found, **invite.cleaned_data) if invite.is_valid() else "",
        "invite": invite,
        "rename": rename,
        "roles": Role.choices,
        "days": INVITATION_DAYS,
        "sends_mail": settings.SENDS_MAIL,
        "invitations": found.invitations.filter(expires_at__gt=timezone.now()),
        "memberships": found.memberships.select_related("researcher"),
    }
    return render(request, "accounts/members.html", context)


def _invite(request: HttpRequest, project: Project, role: Role, email: str) -> str:
    by = researcher_of(request)
    link = origin(request) + invitation_create(project=project, role=role, by=by, email=email)
    if email and settings.SENDS_MAIL:
        body = (
            f"{by.username} has invited you to the project “{project.name}”. This link works once, "
            f"within {INVITATION_DAYS} days:\n\n{link}\n"
        )
        send_mail_in_background(email, "An invitation to secondguess", body)
    return link


def _change_membership(request: HttpRequest, project: Project) -> str:
    if "revoke" in request.POST:
        project.invitations.filter(pk=posted_int(request, "revoke")).delete()
        return "That link no longer works."
    membership = get_object_or_404(project.memberships, pk=posted_int(request, "member"))
    if request.POST.get("action") == "remove":
        member_change(membership, None)
        return f"{membership.researcher} has left the project."
    if (role := posted_int(request, "role")) not in Role.values:
        raise InputError("Choose one of the roles.")
    member_change(membership, Role(role))
    return f"{membership.researcher}’s role is now {Role(role).label.lower()}."
