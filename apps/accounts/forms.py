from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm

from .models import Researcher, Role

_ROLES = [
    (Role.VIEWER, "Viewer: reads data and results"),
    (Role.EDITOR, "Editor: also builds and runs studies"),
    (Role.OWNER, "Owner: also manages members"),
]


class SignUpForm(UserCreationForm):
    class Meta:
        model = Researcher
        fields = ["username", "email"]
        labels = {"email": "Email address (optional)"}
        help_texts = {"username": "", "email": "Only for a link, should you forget your password."}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        simplify_password_fields(self, "password1", "password2")


def simplify_password_fields(form: forms.BaseForm, first: str, second: str) -> None:
    form.fields[first].help_text = "At least 8 characters, and not a common one."
    form.fields[second].label, form.fields[second].help_text = "The same again", ""


class EmailForm(forms.Form):
    email = forms.EmailField(label="Email address", max_length=254)


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


class InviteForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=_ROLES, coerce=lambda v: Role(int(v)), initial=Role.EDITOR
    )
    email = forms.EmailField(label="Their email address (optional)", max_length=254, required=False)
