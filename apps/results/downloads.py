"""Giving a request its export: a program waits for the job, and a browser is shown its progress.

The progress page's address names the job. That entitles it to the job's file even if answers have
arrived since, so that a download ends while a study is busy. A researcher's change, such as an
exclusion, ends that entitlement.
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

from .failures import ExportNotStored, NoSuchExport
from .fingerprints import edits_digest, fingerprint_of
from .makers import TABLES
from .records import Source, source_get
from .stored_exports import (
    MAX_AGE,
    Export,
    OpenExport,
    export_enqueue,
    export_failure_dismiss,
    export_job,
    export_open,
    exports_delete_older,
)

BROWSER_WAIT_SECONDS = 1.5
PROGRAM_WAIT_SECONDS = 1800

_FILE_NAME = re.compile(r"[\w.-]{1,100}", re.ASCII)
_JOB_ID = re.compile("[0-9a-f]{32}")


class ExportNotReady(Exception):
    """An export's job has not ended, or has failed through no fault of its input."""

    def __init__(self, export: Export, job: Job) -> None:
        self.export, self.job = export, job
        if job.state in Job.UNFINISHED:
            self.status, message = 503, f"The server is still making {export.name}. Ask again."
        elif job.error.startswith(ExportNotStored.OPENING):
            self.status, message = 507, job.error
        else:
            self.status, message = 500, failure_message(job)
        super().__init__(message)


class ExportRefused(InputError):
    """An export cannot be made from these studies, such as because they cannot be combined."""

    status = 400

    def __init__(self, export: Export, job: Job) -> None:
        self.export, self.job = export, job
        super().__init__(job.error)


def export_get(request: HttpRequest, export: Export, sources: list[Source]) -> OpenExport:
    """Open the export, as new as the request that first asked for it. Raise its job's bad input."""
    exports_delete_older(MAX_AGE)
    edits = edits_digest(sources)
    job = export_job(export, job_ids(request), edits)
    if job and job.state == Job.State.FAILED and not is_browser(request):
        job = None
    is_watching = job is not None and is_browser(request)
    deadline = time.monotonic() + (0 if is_watching else wait_seconds(request))
    while True:
        if job is None:
            fingerprint = fingerprint_of(sources, follows_answers=export.follows_answers)
            if current := export_open(export, fingerprint):
                return current
            job = export_enqueue(export, fingerprint, edits)
        job_complete(job, deadline - time.monotonic())
        if job.state == Job.State.CANCELLED and job.error:
            # Another reader has just been shown this failure.
            job.state = Job.State.FAILED
        if job.state != Job.State.DONE:
            raise _error_of(export, job)
        if made := export_open(export):
            return made
        # A withdrawal, or a lack of room, has erased the file since.
        job = None


def _error_of(export: Export, job: Job) -> Exception:
    if not job.is_bad_input or job.error.startswith(ExportNotStored.OPENING):
        return ExportNotReady(export, job)
    if job.error.startswith(NoSuchExport.OPENING):
        return NoSuchExport(export.name)
    return ExportRefused(export, job)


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
    except NoSuchExport:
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
        except (ExportNotReady, ExportRefused) as pending:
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


def _not_ready(request: HttpRequest, pending: ExportNotReady | ExportRefused) -> HttpResponse:
    if not is_browser(request):
        return HttpResponse(f"{pending}\n", "text/plain; charset=utf-8", pending.status)
    if pending.job.pk.hex not in job_ids(request):
        return redirect(_address(request, job=[*job_ids(request), pending.job.pk.hex]))
    if pending.job.state == Job.State.FAILED and request.headers.get("HX-Trigger") != "work":
        export_failure_dismiss(pending.job)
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
