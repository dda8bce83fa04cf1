from typing import Any, cast

from django import forms
from django.db.models import QuerySet

from apps.accounts.models import Project, Researcher
from apps.annotate.quality import LONGEST_REASON
from ml.results.forecast import Aim
from ml.results.record import Setup
from ml.stats.presets import PRESETS
from ml.study.analysis_settings import grouping_questions

from .selectors import studies_readable_by

PRESET_PREFIX = "preset:"
"""What sets a preset's name apart from a slug, among the sources of variances."""


class AimForm(forms.Form):
    gain = forms.FloatField(
        label="Gain to detect, in percentage points",
        min_value=0.1,
        max_value=99,
        initial=100 * Aim.gain,
    )
    rate = forms.FloatField(label="Hourly pay", min_value=0, max_value=1e9, initial=Aim.rate)
    fee = forms.FloatField(
        label="Platform fee, in percent", min_value=0, max_value=100, initial=0, required=False
    )

    def aim(self) -> Aim:
        given = self.cleaned_data
        return Aim(gain=given["gain"] / 100, rate=given["rate"], fee=(given["fee"] or 0) / 100)


def lines_field(label: str, help_text: str) -> forms.CharField:
    """Return a box with one entry on each line. `lines_of` reads it."""
    widget = forms.Textarea({"rows": 2, "dir": "auto"})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class AmendmentForm(forms.Form):
    primary = lines_field("Primary comparisons", "One comparison per line, such as: lime - ne")
    equivalence = forms.FloatField(
        label="Equivalence margin, in percentage points",
        min_value=0.1,
        max_value=99,
        required=False,
    )
    weight = forms.ChoiceField(
        label="Weighting of means",
        choices=[
            ("people", "Each annotator counts equally"),
            ("answers", "Each answer counts equally"),
        ],
    )
    by = forms.MultipleChoiceField(
        label="Report subgroups by", widget=forms.CheckboxSelectMultiple, required=False
    )
    reason = forms.CharField(
        help_text="The methods paragraph quotes this reason.", max_length=LONGEST_REASON
    )

    def __init__(self, setup: Setup, **options: Any) -> None:
        plan = setup.analysis_settings
        margin = plan.equivalence and round(100 * plan.equivalence, 8)
        initial = plan.model_dump() | {"primary": "\n".join(plan.primary), "equivalence": margin}
        super().__init__(initial=initial, **options)
        names = [(extra.name, extra.name) for extra in grouping_questions(setup.file.design)]
        cast(forms.ChoiceField, self.fields["by"]).choices = names
        if not names:
            del self.fields["by"]
        for name in self.fields.keys() - {"reason"}:
            # Only what this person changed is sent on, so a colleague's amendment is not undone.
            self.fields[name].show_hidden_initial = True

    def changes(self) -> dict[str, Any]:
        given = self.cleaned_data
        margin = given["equivalence"] and round(given["equivalence"] / 100, 10)
        values = given | {"primary": lines_of(given["primary"]), "equivalence": margin}
        return {key: values[key] for key in self.changed_data if key != "reason"}


class AuditForm(AimForm):
    pilot = forms.ChoiceField(label="Source of variances", required=False)

    def __init__(self, data: Any, researcher: Researcher) -> None:
        super().__init__(data)
        pilots = [(study.slug, study.slug) for study in studies_readable_by(researcher)]
        cast(forms.ChoiceField, self.fields["pilot"]).choices = [
            ("", "Typical values"),
            *((PRESET_PREFIX + name, each.title) for name, each in PRESETS.items()),
            *pilots,
        ]


class ImportForm(forms.Form):
    bundle = forms.FileField(widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.SlugField(
        label="New short name for the study (optional)", max_length=80, required=False
    )
    project: Any = forms.ModelChoiceField(
        None, to_field_name="slug", empty_label=None, required=False
    )

    def __init__(self, projects: QuerySet[Project], **options: Any) -> None:
        super().__init__(**options)
        cast(Any, self.fields["project"]).queryset = projects
