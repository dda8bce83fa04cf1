"""Writing a model's report: a self-contained HTML page, with its tables and figures as files."""

import re
from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string

from ml.data.writing import csv_bytes
from ml.errors import InputError, quoted
from ml.folders import writing_to
from ml.models.reports.elements import ModelReport, ReportFigure, ReportTable

_HTML_FILE = "report.html"


def report_files(report: ModelReport) -> dict[str, bytes]:
    """Return the report's files by name, with the HTML page first."""
    files: dict[str, bytes] = {}
    for element in report.elements():
        if isinstance(element, ReportTable) and element.name:
            files[f"{element.name}.csv"] = csv_bytes([c.key for c in element.columns], element.rows)
        if isinstance(element, ReportFigure):
            files |= {
                f"{element.name}.{suffix}": element.render(suffix) for suffix in ("png", "pdf")
            }
    context = {
        "report": report,
        "files": list(files),
        "style": _static("site.css") + _static("report.css"),
        "script": _static("report.js"),
    }
    return {_HTML_FILE: render_to_string("reports/report.html", context).encode()} | files


def report_write(report: ModelReport, folder: Path) -> list[Path]:
    files = report_files(report)
    with writing_to(folder):
        earlier = _earlier_files(folder)
        if others := [name for name in files if (folder / name).exists() and name not in earlier]:
            raise InputError(
                f"{folder}: the report would overwrite {quoted(others)}. Move those files, or "
                "choose another folder."
            )
        for name in earlier - files.keys():
            (folder / name).unlink()
        for name, content in files.items():
            (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _earlier_files(folder: Path) -> set[str]:
    """Return the names of the files that belong to an earlier report in this folder."""
    page = (folder / _HTML_FILE).read_bytes() if (folder / _HTML_FILE).is_file() else b""
    if not (listed := re.search(rb'<meta name="secondguess-files" content="(.*?)">', page)):
        return set()
    names = {_HTML_FILE, *listed[1].decode(errors="replace").split()}
    return {path.name for path in folder.iterdir() if path.name in names}


def _static(name: str) -> str:
    return (settings.ROOT / "static" / name).read_text(encoding="utf-8")
