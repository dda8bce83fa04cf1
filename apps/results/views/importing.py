"""The page for importing a bundle."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.access import projects_of, researcher_of
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, errors_on_form, page
from apps.jobs.in_requests import job_complete
from apps.jobs.models import Job
from apps.jobs.pages import render_with_progress
from ml.errors import InputError

from ..downloads import job_ids, wait_seconds
from ..forms import ImportForm
from ..importing import Reproduction, import_enqueue, import_uploads_delete
from ..models import BundleImport


@page
def importing(request: HttpRequest) -> HttpResponse:
    if not (projects := projects_of(researcher_of(request), Role.EDITOR)):
        raise PermissionDenied(
            "Only a project’s editors can import a study. You can create a project of your own, "
            "and import it there."
        )
    form = bind_form(request, ImportForm, projects=projects, initial=request.GET.dict())
    if form.is_valid():
        file, into = form.cleaned_data["bundle"], form.cleaned_data["project"] or projects[0]
        with errors_on_form(form, "bundle"):
            pending = import_enqueue(file, project=into, slug=form.cleaned_data["slug"])
            job_complete(job := pending.job, wait_seconds(request))
            if job.is_bad_input:
                raise InputError(job.error)
            if job.state == Job.State.DONE:
                return _progress(request, pending, form)
            query = {"job": job.pk.hex, "project": into.slug, "slug": form.cleaned_data["slug"]}
            return redirect(reverse("results:import", query=query))
    if form.is_bound or "job" not in request.GET:
        return render(request, "results/import.html", {"form": form})
    imports = BundleImport.objects.filter(
        project__in=projects, job__in=[*map(UUID, job_ids(request))]
    )
    if not (found := imports.first()):
        raise Http404
    return _progress(request, found, form)


def _progress(request: HttpRequest, found: BundleImport, form: ImportForm) -> HttpResponse:
    """Show an import's progress or its error, or go on to its study."""
    job_complete(job := found.job, 0)
    import_uploads_delete()
    if job.state != Job.State.DONE or "HX-Request" in request.headers:
        context = {"form": form, "name": job.payload["name"]}
        return render_with_progress(request, job, "results/import.html", context)
    found.refresh_from_db()
    outcome = Reproduction(found.outcome["differing"])
    (messages.success if outcome.is_same else messages.error)(request, str(outcome))
    return redirect("results:study", found.outcome["slug"])
