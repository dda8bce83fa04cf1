"""The pages on which a new study starts: the gallery, a template, and a spreadsheet's columns."""

from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import project_or_404
from apps.accounts.models import Project, Role
from apps.accounts.pages import bind_form, errors_on_form, page
from apps.corpora.uploads import upload_create
from apps.jobs.pages import render_with_progress
from ml.data.files import NamedFile
from ml.errors import errors_about
from ml.study.documents import MAX_DOCUMENT_BYTES, read_document
from ml.study.gallery import GalleryEntry, gallery
from ml.study.templates import STUDY_FILE

from .. import starting
from ..documents import document_text
from ..editor.wording import in_form_words
from ..forms.spreadsheet import SpreadsheetForm, needed_inputs
from ..forms.starting import (
    NewStudyForm,
    SpreadsheetChoiceForm,
    SpreadsheetUploadForm,
    StudyFileForm,
    StudyNameForm,
)
from ..resolver import MAX_ROWS_IN_A_REQUEST


@page
def new_study(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project, Role.EDITOR)
    form = bind_form(request, NewStudyForm, "design", project=found, initial=request.GET.dict())
    upload = bind_form(request, StudyFileForm, "upload")
    if form.is_valid():
        with errors_on_form(form, "model"):
            return _start(found, starting.model_document(form.cleaned_data["model"]) | form.names())
    if upload.is_valid():
        with errors_on_form(upload, "file"):
            file = upload.cleaned_data["file"]
            text = read_document(
                NamedFile(file.name, lambda: file.read(MAX_DOCUMENT_BYTES + 1)), []
            )
            with errors_about(Path(file.name)):
                return redirect("builder:edit", starting.draft_start(project=found, text=text).slug)
    context = {
        "project": found,
        "entries": list(gallery().values()),
        "form": form,
        "upload": upload,
        "gallery_is_last": "model" in request.GET or request.method == "POST",
    }
    return render(request, "builder/new_study.html", context)


@page
def from_template(request: HttpRequest, project: str, template: str) -> HttpResponse:
    found, entry = project_or_404(request, project, Role.EDITOR), _entry_or_404(template)
    names = {"title": entry.sample_document()["title"], "name": f"{entry.name}-sample"}
    upload = bind_form(request, SpreadsheetUploadForm, "upload")
    pick = bind_form(request, SpreadsheetChoiceForm, "pick", project=found)
    sample = bind_form(request, StudyNameForm, "sample", initial=names)
    model = bind_form(
        request,
        NewStudyForm,
        "model",
        project=found,
        kinds=entry.models,
        initial=request.GET.dict(),
    )
    if upload.is_valid():
        with errors_on_form(upload, "file"):
            made = upload_create(project=found, **upload.cleaned_data)
            return redirect("builder:new_study_columns", project, template, made.pk)
    if pick.is_valid():
        chosen = pick.cleaned_data["upload"]
        return redirect("builder:new_study_columns", project, template, chosen.pk)
    if sample.is_valid():
        with errors_on_form(sample):
            return _start(found, starting.sample_document(found, entry) | sample.names())
    if model.is_valid():
        with errors_on_form(model, "model"):
            document = starting.model_document_for(entry, model.cleaned_data["model"])
            return _start(found, document | model.names())
    context = {
        "project": found,
        "entry": entry,
        "needed": needed_inputs(entry),
        "form": next((each for each in (upload, pick, sample, model) if each.is_bound), None),
        "upload": upload,
        "pick": pick,
        "sample": sample,
        "model": model,
    }
    return render(request, "builder/template.html", context)


@page
def columns(request: HttpRequest, project: str, template: str, pk: int) -> HttpResponse:
    found, entry = project_or_404(request, project, Role.EDITOR), _entry_or_404(template)
    upload = get_object_or_404(found.uploads.filter(about=None), pk=pk)
    context: dict[str, Any] = {"project": found, "entry": entry, "upload": upload}
    if (outline := upload.outline) and outline.rows > MAX_ROWS_IN_A_REQUEST:
        context["max_rows"] = MAX_ROWS_IN_A_REQUEST
    elif outline:
        options: dict[str, Any] = {
            "upload": upload,
            "outline": outline,
            "initial": request.GET.dict(),
        }
        context["form"] = form = bind_form(request, SpreadsheetForm, entry=entry, **options)
        if form.is_valid() and (checked := form.checked()):
            document, notes = checked
            with errors_on_form(form, "file" if form.cleaned_data.get("file") else None):
                form.uploads_save()
                response = _start(found, document)
                for note in notes:
                    if note not in upload.notes and not note.startswith(STUDY_FILE):
                        messages.warning(request, in_form_words(note))
                return response
    context["outline"] = outline
    return render_with_progress(request, upload.job, "builder/template_columns.html", context)


def _entry_or_404(name: str) -> GalleryEntry:
    if name not in gallery():
        raise Http404
    return gallery()[name]


def _start(project: Project, document: dict[str, Any]) -> HttpResponse:
    draft = starting.draft_start(project=project, text=document_text(document))
    return redirect("builder:edit", draft.slug)
