"""The page where a researcher changes their email address, password and API tokens."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ..access import researcher_of
from ..forms import EmailForm, NameForm, simplify_password_fields
from ..keys import token_create
from ..pages import bind_form, page, posted_int, run_and_redirect


@page
def account(request: HttpRequest) -> HttpResponse:
    researcher = researcher_of(request)
    address = bind_form(request, EmailForm, "email", initial={"email": researcher.email})
    password = bind_form(request, PasswordChangeForm, "password", user=researcher)
    simplify_password_fields(password, "new_password1", "new_password2")
    password.fields["old_password"].widget.attrs.pop("autofocus")
    token = bind_form(request, NameForm, "token")

    def revoke() -> str:
        researcher.tokens.filter(pk=posted_int(request, "revoke")).delete()
        return "That token no longer works."

    if "revoke" in request.POST:
        return run_and_redirect(request, revoke)
    if address.is_valid():
        researcher.email = address.cleaned_data["email"]
        researcher.save(update_fields=["email"])
    if password.is_valid():
        update_session_auth_hash(request, password.save())
    if address.is_valid() or password.is_valid():
        messages.success(request, "That is saved.")
        return redirect("accounts:account")
    key = token_create(researcher, token.cleaned_data["name"]) if token.is_valid() else ""
    context = {"address": address, "password": password, "token": token, "key": key}
    return render(request, "accounts/account.html", context)
