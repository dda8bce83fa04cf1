"""Every condition side by side, and a questionnaire's first seat as its annotator will see it."""

from functools import partial
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from apps.accounts.models import Role
from apps.accounts.pages import read_only
from apps.annotate.pages import PageRenderer, submission_in
from apps.annotate.rendering import Wording
from apps.annotate.seat_pages import pages_of
from apps.studies.access import study_or_404
from ml.conditions import condition_full_title
from ml.pages.questions.label import ANSWER

from ..walkthrough import render_stop, stops_of


@read_only
def previews(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    items = Paginator(study.items.filter(is_practice=False).order_by("-is_learning", "pk"), 1)
    shown = items.get_page(request.GET.get("page"))
    context = {
        "study": study,
        "cells": study.questionnaires.values("question", "condition"),
        "rows": shown,
        "cards": shown[0].cards.order_by("pk"),
        "options": list(zip(study.labels, shown[0].options, strict=False)),
        "wording": Wording.of(study.phrases, study.pages),
    }
    return render(request, "fieldwork/previews.html", context)


# The URL holds all of the preview's state. Its forms are the annotators', which carry no CSRF
# token, and submitting one changes nothing.
@csrf_exempt
@never_cache
def page(request: HttpRequest, slug: str, question: str, condition: str, page: int) -> HttpResponse:
    study = study_or_404(request, slug, Role.VIEWER)
    cell = get_object_or_404(study.questionnaires, question=question, condition=condition)
    seat = pages_of(cell.seats.all()[0])
    if not 1 <= page <= len(stops := stops_of(seat)):
        raise Http404

    def address(ahead: int) -> str:
        return reverse("fieldwork:preview", args=[slug, question, condition, page + ahead])

    stop = stops[page - 1]
    placed = seat.at(stop) if isinstance(stop, int) else None
    tries_left = placed.content.tries_left if placed else None
    banner = {
        "cell": f"{question}, {condition_full_title(condition)}",
        "next": "" if stop == "done" else address(1 + (tries_left or 0)),
        "back": reverse("fieldwork:previews", args=[slug]),
    }
    pages = PageRenderer(study, preview=banner)
    show = partial(
        render_stop,
        pages,
        seat,
        stop,
        action=request.path,
        previous_address=address(-1),
        previous_choice=request.GET.get(ANSWER, ""),
    )
    if request.method != "POST" or stop == "done":
        return show()
    if placed is None:
        return HttpResponseRedirect(address(1))
    if (submission := submission_in(request.POST, placed.content)).faults:
        return show(submission=submission)
    answer = submission.answers.get(ANSWER, "")
    if tries_left is not None and answer != placed.page.expected:
        if not tries_left:
            return pages.dead_end("screened", give_back=False)
        return HttpResponseRedirect(address(1))
    return HttpResponseRedirect(
        f"{banner['next']}?{urlencode({ANSWER: submission.form.one(ANSWER)})}"
    )
