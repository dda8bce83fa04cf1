"""The forms of the Recruiting tab."""

from typing import Any

from django import forms

from ml.errors import InputError

from .prolific.bonuses import bonus_name


class ProlificDraftForm(forms.Form):
    reward = forms.CharField(
        label="Reward per annotator",
        max_length=20,
        help_text="An amount such as 2.50, in the currency of the project’s workspace on Prolific.",
        widget=forms.TextInput({"inputmode": "decimal"}),
    )
    minutes = forms.IntegerField(
        min_value=1,
        max_value=1000,
        help_text="The estimated completion time that Prolific shows to annotators.",
    )
    project = forms.CharField(
        label="Project on Prolific (optional)",
        max_length=200,
        required=False,
        help_text="The ID after /projects/ in the project’s address. By default, Prolific uses "
        "your first project.",
    )
    description = forms.CharField(
        label="Description (optional)",
        max_length=10_000,
        required=False,
        help_text="The text that annotators read on Prolific before they accept the study. The "
        "default is the consent page’s summary.",
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )


class ProlificBonusForm(forms.Form):
    """A bonus of one amount for everyone who finished, or of amounts from a file."""

    amount = forms.CharField(
        label="An amount for everyone who finished",
        max_length=20,
        required=False,
        help_text="An amount such as 0.50.",
        widget=forms.TextInput({"inputmode": "decimal"}),
    )
    file = forms.FileField(
        label="Or a file of amounts",
        required=False,
        help_text="A table with the columns annotator and amount.",
    )
    name = forms.CharField(
        label="Name of the bonus",
        initial="bonus",
        help_text="An annotator is paid each named bonus only once, so give a second bonus a "
        "different name.",
    )

    def clean_name(self) -> str:
        try:
            return bonus_name(self.cleaned_data["name"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> dict[str, Any]:
        given = [name for name in ("amount", "file") if self.cleaned_data.get(name)]
        if len(given) != 1 and not self.errors:
            self.add_error("amount", "Give either an amount or a file.")
        return self.cleaned_data
