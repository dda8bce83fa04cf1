"""The pages for uploading files and choosing their columns."""

from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import project_or_404
from apps.accounts.pages import bind_form, download, errors_on_form, page, read_only
from apps.annotate.rendering import Wording
from apps.corpora import uploads
from apps.corpora.columns import columns_confirm
from apps.corpora.models import Upload
from apps.jobs.pages import render_with_progress
from ml.data.labels import Labels
from ml.errors import InputError
from ml.explain.stored import parse_explanation
from ml.pages.blocks import BLOCKS
from ml.pages.blocks.base import BlockSource
from ml.pages.phrases import PHRASES
from ml.study.cards import with_item_texts

from ..choices import SHAPES
from ..forms.data import ColumnsForm, CompanionForm, EncodingForm, HubForm, UploadForm


@page
def data(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project)
    form, hub = bind_form(request, UploadForm, "upload"), bind_form(request, HubForm, "hub")
    if form.is_valid():
        with errors_on_form(form, "file"):
            return _redirect_to(uploads.upload_create(project=found, **form.cleaned_data))
    if hub.is_valid():
        with errors_on_form(hub, "repository"):
            return _redirect_to(uploads.upload_from_hub(project=found, name=hub.name()))
    listed = found.uploads.select_related("job", "about")
    context = {"project": found, "uploads": listed, "form": form, "hub": hub}
    return render(request, "builder/data.html", context)


@page
def upload(request: HttpRequest, project: str, pk: int) -> HttpResponse:
    found = get_object_or_404(project_or_404(request, project).uploads, pk=pk)
    action, outline = request.POST.get("action"), found.outline
    context: dict[str, Any] = {"project": found.project, "upload": found, "outline": outline}
    if action == "delete":
        return redirect("lifecycle:upload_delete", project, pk, preserve_request=True)
    if action == "header" and outline and not found.columns:
        uploads.upload_read(found, outline.top[0])
        return _redirect_to(found)
    if not (found.about or found.origin):
        context["encoding"] = encoding = bind_form(request, EncodingForm, "encoding", upload=found)
        if encoding.is_valid():
            with errors_on_form(encoding):
                uploads.upload_set_encoding(found, encoding.cleaned_data["encoding"])
                return _redirect_to(found)
    if outline:
        options = {"upload": found, "outline": outline, "initial": request.GET.dict()}
        context["form"] = form = bind_form(request, ColumnsForm, "confirm", **options)
        context["companion"] = companion = bind_form(request, CompanionForm, "companion")
        if form.is_valid():
            with errors_on_form(form), form.errors_beside_columns():
                columns_confirm(found, **form.chosen())
                return _redirect_to(found)
        if companion.is_valid():
            with errors_on_form(companion):
                given = companion.cleaned_data
                return _redirect_to(
                    uploads.upload_create(project=found.project, about=found, **given)
                )
    elif found.summary:
        context |= {"shape": SHAPES.get(found.summary["shape"]), "samples": _samples(found)}
    return render_with_progress(
        request, found.job, "builder/upload.html", context | {"wording": Wording(PHRASES)}
    )


@read_only
def content(request: HttpRequest, project: str, pk: int) -> FileResponse:
    found = get_object_or_404(project_or_404(request, project).uploads, pk=pk)
    try:
        return download(found.name, found.file.content())
    except InputError:
        raise Http404 from None


def _redirect_to(upload: Upload) -> HttpResponse:
    return redirect("builder:upload", upload.project.slug, upload.pk)


def _samples(upload: Upload) -> list[dict[str, Any]]:
    labels = (
        Labels.from_pairs((upload.about.columns or {})["labels"])
        if upload.about
        else Labels((), ())
    )

    def shown(sample: dict[str, Any]) -> dict[str, Any]:
        explanation = sample["explanation"] and parse_explanation(sample["explanation"])
        source = BlockSource(tuple(sample["texts"]), labels, explanation=explanation)
        blocks = [BLOCKS[explanation.shape].from_source(source)] if explanation else []
        return sample | {"blocks": with_item_texts(blocks, source)}

    return list(map(shown, (upload.summary or {})["samples"]))
