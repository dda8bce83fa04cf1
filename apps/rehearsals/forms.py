from typing import Any

from django import forms

from apps.studies.models import Study
from apps.studies.seats import seats_each
from ml.conditions import condition_full_title
from ml.data.limits import MAX_ANNOTATORS

from .services import MAX_SEED
from .sizes import QUICK


class RehearsalForm(forms.Form):
    annotators = forms.IntegerField(
        label="Simulated annotators per questionnaire", min_value=1, max_value=MAX_ANNOTATORS
    )
    seed = forms.IntegerField(label="Random seed", min_value=0, max_value=MAX_SEED, initial=0)

    def __init__(self, *, study: Study, **options: Any) -> None:
        super().__init__(initial={"annotators": seats_each(study)}, **options)
        self._study = study
        self._conditions = {f"gain_{at}": name for at, name in enumerate(study.protocol.conditions)}
        for field, condition in self._conditions.items():
            self.fields[field] = forms.FloatField(
                label=condition_full_title(condition),
                min_value=-100,
                max_value=100,
                initial=0,
                required=False,
            )

    @property
    def gain_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in self._conditions]

    def gains(self) -> dict[str, float]:
        """Return each condition's gain as a proportion. The form has them in points."""
        return {name: (self.cleaned_data[f] or 0) / 100 for f, name in self._conditions.items()}

    def clean_annotators(self) -> int:
        study, annotators = self._study, self.cleaned_data["annotators"]
        if annotators > QUICK.annotators(study):
            raise forms.ValidationError(
                f"This page can simulate at most {QUICK}.{QUICK.advice(study)} For more, run: "
                f"secondguess study rehearse {study.slug} --annotators {annotators}"
            )
        return annotators
