"""Annotators' pages: plain forms that need neither JavaScript nor cookies.

They are exempt from CSRF checks because no cookie grants anything here: the address is the key.
"""

import functools
from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from apps.studies.models import Study

from . import seating, services
from .arrivals import Refused, person_from
from .forms import LONGEST_COMMENT, ConsentForm, Sent, sent_in, text_in
from .models import Annotator, Trial
from .pages import Pages, exit_address
from .script import script_kept
from .tokens import annotator_for, token_for

View = Callable[..., HttpResponse]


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
        person = person_from(request.GET.dict(), study)
        if request.method == "POST":
            form = ConsentForm(request.POST)
            ticket = form.cleaned_data["ticket"] if form.is_valid() else seating.ticket_new()
            return _onward(seating.seat_claim(study=study, ticket=ticket, person=person))
        if annotator := seating.annotator_known(study, person):
            return _onward(annotator)
        seating.admission_check(study, person)
    except Refused as refusal:
        return Pages(study).notice(refusal.reason)
    return Pages(study).consent(request.get_full_path(), seating.ticket_new())


@_for_annotator
def current(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """Wherever the annotator has got to, so that a reload or a bookmark resumes."""
    script, pages, home = script_kept(annotator.seat_id), _pages(annotator), _home(annotator)
    if not (annotator.started_at or annotator.withdrawn_at):
        return pages.instructions(script, home + "start/")
    if page := _trial_page(annotator):
        return page
    if annotator.withdrawn_at:
        return Pages(annotator.study).notice("withdrawn", give_back=not annotator.finished_at)
    if annotator.screened_at:
        return Pages(annotator.study, withdraw=pages.withdraw).notice("screened")
    if script.study.pages.comments and not annotator.commented_at:
        return pages.comment(home + "comment/")
    address = exit_address(script.study, annotator.completion_code, annotator.platform_id)
    leaves = address and script.study.recruiting.redirect and services.redirect_claim(annotator)
    return pages.done(annotator.completion_code, address, leaves=bool(leaves))


@_for_annotator
def start(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        services.annotator_start(annotator)
    return _onward(annotator)


@_for_annotator
def answer(request: HttpRequest, annotator: Annotator, position: int) -> HttpResponse:
    step = script_kept(annotator.seat_id).at(position)
    if request.method == "POST" and annotator.started_at and step:
        if not (sent := sent_in(request.POST, step)).faults:
            # A repeat is usually a double click: move on rather than show an error.
            services.answer_record(
                annotator=annotator, position=position, answer=sent.choice or 0, extras=sent.extras
            )
        elif page := _trial_page(annotator, {position: sent}):
            return page
    return _onward(annotator)


@_for_annotator
def comment(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST" and script_kept(annotator.seat_id).study.pages.comments:
        text = text_in(request.POST, "comment")
        if len(text) > LONGEST_COMMENT and annotator.finished_at:
            return _pages(annotator).comment(request.path, too_long=text)
        services.comment_record(annotator, text)
    return _onward(annotator)


@_for_annotator
def withdraw(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        services.annotator_withdraw(annotator)
    elif not annotator.withdrawn_at:
        return Pages(annotator.study).withdrawal(request.path, _home(annotator))
    return _onward(annotator)


def _home(annotator: Annotator) -> str:
    return _address_of(annotator.pseudonym)


@functools.lru_cache(maxsize=1024)
def _address_of(pseudonym: str) -> str:
    return reverse("annotate:current", args=[token_for(pseudonym)])


def _onward(annotator: Annotator) -> HttpResponse:
    return HttpResponseRedirect(_home(annotator))


def _pages(annotator: Annotator) -> Pages:
    return Pages(script_kept(annotator.seat_id).study, withdraw=_home(annotator) + "withdraw/")


def _trial_page(annotator: Annotator, faulty: dict[int, Sent] | None = None) -> HttpResponse | None:
    """`faulty` is a form that could not be stored, by the position that it was for."""
    if (shown := services.trial_show_next(annotator)) is None:
        return None
    (position, card), script = shown, script_kept(annotator.seat_id)
    is_feedback = script.steps[position - 1].kind == Trial.Kind.FEEDBACK
    return _pages(annotator).step(
        script,
        position,
        card,
        action=f"{_home(annotator)}{position}/",
        given=services.answer_given(annotator, position - 1) if is_feedback else None,
        sent=(faulty or {}).get(position),
    )
