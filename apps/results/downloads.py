"""Giving a request its export: a program waits for the job, and a browser is shown its progress.

The progress page's address names the job. That entitles it to the job's file even if answers have
arrived since, so that a download ends while a study is busy.
"""

import re
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.messages import get_messages
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    QueryDict,
)
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.pages import V
from apps.jobs.in_requests import job_complete
from apps.jobs.models import Job
from apps.jobs.pages import render_with_progress
from apps.jobs.running import failure_message
from ml.errors import InputError

from .fingerprints import fingerprint_of
from .makers import TABLES
from .records import Source, source_get
from .stored_exports import Export, OpenExport, export_enqueue, export_job, export_open

BROWSER_WAIT_SECONDS = 1.5
PROGRAM_WAIT_SECONDS = 1800

_FILE_NAME = re.compile(r"[\w.-]{1,100}", re.ASCII)
_JOB_ID = re.compile("[0-9a-f]{32}")


class ExportNotReady(Exception):
    """An export's job has not ended, or has failed through no fault of its input."""

    def __init__(self, export: Export, job: Job) -> None:
        self.export, self.job = export, job
        self.has_failed = job.state not in (*Job.UNFINISHED, Job.State.DONE)
        self.status = 500 if self.has_failed else 503
        waiting = f"The server is still making {export.name}. Ask again."
        super().__init__(failure_message(job) if self.has_failed else waiting)


def export_get(request: HttpRequest, export: Export, sources: list[Source]) -> OpenExport:
    """Open the export, as new as the request that first asked for it. Raise its job's bad input."""
    job = export_job(export, job_ids(request))
    is_watching = job is not None and is_browser(request)
    deadline = time.monotonic() + (0 if is_watching else wait_seconds(request))
    while True:
        if job is None:
            fingerprint = fingerprint_of(sources, follows_answers=export.follows_answers)
            if current := export_open(export, fingerprint):
                return current
            job = export_enqueue(export, fingerprint)
        job_complete(job, deadline - time.monotonic())
        if job.is_bad_input:
            raise InputError(job.error)
        if job.state != Job.State.DONE:
            raise ExportNotReady(export, job)
        if made := export_open(export):
            return made
        # A withdrawal has erased the file since.
        job = None


def export_content(request: HttpRequest, export: Export, sources: list[Source]) -> bytes:
    with export_get(request, export, sources).file as file:
        return file.read()


def export_tables(request: HttpRequest, export: Export, sources: list[Source]) -> dict[str, Any]:
    """Return an export's `tables` for a template, with `read_at` if they may be out of date."""
    made = export_get(request, export, sources)
    with made.file as file:
        tables = TABLES.validate_json(file.read())
    return {"tables": tables, "read_at": made.read_at if job_ids(request) else None}


def export_download(
    request: HttpRequest, export: Export, sources: list[Source]
) -> HttpResponseBase:
    """Respond with the file. A browser that has watched its progress is first told it is ready."""
    if not _FILE_NAME.fullmatch(export.name):
        raise Http404
    try:
        made = export_get(request, export, sources)
    except InputError:
        raise Http404 from None
    if not (is_browser(request) and job_ids(request)) or "ready" in request.GET:
        return FileResponse(made.file, as_attachment=True, filename=export.name)
    made.file.close()
    address = _address(request, job=job_ids(request), ready=["1"])
    response = _interim_page(request, export, None, address=address, read_at=made.read_at)
    response["Refresh"] = f"0; url={address}"
    return response


def shows_progress(view: V) -> V:
    """Decorate a view that needs exports, so that it shows their progress until they are made."""

    @wraps(view)
    def wrapped(request: HttpRequest, **blanks: Any) -> HttpResponseBase:
        try:
            response = cast(Callable[..., HttpResponseBase], view)(request, **blanks)
        except ExportNotReady as pending:
            return _not_ready(request, pending)
        if request.headers.get("HX-Trigger") != "work":
            return response
        _keep_messages(request)
        return HttpResponseClientRefresh()

    return cast(V, wrapped)


def is_browser(request: HttpRequest) -> bool:
    """Return whether a person's browser is opening a page, or refreshing a part of one."""
    # Some programs accept text/html by default, but only browsers name XHTML too.
    is_page = "application/xhtml+xml" in request.headers.get("Accept", "")
    return (is_page or "HX-Request" in request.headers) and not request.path.startswith("/api/")


def wait_seconds(request: HttpRequest) -> float:
    return BROWSER_WAIT_SECONDS if is_browser(request) else PROGRAM_WAIT_SECONDS


def job_ids(request: HttpRequest) -> list[str]:
    return list(filter(_JOB_ID.fullmatch, request.GET.getlist("job")[-5:]))


def own_query(request: HttpRequest) -> QueryDict:
    """Return the request's query without what a progress page has added to it."""
    query = request.GET.copy()
    for name in ("job", "ready"):
        query.pop(name, None)
    return query


def _not_ready(request: HttpRequest, pending: ExportNotReady) -> HttpResponse:
    if not is_browser(request):
        return HttpResponse(f"{pending}\n", "text/plain; charset=utf-8", pending.status)
    if pending.job.pk.hex not in job_ids(request):
        return redirect(_address(request, job=[*job_ids(request), pending.job.pk.hex]))
    return _interim_page(request, pending.export, pending.job)


def _interim_page(
    request: HttpRequest, export: Export, job: Job | None, **context: Any
) -> HttpResponse:
    """Render the page of a job's progress or failure, or of a file that is ready."""
    slug = request.resolver_match and request.resolver_match.kwargs.get("slug")
    template = "results/export.html" if slug else "results/export_combined.html"
    context |= {"study": slug and source_get(slug), "export": export, "again": _address(request)}
    response = render_with_progress(request, job, template, context)
    _keep_messages(request)
    return response


def _keep_messages(request: HttpRequest) -> None:
    """Leave the flashed messages for the page that follows this one."""
    cast(Any, get_messages(request)).used = False


def _address(request: HttpRequest, **added: list[str]) -> str:
    query = own_query(request)
    for name, values in added.items():
        query.setlist(name, values)
    return f"{request.path}?{query.urlencode()}".removesuffix("?")
