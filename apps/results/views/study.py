"""The page of one study's results."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.pages import read_only
from apps.studies.models import Study
from ml.conditions import condition_title
from ml.results.audits import leaking_conditions
from ml.results.record import Record
from ml.results.series import score_series, shows_rates
from ml.results.tables import tables_of

from .. import selectors, services
from ..access import file_or_404, source_or_404
from ..exports import files_of
from ..records import is_running, record_of, setup_of

_DOWNLOADS = {
    "For a paper": (".tex", ".md", ".pdf", ".png"),
    "For a spreadsheet or a notebook": (".xlsx", ".csv", ".jsonl"),
    "For reviewers": (".zip", ".toml"),
}


@read_only
def results(request: HttpRequest, slug: str) -> HttpResponse:
    source = source_or_404(request, slug)
    setup, context = setup_of(source), {}
    if isinstance(source, Study):
        context = {
            "progress": selectors.studies_with_progress().get(pk=source.pk),
            "updating": services.scores_request(source.pk),
            "notes": selectors.scoring_notes(source),
            "is_running": is_running(source),
        }
        analysis = services.scores_latest(source, setup)
    else:
        analysis = record_of(source).analysis
    names = sorted(files_of(source, Record(setup)))
    context |= {
        "study": source,
        "setup": setup,
        "has_answers": any(score.answers for score in analysis.scores),
        "leaking": list(map(condition_title, leaking_conditions(setup))),
        "series": shows_rates(analysis) and score_series(analysis),
        "tables": tables_of(analysis, setup.faithfulness),
        "downloads": [
            (use, [name for suffix in suffixes for name in names if name.endswith(suffix)])
            for use, suffixes in _DOWNLOADS.items()
        ],
    }
    return render(request, "results/study.html", context)


@read_only
def download(request: HttpRequest, slug: str, name: str) -> FileResponse:
    return file_or_404(files_of(source_or_404(request, slug)), name)
