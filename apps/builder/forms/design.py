"""The ordinary forms of the editing pages. The study's own form is in `editor`."""

from typing import Self

from django import forms

from apps.results.forms import AimForm
from ml.stats.presets import PRESETS
from ml.study.documents import MAX_DOCUMENT_BYTES


class TextForm(forms.Form):
    text = forms.CharField(label="Study file", max_length=MAX_DOCUMENT_BYTES, strip=False)


class PlanningForm(AimForm):
    """The assumptions behind a design's cost and power. They are not part of the study file."""

    preset = forms.ChoiceField(
        label="Variances",
        choices=[("", "Typical values"), *((name, each.title) for name, each in PRESETS.items())],
        required=False,
    )

    @classmethod
    def of(cls, typed: dict[str, str]) -> Self:
        """Return the form with what was typed, and with the defaults for the rest."""
        initial = {name: field.initial for name, field in cls.base_fields.items()}
        form = cls({k: "" if v is None else f"{v:g}" for k, v in initial.items()} | typed)
        for field in form.fields.values():
            if isinstance(field, forms.FloatField):
                field.widget = forms.TextInput({"inputmode": "decimal"})
        return form
