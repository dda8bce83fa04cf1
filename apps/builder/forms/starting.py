"""The forms that start a new study."""

from typing import Any, cast

from django import forms
from django.utils.text import slugify

from apps.accounts.models import Project

from .data import UploadForm
from .parts import file_field


class StudyNameForm(forms.Form):
    title = forms.CharField(
        help_text="Annotators see it, so it should not give away what you hope to find.",
        max_length=300,
        widget=forms.TextInput({"dir": "auto"}),
    )
    name = forms.CharField(
        label="Short name (optional)",
        help_text="It names the study’s address and files. By default, it is made from the title.",
        max_length=70,
        required=False,
    )

    def names(self) -> dict[str, str]:
        """Return the study file's `slug` and `title`."""
        title = self.cleaned_data["title"]
        slug = slugify(self.cleaned_data["name"] or title)[:70].strip("-_")
        return {"slug": slug or "study", "title": title}


class NewStudyForm(StudyNameForm):
    model: Any = forms.ModelChoiceField(None, empty_label=None)

    field_order = ["model"]

    def __init__(self, project: Project, kinds: list[str] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.models = project.project_models.exclude(accuracy=None).defer("report", "report_files")
        if kinds is not None:
            self.models = self.models.filter(kind__in=kinds)
        cast(Any, self.fields["model"]).queryset = self.models


class SpreadsheetUploadForm(UploadForm):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["file"].label = "Spreadsheet"


class SpreadsheetChoiceForm(forms.Form):
    upload: Any = forms.ModelChoiceField(
        None, label="Or choose one of the project’s files", empty_label=None
    )

    def __init__(self, project: Project, **options: Any) -> None:
        super().__init__(**options)
        tables = project.uploads.filter(about=None, is_sample=False).exclude(summary=None)
        self.uploads = tables.defer("summary").order_by("-pk")
        cast(Any, self.fields["upload"]).queryset = self.uploads


class StudyFileForm(forms.Form):
    file = file_field(
        "Study file", "A .toml file. Upload the data files that it names on the Data tab."
    )
