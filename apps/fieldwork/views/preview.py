"""Every condition side by side, and a questionnaire's first seat as its annotator will see it."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from apps.accounts.models import Role
from apps.accounts.pages import read_only
from apps.annotate.forms import Sent, choice_in, sent_in
from apps.annotate.marks import card_shown
from apps.annotate.models import Trial
from apps.annotate.pages import Pages
from apps.annotate.script import Script, script_of
from apps.studies.access import study_or_404
from apps.studies.models import Card
from ml.conditions import condition_title

_BEFORE_STEPS = 2
"""Consent and instructions. Pages count from 1."""


@read_only
def previews(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    cells = study.questionnaires.values("question", "condition")
    items = Paginator(study.items.filter(is_practice=False).order_by("-is_learning", "pk"), 1)
    shown, pages = items.get_page(request.GET.get("page")), study.pages
    cards = [
        (
            card.condition,
            card_shown(card.content, study.phrases, pages.text_language or pages.language),
        )
        for card in shown[0].cards.order_by("pk")
    ]
    context = {"study": study, "cells": cells, "rows": shown, "cards": cards, "say": study.phrases}
    return render(request, "fieldwork/previews.html", context)


# The address holds all the state.
# Its forms are the annotators', which carry no CSRF token, and sending one changes nothing.
@csrf_exempt
@never_cache
def page(request: HttpRequest, slug: str, question: str, condition: str, page: int) -> HttpResponse:
    study = study_or_404(request, slug, Role.VIEWER)
    cell = get_object_or_404(study.questionnaires, question=question, condition=condition)
    script = script_of(cell.seats.all()[0])
    position, last = page - _BEFORE_STEPS, _BEFORE_STEPS + len(script.steps) + 1
    last += study.pages.comments
    if not 1 <= page <= last:
        raise Http404

    def address(ahead: int) -> str:
        return reverse("fieldwork:preview", args=[slug, question, condition, page + ahead])

    step = script.at(position)
    banner = {
        "cell": f"{question}, {condition_title(condition)}",
        "next": address(1 + (step.tries_left if step else 0)) if page < last else "",
        "back": reverse("fieldwork:previews", args=[slug]),
    }
    pages = Pages(study, preview=banner)
    if request.method != "POST" or page == last:
        return _show(request, pages, script, position, is_last=page == last)
    if step is None:
        return HttpResponseRedirect(address(1))
    if (sent := sent_in(request.POST, step)).faults:
        return _show(request, pages, script, position, sent=sent)
    if step.kind == Trial.Kind.COMPREHENSION and sent.choice != step.expected:
        if not step.tries_left:
            return pages.notice("screened", give_back=False)
        return HttpResponseRedirect(address(1))
    return HttpResponseRedirect(f"{banner['next']}?answer={sent.choice}")


def _show(
    request: HttpRequest,
    pages: Pages,
    script: Script,
    position: int,
    *,
    is_last: bool = False,
    sent: Sent | None = None,
) -> HttpResponse:
    if position < 0:
        return pages.consent(request.path, "")
    if position == 0:
        return pages.instructions(script, request.path)
    if (step := script.at(position)) is None:
        return pages.done("PREVIEW", "") if is_last else pages.comment(request.path)
    return pages.step(
        script,
        position,
        Card.objects.get(pk=step.card_id).content if step.card_id else None,
        action=request.path,
        given=choice_in(request.GET, len(step.choices)) or 0,
        sent=sent,
    )
