"""The pages of one study's results."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.pages import read_only
from apps.studies.models import Study
from ml.conditions import condition_title
from ml.results.audits import leaking_conditions
from ml.results.departures import amendment_sentences
from ml.results.groups import subgroup_tables
from ml.results.notices import flag_notice
from ml.results.ordering import in_order_of_scores
from ml.results.plans import analysis_plan
from ml.results.series import score_series, shows_rates
from ml.results.tables import tables_of
from ml.study.analysis_settings import grouping_questions

from .. import selectors, services
from ..access import file_or_404, source_or_404
from ..exports import files_of
from ..looks import look_notice
from ..records import outline_of, record_of

_DOWNLOADS = {
    "For a paper": (".tex", ".md", ".pdf", ".png"),
    "For a spreadsheet or a notebook": (".xlsx", ".csv", ".jsonl", ".R"),
    "For reviewers": (".zip", ".toml"),
}


@read_only
def results(request: HttpRequest, slug: str) -> HttpResponse:
    outline = outline_of(source := source_or_404(request, slug))
    setup, context = outline.setup, dict[str, Any]()
    if isinstance(source, Study):
        context = {
            "progress": selectors.studies_with_progress().get(pk=source.pk),
            "updating": services.scores_request(source.pk),
            "notes": selectors.scoring_notes(source),
            "is_running": outline.is_running,
            "look_notice": look_notice(source),
        }
        analysis = services.scores_latest(source, setup)
    else:
        analysis = outline.analysis
    is_unflagged = request.GET.get("flagged") == "without" and analysis.unflagged is not None
    analysis = (is_unflagged and analysis.unflagged) or analysis
    names = sorted(files_of(source, outline))
    context |= {
        "study": source,
        "setup": setup,
        "has_answers": any(score.answers for score in analysis.scores),
        "leaking": list(map(condition_title, leaking_conditions(setup))),
        "flag_notice": " ".join(flag_notice(outline)),
        "is_unflagged": is_unflagged,
        "amendments": amendment_sentences(outline),
        "has_subgroups": setup.file.has_outcome and grouping_questions(setup.file.design),
        "series": shows_rates(analysis) and score_series(analysis),
        "tables": tables_of(analysis, setup.faithfulness, () if is_unflagged else outline.looks),
        "folded": ("other-differences", "differences-unflagged"),
        "downloads": [
            (use, [name for suffix in suffixes for name in names if name.endswith(suffix)])
            for use, suffixes in _DOWNLOADS.items()
        ],
    }
    return render(request, "results/study.html", context)


@read_only
def subgroups(request: HttpRequest, slug: str) -> HttpResponse:
    record = record_of(source := source_or_404(request, slug))
    setup = record.setup
    names = [extra.name for extra in grouping_questions(setup.file.design)]
    by = asked if (asked := request.GET.get("by", "")) in names else "".join(names[:1])
    analysis = in_order_of_scores(record.analysed(analysis_plan(record, [by] if by else [])))
    tables = [table for q in setup.file.design.asked for table in subgroup_tables(q, analysis)]
    is_planned = by in setup.file.analysis.by
    context = {
        "study": source,
        "names": names,
        "by": by,
        "tables": tables,
        "is_planned": is_planned,
    }
    return render(request, "results/subgroups.html", context)


@read_only
def download(request: HttpRequest, slug: str, name: str) -> FileResponse:
    return file_or_404(files_of(source_or_404(request, slug)), name)
