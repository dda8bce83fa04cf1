"""The page where a researcher manages their password, email address, tokens and projects."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ml.errors import InputError

from ..access import researcher_of
from ..forms import OwnEmailForm, TokenForm, simplify_password_fields
from ..keys import new_ticket, token_create
from ..pages import bind_form, page, posted_int, run_and_redirect, show_secret_once
from ..projects import member_change


@page
def account(request: HttpRequest) -> HttpResponse:
    researcher = researcher_of(request)
    address = bind_form(request, OwnEmailForm, "email", researcher=researcher)
    password = bind_form(request, PasswordChangeForm, "password", user=researcher)
    simplify_password_fields(password, "new_password1", "new_password2")
    password.fields["old_password"].widget.attrs.pop("autofocus")
    token = bind_form(request, TokenForm, "token")

    def revoke() -> str:
        researcher.tokens.filter(pk=posted_int(request, "revoke")).delete()
        return "The token has been revoked, and no longer works."

    def leave() -> str:
        membership = researcher.memberships.filter(pk=posted_int(request, "leave")).first()
        if membership is None:
            raise InputError("You are no longer a member of that project.")
        member_change(membership, None)
        return f"You have left the project “{membership.project}”."

    if "leave" in request.POST:
        return run_and_redirect(request, leave)
    if "revoke" in request.POST:
        return run_and_redirect(request, revoke)
    if address.is_valid():
        researcher.email = address.cleaned_data["email"]
        researcher.save(update_fields=["email"])
    if password.is_valid():
        update_session_auth_hash(request, password.save())
    if address.is_valid() or password.is_valid():
        changed = "password" if password.is_bound else "email address"
        messages.success(request, f"Your {changed} has been changed.")
        return redirect("accounts:account")
    if token.is_valid():
        explanation = "Copy your new token now: it is shown only once. Treat it as a password."
        key = token_create(researcher, token.cleaned_data["name"], request.POST.get("ticket", ""))
        return show_secret_once(request, explanation, key)
    memberships = researcher.memberships.select_related("project").order_by("project__name")
    context = {"address": address, "password": password, "token": token, "memberships": memberships}
    return render(request, "accounts/account.html", context | {"ticket": new_ticket()})
