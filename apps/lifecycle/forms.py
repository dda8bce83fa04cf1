from typing import Any

from django import forms


class ListedNameForm(forms.Form):
    name = forms.CharField(
        help_text="Only researchers see this name. Leave it empty to use the study’s title.",
        max_length=100,
        required=False,
    )


class SlugForm(forms.Form):
    slug = forms.CharField(
        label="Short name",
        help_text="It identifies the study in addresses, commands and file names.",
        max_length=80,
    )


class FileNameForm(forms.Form):
    name = forms.CharField(max_length=200)


class DeletionForm(forms.Form):
    """The confirmations that a deletion needs. The service checks them, so none is required."""

    typed = forms.CharField(
        required=False,
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
        ),
    )
    all_are_paid = forms.BooleanField(label="No one is waiting to be paid", required=False)

    def __init__(self, *, name: str = "", asks_about_pay: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.fields["typed"].label = f"To confirm, type “{name}”"
        if not name:
            del self.fields["typed"]
        if not asks_about_pay:
            del self.fields["all_are_paid"]
