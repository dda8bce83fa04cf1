"""The live page: each participant's progress, and the study's controls."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.timezone import now
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import origin, require_role
from apps.accounts.models import Role
from apps.accounts.pages import page, posted_int, run_and_redirect
from apps.annotate.models import Annotator
from apps.annotate.quality import LONGEST_REASON, annotator_exclude, annotator_include
from apps.annotate.selectors import annotators_of, progress_of, written_answers
from apps.annotate.silent_arrivals import (
    FLOOD_SIZE,
    silent_arrivals,
    silent_arrivals_clear,
    silent_arrivals_count,
)
from apps.annotate.tokens import token_for
from apps.jobs.selectors import job_progress
from apps.recruiting.links import entry_link
from apps.results.looks import look_notice
from apps.studies.access import study_or_404
from apps.studies.models import Study
from apps.studies.services import study_open
from ml.errors import InputError
from ml.pages.page import PageKind
from ml.study.fieldwork import RULES
from ml.study.sizes import most_seats_each

from ..seats import seats_change, seats_job
from ..services import ADMISSIONS, admission_change, reason_change

_PAGE_SIZE = 50


@page
def live(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    if request.method == "POST":
        return run_and_redirect(request, lambda: _control(request, study))
    people, search = annotators_of(study).reverse(), request.GET.get("find", "").strip()
    if search:
        # Only editors may search, since a search reveals whether a platform id is among the
        # participants.
        require_role(request, study.project_id, Role.EDITOR)
        name = search.replace("\0", "?")
        people = people.filter(
            Q(pseudonym=name) | Q(person_key=name.lower()) | Q(completion_code__iexact=name)
        )
    cells, silent = progress_of(study), silent_arrivals_count(study)
    # The controls are outside the part that refreshes itself, so that typing is not disturbed.
    controls = f"{study.state} {cells[0].seats}"
    if request.headers.get("X-Shown-Controls", controls) != controls:
        return HttpResponseClientRefresh()
    hides_silent = silent.lapsed >= FLOOD_SIZE and not search and "silent" not in request.GET
    if hides_silent:
        people = people.exclude(pk__in=silent_arrivals(study).filter(lease_ends_at__lte=now()))
    adding = seats_job(study)
    context = {
        "study": study,
        "cells": cells,
        "totals": {
            name: sum(getattr(cell, name) for cell in cells)
            for name in ("seats", "free", "finished", "answering")
        },
        "people": Paginator(people, _PAGE_SIZE).get_page(request.GET.get("page")),
        "search": search,
        "link": entry_link(study, origin(request)),
        "look_notice": look_notice(study),
        "most_each": max(most_seats_each(study.protocol), cells[0].seats),
        "adding": adding and job_progress(adding),
        "controls": controls,
        "silent": silent,
        "is_flooded": silent.is_a_flood(sum(cell.seats for cell in cells)),
        "hides_silent": hides_silent,
    }
    return render(request, "fieldwork/live.html", context)


@page
def person(request: HttpRequest, slug: str, pseudonym: str) -> HttpResponse:
    study = study_or_404(request, slug, Role.EDITOR)
    annotator = get_object_or_404(annotators_of(study), pseudonym=pseudonym)
    if request.method == "POST":
        return run_and_redirect(request, lambda: _decide(request, annotator))
    last = annotator.decisions.last()
    trials = annotator.trials.filter(answers__isnull=False).exclude(kind=PageKind.FEEDBACK)
    context = {
        "study": study,
        "person": annotator,
        "link": origin(request) + reverse("annotate:current", args=[token_for(pseudonym)]),
        "trials": trials,
        "written": written_answers(study, trials),
        "can_reword": bool(last and last.excludes and last.by != RULES),
        "longest_reason": LONGEST_REASON,
    }
    return render(request, "fieldwork/person.html", context)


def _control(request: HttpRequest, study: Study) -> str:
    action = request.POST.get("action", "")
    if action == "open":
        study_open(study)
        return f"The study is {study.state}."
    if action == "seats":
        return seats_change(study, posted_int(request, "each"), may_queue=True)
    if action == "clear":
        return silent_arrivals_clear(study)
    if action not in ADMISSIONS:
        raise InputError("The form named no action, so nothing was changed.")
    return admission_change(study, action)


def _decide(request: HttpRequest, annotator: Annotator) -> str:
    by = request.user.get_username()
    if request.POST.get("action") == "include":
        annotator_include(annotator, by=by)
        return "The annotator is no longer excluded."
    if request.POST.get("action") == "reason":
        return reason_change(annotator, request.POST.get("reason", ""))
    annotator_exclude(annotator, reason=request.POST.get("reason", ""), by=by)
    return "The annotator is excluded. Their answers are kept, and their seat is free again."
