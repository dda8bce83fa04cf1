"""The pages for renaming and deleting a model."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.accounts.access import project_or_404
from apps.accounts.forms import NameForm
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, page
from apps.builder.models import ProjectModel

from ..deleting import model_delete_with_weights
from ..downloads import OfferedDownload
from ..inventories import model_inventory
from ..obstacles import model_obstacles
from ..renaming import model_rename
from .confirming import confirm_deletion


@page
def rename(request: HttpRequest, project: str, pk: int) -> HttpResponse:
    model = _model_or_404(request, project, pk)
    form = bind_form(request, NameForm, initial={"name": model.name})
    back = reverse("builder:model", args=[project, pk])
    if form.is_valid():
        model_rename(model, form.cleaned_data["name"])
        messages.success(request, f"The model is now called “{model}”.")
        return redirect(back)
    context = {
        "project": model.project,
        "what": f"model “{model}”",
        "effect": "The model’s studies are not affected, and nothing has to be trained again. A "
        "report that has been written keeps the earlier name in its files.",
        "form": form,
        "back": back,
    }
    return render(request, "lifecycle/rename.html", context)


@page
def delete(request: HttpRequest, project: str, pk: int) -> HttpResponse:
    model = _model_or_404(request, project, pk)
    report = OfferedDownload("Report (ZIP)", reverse("builder:report", args=[project, pk]))
    return confirm_deletion(
        request,
        what=f"model “{model}”",
        delete=partial(model_delete_with_weights, model),
        obstacles=model_obstacles(model.project, [pk]),
        back=reverse("builder:model", args=[project, pk]),
        onward=reverse("builder:models", args=[project]),
        inventory=model_inventory,
        downloads=[] if model.accuracy is None else [(model.name, [report])],
        parent="project.html",
        project=model.project,
    )


def _model_or_404(request: HttpRequest, project: str, pk: int) -> ProjectModel:
    models = project_or_404(request, project, Role.EDITOR).project_models
    return get_object_or_404(models.defer("report", "report_files"), pk=pk)
