from typing import Any, cast

from django import forms
from django.db.models import QuerySet

from apps.accounts.models import Project, Researcher
from ml.results.forecast import Aim

from .selectors import slugs_and_titles


class AimForm(forms.Form):
    gain = forms.FloatField(
        label="Gain to detect, in points", min_value=0.1, max_value=99, initial=100 * Aim.gain
    )
    rate = forms.FloatField(label="Pay for an hour", min_value=0, max_value=1e9, initial=Aim.rate)
    fee = forms.FloatField(
        label="Platform's fee, in percent", min_value=0, max_value=100, initial=0, required=False
    )

    def aim(self) -> Aim:
        given = self.cleaned_data
        return Aim(gain=given["gain"] / 100, rate=given["rate"], fee=(given["fee"] or 0) / 100)


class AuditForm(AimForm):
    pilot = forms.ChoiceField(label="Variances from", required=False)

    def __init__(self, data: Any, researcher: Researcher) -> None:
        super().__init__(data)
        pilots = [(slug, slug) for slug, _ in slugs_and_titles(researcher)]
        cast(forms.ChoiceField, self.fields["pilot"]).choices = [("", "Typical values"), *pilots]


class ImportForm(forms.Form):
    bundle = forms.FileField(widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.SlugField(label="Another slug for it (optional)", max_length=80, required=False)
    project: Any = forms.ModelChoiceField(
        None, to_field_name="slug", empty_label=None, required=False
    )

    def __init__(self, projects: QuerySet[Project], **options: Any) -> None:
        super().__init__(**options)
        cast(Any, self.fields["project"]).queryset = projects
