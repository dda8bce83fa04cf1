"""Every condition side by side, and a questionnaire's first seat as its annotator will see it."""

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
from apps.annotate.seat_pages import SeatPages, pages_of
from apps.studies.access import study_or_404
from ml.conditions import condition_title
from ml.pages.page import SubmittedForm
from ml.pages.questions.base import FormData
from ml.pages.questions.label import ANSWER

Stop = int | str
"""A step of the preview: a position among the seat's pages, or the name of a shared page."""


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
    if not 1 <= page <= len(stops := _stops(seat)):
        raise Http404

    def address(ahead: int) -> str:
        return reverse("fieldwork:preview", args=[slug, question, condition, page + ahead])

    stop = stops[page - 1]
    placed = seat.at(stop) if isinstance(stop, int) else None
    tries_left = placed.content.tries_left if placed else None
    banner = {
        "cell": f"{question}, {condition_title(condition)}",
        "next": "" if stop == "done" else address(1 + (tries_left or 0)),
        "back": reverse("fieldwork:previews", args=[slug]),
    }
    pages = PageRenderer(study, preview=banner)
    if request.method != "POST" or stop == "done":
        return _show(request, pages, seat, stop, address(-1))
    if placed is None:
        return HttpResponseRedirect(address(1))
    if (submission := submission_in(request.POST, placed.content)).faults:
        return _show(request, pages, seat, stop, address(-1), submission)
    answer = submission.answers.get(ANSWER, "")
    if tries_left is not None and answer != placed.page.expected:
        if not tries_left:
            return pages.dead_end("screened", give_back=False)
        return HttpResponseRedirect(address(1))
    return HttpResponseRedirect(
        f"{banner['next']}?{urlencode({ANSWER: submission.form.one(ANSWER)})}"
    )


def _stops(seat: SeatPages) -> list[Stop]:
    positions, first, pages = (
        range(1, len(seat.pages) + 1),
        seat.before_instructions,
        seat.study.pages,
    )
    ending = [*["comment"] * pages.comments, *["debrief"] * bool(pages.debrief), "done"]
    return ["consent", *positions[:first], "instructions", *positions[first:], *ending]


def _show(
    request: HttpRequest,
    pages: PageRenderer,
    seat: SeatPages,
    stop: Stop,
    previous_address: str,
    submission: SubmittedForm | None = None,
) -> HttpResponse:
    if isinstance(stop, str):
        shared = {
            "consent": lambda: pages.consent(request.path, ""),
            "instructions": lambda: pages.instructions(seat, request.path),
            "comment": lambda: pages.comment(request.path),
            "debrief": lambda: pages.debrief(request.path),
            "done": lambda: pages.done("PREVIEW", ""),
        }
        return shared[stop]()
    previous = seat.at(stop - 1)
    asked = previous.content.main_question if previous else None
    chosen = FormData({ANSWER: [request.GET.get(ANSWER) or "0"]})
    return pages.page(
        seat,
        stop,
        action=request.path,
        previous_answers=lambda: asked.stored(chosen) if asked else {},
        previous_address=previous_address,
        submission=submission,
    )
