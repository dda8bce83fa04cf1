"""The page on which a new study starts."""

from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import project_or_404
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, errors_on_form, page
from apps.studies.models import Draft
from ml.data.files import NamedFile
from ml.errors import errors_about
from ml.study.documents import MAX_DOCUMENT_BYTES, parse_document, read_document, validate_document

from .. import choices, drafts
from ..documents import document_text
from ..forms.starting import NewStudyForm, StudyFileForm
from ..resolver import UploadResolver


@page
def new_study(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project, Role.EDITOR)
    form = bind_form(request, NewStudyForm, "design", project=found, initial=request.GET.dict())
    upload = bind_form(request, StudyFileForm, "upload")
    if form.is_valid():
        with errors_on_form(form):
            document = parse_document(form.cleaned_data["model"].text)
            if "design" not in document:
                document |= choices.first_design(
                    validate_document(document), UploadResolver(found.pk)
                )
            document |= {"slug": form.slug(), "title": form.cleaned_data["title"]}
            return _redirect_to(drafts.draft_create(project=found, text=document_text(document)))
    if upload.is_valid():
        with errors_on_form(upload, "file"):
            file = upload.cleaned_data["file"]
            text = read_document(
                NamedFile(file.name, lambda: file.read(MAX_DOCUMENT_BYTES + 1)), []
            )
            with errors_about(Path(file.name)):
                return _redirect_to(drafts.draft_create(project=found, text=text))
    context = {"project": found, "form": form, "upload": upload}
    return render(request, "builder/new_study.html", context)


def _redirect_to(draft: Draft) -> HttpResponse:
    return redirect("builder:edit", draft.slug)
