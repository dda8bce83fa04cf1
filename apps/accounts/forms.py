from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm

from .backends import usernames_matching
from .models import Researcher, Role

_ROLES = [
    (Role.VIEWER, "Viewer: reads results"),
    (Role.EDITOR, "Editor: also runs studies"),
    (Role.OWNER, "Owner: also manages members"),
]


class SignInForm(AuthenticationForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["username"].label = "Username or email address"
        self.fields["username"].widget.attrs["maxlength"] = 254


class SignUpForm(UserCreationForm):
    class Meta:
        model = Researcher
        fields = ["username", "email"]
        labels = {"email": "Email address (optional)"}
        help_texts = {
            "username": "",
            "email": "You can sign in with it, and use it to reset a forgotten password.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        simplify_password_fields(self, "password1", "password2")

    def clean_username(self) -> str:
        advice = "Another account has this name. Choose a different one."
        return _unless_taken(self.cleaned_data["username"], advice)

    def clean_email(self) -> str:
        advice = (
            "Another account has this address. If it is yours, sign in and open this link again."
        )
        return _unless_taken(self.cleaned_data["email"], advice)


def simplify_password_fields(form: forms.BaseForm, first: str, second: str) -> None:
    form.fields[first].help_text = "Use at least 8 characters, and avoid common passwords."
    form.fields[second].label, form.fields[second].help_text = "The same again", ""


class EmailForm(forms.Form):
    email = forms.EmailField(label="Email address", max_length=254)


class OwnEmailForm(EmailForm):
    def __init__(self, *, researcher: Researcher, **options: Any) -> None:
        super().__init__(initial={"email": researcher.email}, **options)
        self.username = researcher.username

    def clean_email(self) -> str:
        advice = "Another account has this address, so you could not sign in with it."
        return _unless_taken(self.cleaned_data["email"], advice, own=self.username)


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


class TokenForm(forms.Form):
    name = forms.CharField(
        label="Name of the new token",
        help_text="Say where you will use it, such as “my laptop”.",
        max_length=100,
    )


class InviteForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=_ROLES, coerce=lambda v: Role(int(v)), initial=Role.EDITOR
    )
    email = forms.EmailField(label="Their email address (optional)", max_length=254, required=False)


def _unless_taken(name: str, message: str, own: str = "") -> str:
    """Refuse a username or an email address with which another account signs in."""
    if set(usernames_matching(name)) - {own}:
        raise forms.ValidationError(message)
    return name
