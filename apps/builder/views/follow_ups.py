"""The page on which a researcher reads a language model's follow-ups, and strikes some out."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.pages import page
from apps.studies.access import study_or_404
from apps.studies.transcripts import strike_line, study_follow_ups
from ml.errors import InputError

from .. import drafts, estimates


@page
def follow_ups(request: HttpRequest, slug: str) -> HttpResponse:
    study, line = study_or_404(request, slug), None
    if not (listings := study_follow_ups(study)):
        raise Http404
    struck = [each.id for each in listings if each.state == "struck"]
    if request.method == "POST":
        chosen = set(request.POST.getlist("strike"))
        struck = [each.id for each in listings if each.id in chosen]
        if study.draft is None:
            line = strike_line(struck)
        else:
            try:
                drafts.draft_strike(study.draft, struck)
                estimates.draft_build_if_free(study.draft)
                return redirect("builder:build", slug)
            except InputError as error:
                messages.error(request, str(error))
    groups = {
        "Shown to annotators": [each for each in listings if each.state == "shown"],
        "Struck out": [each for each in listings if each.state == "struck"],
        "Spare": [each for each in listings if each.state in ("spare", "unanswered")],
    }
    context = {"study": study, "groups": groups.items(), "struck": struck, "line": line}
    return render(request, "builder/follow_ups.html", context)
