"""The short way to annotators' views, and what happens when the database does not take a form."""

import logging
from collections.abc import Callable

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import resolve

from .health import failure_record

logger = logging.getLogger(__name__)

ANSWERS_PREFIX = "/take/"
ARRIVALS_PREFIX = "/join/"


class AnnotatorMiddleware:
    """Calls annotators' views itself: they need no session, account, message or CSRF check.

    The middleware for those would take a sixth of an answer's time.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith((ANSWERS_PREFIX, ARRIVALS_PREFIX)):
            return self.get_response(request)
        request.resolver_match = match = resolve(request.path_info)
        try:
            return match.func(request, **match.kwargs)
        except Error:
            if request.method != "POST":
                raise
            logger.exception("An annotator's form could not be stored.")
            return _offer_to_resend(request)


def _offer_to_resend(request: HttpRequest) -> HttpResponse:
    """Fail the health check, and offer the same form again. The first answer to a page stands."""
    failure_record()
    context = {"action": request.get_full_path(), "fields": list(request.POST.lists())}
    page = render_to_string("not_saved.html", context)
    return HttpResponse(page, status=503, headers={"Cache-Control": "no-store"})
