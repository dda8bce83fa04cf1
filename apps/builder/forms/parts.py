from collections.abc import Iterable
from typing import Any, cast

from django import forms
from django.utils.html import format_html

from ml.data.limits import MAX_BYTES


def set_choices(form: forms.Form, field: str, choices: Iterable[tuple[Any, str]]) -> None:
    cast(forms.ChoiceField, form.fields[field]).choices = list(choices)


def choice_label(title: str, description: str) -> str:
    """Return the HTML of a choice's label: its title, and a description on a second line."""
    return format_html("<strong>{}</strong> <small>{}</small>", title, description)


def file_field(label: str, help_text: str = "") -> forms.FileField:
    widget = forms.FileInput({"data-most": MAX_BYTES})
    return forms.FileField(label=label, help_text=help_text, widget=widget)


def count_field(label: str, help_text: str = "", most: int = 100_000) -> forms.IntegerField:
    """Return an optional field for a positive whole number."""
    return forms.IntegerField(
        label=label, help_text=help_text, min_value=1, max_value=most, required=False
    )
