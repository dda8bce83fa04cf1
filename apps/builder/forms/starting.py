"""The forms that start a new study."""

from typing import Any, cast

from django import forms
from django.utils.text import slugify

from apps.accounts.models import Project

from .parts import file_field


class NewStudyForm(forms.Form):
    model: Any = forms.ModelChoiceField(None, empty_label=None)
    title = forms.CharField(
        help_text="Annotators see it, so it should not give away what you hope to find.",
        max_length=300,
        initial="Can you predict what a computer decided?",
    )
    name = forms.CharField(
        label="Short name", help_text="For you, and for its address and files.", max_length=70
    )

    def __init__(self, project: Project, **options: Any) -> None:
        super().__init__(**options)
        self.models = project.project_models.exclude(accuracy=None).defer("report", "report_files")
        cast(Any, self.fields["model"]).queryset = self.models

    def slug(self) -> str:
        return slugify(self.cleaned_data["name"])[:70].strip("-_") or "study"


class StudyFileForm(forms.Form):
    file = file_field(
        "Study file", "A .toml file. The data files that it names go on the Data tab."
    )
