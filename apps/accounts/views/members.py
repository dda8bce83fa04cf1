"""The pages for creating a project and managing its members."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from ml.errors import InputError

from ..access import origin, project_or_404, researcher_of, role_in
from ..forms import InviteForm, NameForm
from ..keys import INVITATION_DAYS, invitation_get_or_create, new_ticket
from ..mail import send_mail_in_background
from ..models import Project, Role
from ..owner_resets import member_reset_path
from ..pages import bind_form, page, posted_int, run_and_redirect, show_secret_once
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
    if invite.is_valid():
        return _invite(request, found, **invite.cleaned_data)
    if request.POST.get("action") == "reset":
        return _reset_password(request, found)
    if request.method == "POST" and not invite.is_bound:
        back = run_and_redirect(request, lambda: _change_membership(request, found))
        return back if role_in(researcher_of(request), found.pk) else redirect("builder:home")
    context = {
        "project": found,
        "invite": invite,
        "ticket": new_ticket(),
        "roles": Role.choices,
        "invitations": found.invitations.filter(expires_at__gt=timezone.now()),
        "memberships": found.memberships.select_related("researcher"),
    }
    return render(request, "accounts/members.html", context)


def _invite(request: HttpRequest, project: Project, role: Role, email: str) -> HttpResponse:
    by, ticket = researcher_of(request), request.POST.get("ticket", "")
    path, is_new = invitation_get_or_create(
        project=project, role=role, by=by, email=email, ticket=ticket
    )
    link = origin(request) + path
    explanation = (
        f"Send this link to the person you are inviting. It works once, within {INVITATION_DAYS} "
        "days. Copy it now: it is shown only once."
    )
    if email and settings.SENDS_MAIL:
        body = (
            f"{by.username} has invited you to the project “{project.name}”. This link works once, "
            f"within {INVITATION_DAYS} days:\n\n{link}\n"
        )
        if is_new:
            send_mail_in_background(email, "An invitation to secondguess", body)
        explanation += f" It is also being mailed to {email}."
    return show_secret_once(request, explanation, link)


def _reset_password(request: HttpRequest, project: Project) -> HttpResponse:
    try:
        membership = get_object_or_404(project.memberships, pk=posted_int(request, "member"))
        path = member_reset_path(membership, by=researcher_of(request))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("accounts:members", project.slug)
    explanation = (
        f"Send this link to {membership.researcher}, and to no one else. It lets them choose a new "
        "password, once, within a day. Until then their present password still works."
    )
    return show_secret_once(request, explanation, origin(request) + path)


def _change_membership(request: HttpRequest, project: Project) -> str:
    if "revoke" in request.POST:
        project.invitations.filter(pk=posted_int(request, "revoke")).delete()
        return "The invitation has been withdrawn, and its link no longer works."
    membership = get_object_or_404(project.memberships, pk=posted_int(request, "member"))
    if request.POST.get("action") == "remove":
        member_change(membership, None)
        return f"{membership.researcher} has been removed from the project."
    if (role := posted_int(request, "role")) not in Role.values:
        raise InputError("Choose one of the roles.")
    member_change(membership, Role(role))
    return f"{membership.researcher}’s role is now {Role(role).label.lower()}."
