"""The pages of one study's results."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.accounts.pages import read_only
from apps.studies.models import Study
from ml.conditions import condition_full_title
from ml.results.departures import amendment_sentences
from ml.results.record import Record
from ml.results.series import score_series, shows_rates
from ml.results.tables import tables_of
from ml.study.analysis_settings import grouping_questions

from .. import makers, selectors, services
from ..access import source_or_404
from ..breakdowns import breakdown_of
from ..downloads import export_download, export_tables, shows_progress
from ..indexes import ImportedIndex
from ..looks import look_notice
from ..overviews import study_overview
from ..paging import page_of
from ..records import is_running

_DOWNLOADS = {
    "For a paper": (".tex", ".md", ".pdf", ".png"),
    "For a spreadsheet or a notebook": (".xlsx", ".csv", ".jsonl", ".R"),
    "For reviewers": (".zip", ".toml"),
}


@read_only
@shows_progress
def results(request: HttpRequest, slug: str) -> HttpResponse:
    source, context = source_or_404(request, slug), dict[str, Any]()
    if isinstance(source, Study):
        context = {
            "progress": selectors.studies_with_progress().get(pk=source.pk),
            "updating": services.scores_request(source.pk),
            "notes": selectors.scoring_notes(source),
            "is_running": is_running(source),
            "look_notice": look_notice(source),
        }
        overview = study_overview(source)
    else:
        overview = ImportedIndex.of(request, source).overview
    setup, analysis, names = overview.design, overview.analysis, overview.files
    is_unflagged = request.GET.get("flagged") == "without" and analysis.unflagged is not None
    analysis = (is_unflagged and analysis.unflagged) or analysis
    looks = () if is_unflagged else overview.looks
    tables = tables_of(analysis, setup.faithfulness, looks, agreement=setup.rationale_agreement)
    for place, table in enumerate(tables):
        if table.kind == "excluded":
            context["excluded"] = page_of(request, table.rows)
            tables[place] = replace(table, rows=list(context["excluded"]))
    context |= {
        "study": source,
        "setup": setup,
        "has_answers": any(score.answers for score in analysis.scores),
        "leaking": list(map(condition_full_title, overview.leaking)),
        "flag_notice": overview.flag_notice,
        "is_unflagged": is_unflagged,
        "amendments": amendment_sentences(Record(setup)),
        "has_subgroups": setup.file.has_outcome and grouping_questions(setup.file.design),
        "series": shows_rates(analysis) and score_series(analysis),
        "tables": tables,
        "folded": ("other-differences", "differences-unflagged"),
        "downloads": [
            (use, [name for suffix in suffixes for name in names if name.endswith(suffix)])
            for use, suffixes in _DOWNLOADS.items()
        ],
    }
    return render(request, "results/study.html", context)


@read_only
@shows_progress
def subgroups(request: HttpRequest, slug: str) -> HttpResponse:
    setup = breakdown_of(request, source := source_or_404(request, slug)).design
    names = [extra.name for extra in grouping_questions(setup.file.design)]
    by = asked if (asked := request.GET.get("by", "")) in names else "".join(names[:1])
    context = {
        "study": source,
        "names": names,
        "by": by,
        "is_planned": by in setup.file.analysis.by,
        "conditions_of_study": setup.conditions,
    }
    if by:
        context |= export_tables(request, makers.subgroups(source, by), [source])
    return render(request, "results/subgroups.html", context)


@read_only
@shows_progress
def download(request: HttpRequest, slug: str, name: str) -> HttpResponseBase:
    source = source_or_404(request, slug)
    return export_download(request, makers.study_file(source, name), [source])
