import io

from django.http import FileResponse, Http404

from ml.results.files import Files

from ..records import Source, source_find


def source_or_404(slug: str) -> Source:
    if "\0" in slug or (source := source_find(slug)) is None:
        raise Http404
    return source


def file_or_404(files: Files, name: str) -> FileResponse:
    if name not in files:
        raise Http404
    return FileResponse(io.BytesIO(files[name]()), as_attachment=True, filename=name)
