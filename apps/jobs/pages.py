from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from .models import Job
from .selectors import job_progress


def render_with_progress(
    request: HttpRequest, job: Job | None, template: str, context: dict[str, Any]
) -> HttpResponse:
    """Render a page that polls a job's progress, and reloads when the job ends."""
    work = job_progress(job) if job else None
    if request.headers.get("HX-Trigger") == "work" and not (work and work.state == "working"):
        return HttpResponseClientRefresh()
    return render(request, template, context | {"work": work})
