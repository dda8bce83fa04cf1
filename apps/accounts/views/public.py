"""The pages that need no sign-in: accepting an invitation and resetting a password."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from ml.errors import InputError

from .. import keys, services
from ..access import origin, researcher_of
from ..forms import EmailForm, SignUpForm, simplify_password_fields
from ..owner_resets import AnyResetTokens
from ..pages import bind_form, page


@login_not_required
@page
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    found = keys.invitation_find(key)
    form = bind_form(request, SignUpForm, initial={"email": found.email if found else ""})
    is_signed_in = request.user.is_authenticated
    if found and request.method == "POST" and (is_signed_in or form.is_valid()):
        try:
            researcher = keys.invitation_accept(
                found, lambda: researcher_of(request) if is_signed_in else form.save()
            )
        except InputError:
            found = None
        else:
            login(request, researcher, backend=settings.AUTHENTICATION_BACKENDS[-1])
            return redirect("builder:project", found.project.slug)
    context = {"invitation": found, "form": form}
    return render(request, "accounts/invitation.html", context, status=200 if found else 404)


@login_not_required
@page
def forgotten_password(request: HttpRequest) -> HttpResponse:
    form = bind_form(request, EmailForm)
    if is_sent := settings.SENDS_MAIL and form.is_valid():
        services.reset_request(form.cleaned_data["email"], origin(request))
    context = {"form": form, "sends_mail": settings.SENDS_MAIL, "is_sent": is_sent}
    return render(request, "accounts/forgotten.html", context)


class ChoosePasswordView(PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    success_url = reverse_lazy("accounts:login")
    token_generator = AnyResetTokens()

    def get_form(self, form_class: Any = None) -> Any:
        simplify_password_fields(form := super().get_form(), "new_password1", "new_password2")
        return form

    def form_valid(self, form: Any) -> HttpResponse:
        services.password_reset_complete(form.user)
        messages.success(self.request, "Your password has been changed. You can now sign in.")
        return super().form_valid(form)
