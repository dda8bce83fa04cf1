"""Annotators' pages: plain forms that need neither JavaScript nor cookies.

They are exempt from CSRF checks because no cookie grants anything here: the address is the key.
The one cookie only lets the study's link offer a returning browser its own address again.
"""

import functools
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from apps.studies.models import Study
from ml.pages.page import SubmittedForm
from ml.pages.questions.text import LONGEST_ANSWER, cleaned_text

from . import seating, services
from .arrivals import Refused, visitor_from
from .models import Annotator
from .pages import PageRenderer, exit_address, submission_in
from .seat_pages import cached_pages
from .signal_counts import counts_to_store
from .tokens import annotator_for, token_for

View = Callable[..., HttpResponse]

_COOKIE = "seat"
COOKIE_LIFE = timedelta(days=30)


def _public(view: View) -> View:
    return login_not_required(csrf_exempt(require_http_methods(["GET", "HEAD", "POST"])(view)))


def _for_annotator(view: View) -> View:
    """Pass the view the annotator whom the address's token names."""

    @functools.wraps(view)
    def with_annotator(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        if (annotator := annotator_for(token)) is None:
            raise Http404
        return view(request, annotator, **arguments)

    return _public(never_cache(with_annotator))


# Not `no-store`: Back must show this page with the same ticket, or agreeing again takes a new seat.
@_public
@cache_control(private=True, no_cache=True)
def join(request: HttpRequest, code: str) -> HttpResponse:
    study = get_object_or_404(Study, join_code=code)
    try:
        visitor = visitor_from(request.GET.dict(), study)
        if request.method == "POST":
            sent = request.POST.get("ticket", "")
            ticket = sent if re.fullmatch("[0-9a-f]{32}", sent) else seating.ticket_new()
            return _seated(seating.seat_claim(study=study, ticket=ticket, visitor=visitor), study)
        if annotator := seating.annotator_known(study, visitor):
            return _onward(annotator)
        if not visitor.key and (page := _returning_page(request, study)):
            return page
        seating.admission_check(study, visitor)
    except Refused as refusal:
        return PageRenderer(study).dead_end(refusal.reason)
    return PageRenderer(study).consent(request.get_full_path(), seating.ticket_new())


@_for_annotator
def current(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """Show the page that the annotator has reached, so that a reload or a bookmark resumes."""
    pages = _renderer(annotator, "kept" if "kept" in request.GET else "")
    return _next_page(annotator, pages) or _ending_page(annotator, pages)


@_for_annotator
def start(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        services.annotator_start(annotator)
    return _onward(annotator)


@_for_annotator
def answer(request: HttpRequest, annotator: Annotator, position: int) -> HttpResponse:
    seat = cached_pages(annotator.seat_id)
    if (placed := seat.at(position)) is None:
        return _onward(annotator)
    if request.method != "POST":
        if services.can_revisit(annotator, position):
            return _seat_page(annotator, _renderer(annotator), position, is_revisit=True)
    elif (submission := submission_in(request.POST, placed.content)).faults:
        # Whether a form is faulty would tell what a later page asks, so only this page's is shown.
        if services.is_current(annotator, position):
            return _next_page(annotator, _renderer(annotator), {position: submission}) or _onward(
                annotator
            )
    elif not services.answers_record(
        annotator=annotator,
        position=position,
        answers=submission.answers,
        signals=counts_to_store(submission, placed.content, seat.study.checks.signals),
    ) and services.answers_given(annotator, position) not in (None, submission.answers):
        # The same answers again are a double click. Other ones come from a stale tab.
        return HttpResponseRedirect(_home(annotator) + "?kept")
    return _onward(annotator)


@_for_annotator
def comment(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST" and cached_pages(annotator.seat_id).study.pages.comments:
        text = cleaned_text(request.POST.get("comment", ""))
        if len(text) > LONGEST_ANSWER and annotator.finished_at:
            return _renderer(annotator).comment(request.path, too_long=text)
        services.comment_record(annotator, text)
    return _onward(annotator)


@_for_annotator
def debrief(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        services.debrief_record(annotator)
    return _onward(annotator)


@_for_annotator
def withdraw(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        services.annotator_withdraw(annotator)
    elif not annotator.withdrawn_at:
        return PageRenderer(annotator.study).withdrawal(request.path, _home(annotator))
    return _onward(annotator)


def _home(annotator: Annotator) -> str:
    return _address_of(annotator.pseudonym)


@functools.lru_cache(maxsize=1024)
def _address_of(pseudonym: str) -> str:
    return reverse("annotate:current", args=[token_for(pseudonym)])


def _onward(annotator: Annotator) -> HttpResponse:
    return HttpResponseRedirect(_home(annotator))


def _seated(annotator: Annotator, study: Study) -> HttpResponse:
    """Send a newcomer on. One with no id gets a cookie, as nothing else could recognise them."""
    response = _onward(annotator)
    if not annotator.person_key:
        response.set_cookie(
            _COOKIE,
            token_for(annotator.pseudonym),
            max_age=COOKIE_LIFE,
            path=study.join_path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


def _returning_page(request: HttpRequest, study: Study) -> HttpResponse | None:
    """Offer a browser its seat again. A computer may be shared, so someone else may start anew."""
    annotator = annotator_for(request.COOKIES.get(_COOKIE, ""))
    if annotator is None or annotator.study_id != study.pk:
        return None
    if annotator.screened_at:
        return _onward(annotator)
    if "newcomer" in request.GET:
        return None
    return PageRenderer(study).returning(_home(annotator), f"{study.join_path}?newcomer")


def _renderer(annotator: Annotator, notice_key: str = "") -> PageRenderer:
    study = cached_pages(annotator.seat_id).study
    return PageRenderer(study, withdraw=_home(annotator) + "withdraw/", notice_key=notice_key)


def _next_page(
    annotator: Annotator, pages: PageRenderer, faulty: dict[int, SubmittedForm] | None = None
) -> HttpResponse | None:
    """Return the instructions or the first unanswered page, unless the annotator has none left.

    `faulty` holds a form that could not be stored, under the position that it was for.
    """
    if services.needs_instructions(annotator):
        return pages.instructions(cached_pages(annotator.seat_id), _home(annotator) + "start/")
    if (position := services.trial_show_next(annotator)) is None:
        return None
    return _seat_page(annotator, pages, position, submission=(faulty or {}).get(position))


def _seat_page(
    annotator: Annotator,
    pages: PageRenderer,
    position: int,
    *,
    submission: SubmittedForm | None = None,
    is_revisit: bool = False,
) -> HttpResponse:
    home = _home(annotator)
    return pages.page(
        cached_pages(annotator.seat_id),
        position,
        action=home if is_revisit else f"{home}{position}/",
        previous_answers=lambda: services.answers_given(annotator, position - 1) or {},
        seconds_used=lambda: services.seconds_since_shown(annotator, position),
        previous_address="" if is_revisit else f"{home}{position - 1}/",
        submission=submission,
        is_revisit=is_revisit,
    )


def _ending_page(annotator: Annotator, pages: PageRenderer) -> HttpResponse:
    study, home = pages.study, _home(annotator)
    if annotator.withdrawn_at:
        code = annotator.completion_code if annotator.finished_at else ""
        return PageRenderer(annotator.study).dead_end("withdrawn", give_back=not code, code=code)
    if annotator.screened_at:
        return PageRenderer(annotator.study, withdraw=pages.withdraw).dead_end("screened")
    if study.pages.comments and not annotator.commented_at:
        return pages.comment(home + "comment/")
    if study.pages.debrief and not annotator.debriefed_at:
        return pages.debrief(home + "debrief/")
    address = exit_address(study, annotator.completion_code, annotator.platform_id)
    leaves = address and study.recruiting.redirect and services.redirect_claim(annotator)
    return pages.done(annotator.completion_code, address, leaves=bool(leaves))
