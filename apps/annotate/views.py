"""Annotators' pages: plain forms that need neither JavaScript nor cookies.

They are exempt from CSRF checks because no cookie grants anything here: the address is the key.
"""

import functools
from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from apps.studies.models import Study

from . import services
from .forms import AnswerForm, ConsentForm
from .models import Annotator, Trial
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
    context = {"title": study.title}
    if study.opened_at is None:
        return render(request, "annotate/not_open.html", context)
    if request.method == "POST":
        form = ConsentForm(request.POST)
        ticket = form.cleaned_data["ticket"] if form.is_valid() else services.ticket_new()
        if annotator := services.seat_claim(study=study, ticket=ticket):
            return _onward(annotator)
    elif services.seat_is_free(study):
        context |= {"consent": study.consent, "ticket": services.ticket_new()}
        return render(request, "annotate/consent.html", context)
    return render(request, "annotate/full.html", context)


@_for_annotator
def current(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """Wherever the annotator has got to, so that a reload or a bookmark resumes."""
    if annotator.started_at is None:
        return _page(request, annotator, "instructions")
    if trial := services.trial_show_next(annotator):
        return _trial_page(request, annotator, trial)
    return _page(request, annotator, "done", code=annotator.completion_code)


@_for_annotator
def start(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        services.annotator_start(annotator)
    return _onward(annotator)


@_for_annotator
def answer(request: HttpRequest, annotator: Annotator, position: int) -> HttpResponse:
    if request.method == "POST" and annotator.started_at:
        form = AnswerForm(request.POST, labels=annotator.seat.study.labels)
        if form.is_valid():
            # A repeat is usually a double click: move on rather than show an error.
            choice = form.cleaned_data["answer"]
            services.answer_record(annotator=annotator, position=position, answer=choice)
        elif (trial := services.trial_show_next(annotator)) and trial.position == position:
            return _trial_page(request, annotator, trial, unanswered=True)
    return _onward(annotator)


def _onward(annotator: Annotator) -> HttpResponse:
    return redirect("annotate:current", token_for(annotator.pseudonym))


def _trial_page(
    request: HttpRequest, annotator: Annotator, trial: Trial, *, unanswered: bool = False
) -> HttpResponse:
    shown = {"card": trial.card.content, "position": trial.position, "unanswered": unanswered}
    return _page(request, annotator, "trial", **shown)


def _page(request: HttpRequest, annotator: Annotator, name: str, **shown: Any) -> HttpResponse:
    # Templates get values, not rows, so that none can reach a label or a condition.
    seat = annotator.seat
    context = {
        "title": seat.study.title,
        "labels": seat.study.labels,
        "wording": seat.questionnaire.wording,
        "total": len(seat.card_ids),
        "token": token_for(annotator.pseudonym),
    }
    return render(request, f"annotate/{name}.html", context | shown)
