"""A report as files: one page that needs nothing else, with its tables and figures beside it."""

from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string

from ml.data.writing import csv_bytes
from ml.errors import writing_to
from ml.report import Figure, Report, Table

_PAGE = "report.html"


def report_write(report: Report, folder: Path) -> list[Path]:
    """Return the files written, the page first."""
    files: dict[str, bytes] = {}
    for block in report.blocks():
        if isinstance(block, Table) and block.name:
            files[f"{block.name}.csv"] = csv_bytes([c.key for c in block.columns], block.rows)
        if isinstance(block, Figure):
            files |= {f"{block.name}.{suffix}": block.render(suffix) for suffix in ("png", "pdf")}
    context = {
        "report": report,
        "files": list(files),
        "style": _static("site.css") + _static("report.css"),
        "script": _static("report.js"),
    }
    files = {_PAGE: render_to_string("reports/report.html", context).encode()} | files
    with writing_to(folder):
        for name, content in files.items():
            (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _static(name: str) -> str:
    return (settings.ROOT / "static" / name).read_text(encoding="utf-8")
