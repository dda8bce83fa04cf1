from django.http import FileResponse, Http404, HttpRequest

from apps.accounts.access import require_role
from apps.accounts.pages import download
from ml.results.files import Files

from .records import Source, source_find


def source_or_404(request: HttpRequest, slug: str) -> Source:
    if "\0" in slug or (source := source_find(slug)) is None:
        raise Http404
    require_role(request, source.project_id)
    return source


def file_or_404(files: Files, name: str) -> FileResponse:
    if name not in files:
        raise Http404
    return download(name, files[name]())
