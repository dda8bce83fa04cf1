"""The pages for renaming and deleting an upload."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.accounts.access import project_or_404
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, errors_on_form, page

from ..deleting import upload_delete_if_idle
from ..downloads import downloads_of_uploads
from ..forms import FileNameForm
from ..inventories import upload_inventory
from ..references import upload_users
from ..renaming import upload_rename
from .confirming import confirm_deletion


@page
def rename(request: HttpRequest, project: str, pk: int) -> HttpResponse:
    upload = get_object_or_404(project_or_404(request, project, Role.EDITOR).uploads, pk=pk)
    form = bind_form(request, FileNameForm, initial={"name": upload.name})
    back = reverse("builder:upload", args=[project, pk])
    if form.is_valid():
        with errors_on_form(form, "name"):
            upload_rename(upload, form.cleaned_data["name"])
            messages.success(request, f"The file is now called “{upload}”.")
            return redirect(back)
    context = {
        "project": upload.project,
        "what": f"file “{upload}”",
        "effect": "The studies and models that use the file follow its new name. Nothing has to be "
        "trained or built again.",
        "form": form,
        "back": back,
    }
    return render(request, "lifecycle/rename.html", context)


@page
def delete(request: HttpRequest, project: str, pk: int) -> HttpResponse:
    upload = get_object_or_404(project_or_404(request, project, Role.EDITOR).uploads, pk=pk)
    users = upload_users(*(uploads := [upload, *upload.companions.all()]))
    return confirm_deletion(
        request,
        what=f"file “{upload}”",
        delete=partial(upload_delete_if_idle, upload),
        obstacles=users.obstacles(upload),
        back=reverse("builder:upload", args=[project, pk]),
        onward=reverse("builder:data", args=[project]),
        inventory=partial(upload_inventory, upload, users),
        downloads=downloads_of_uploads(*uploads).items(),
        parent="project.html",
        project=upload.project,
    )
