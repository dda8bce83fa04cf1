"""What happens when the database does not take what an annotator sent."""

import logging

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from .health import failure_record

logger = logging.getLogger(__name__)


class FailedAnswerMiddleware(MiddlewareMixin):
    """Fails the health check, and offers the annotator to send the same form again.

    Sending it again is safe, since the first answer to a page stands.
    """

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        is_annotator = request.resolver_match and request.resolver_match.app_name == "annotate"
        if not (is_annotator and request.method == "POST" and isinstance(error, Error)):
            return None
        failure_record()
        logger.error("An annotator's form could not be stored.", exc_info=error)
        context = {"action": request.get_full_path(), "fields": list(request.POST.lists())}
        page = render_to_string("not_saved.html", context)
        return HttpResponse(page, status=503, headers={"Cache-Control": "no-store"})
