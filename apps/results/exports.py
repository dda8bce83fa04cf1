"""The files that a researcher takes away."""

from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from apps.annotate.marks import card_shown
from apps.annotate.prose import markdown
from apps.studies.models import ImportedStudy
from ml.results.bundle import bundle_bytes
from ml.results.files import Files, Sheets, csv_files, marked, record_files
from ml.results.record import Item, Record, Setup
from ml.study.phrases import PHRASES

from .people import study_comments, study_free_text
from .records import Source, record_of


def files_of(source: Source, record: Record | None = None) -> Files:
    """All are made from the same answers, even while more arrive."""
    record = record or record_of(source)
    if isinstance(source, ImportedStudy):
        return record_files(record) | {"bundle.zip": lambda: bytes(source.bundle)}
    written: Sheets = {"comments": lambda: study_comments(source)}
    if any(extra.kind == "text" for extra in source.design.extras):
        written["free_text"] = lambda: study_free_text(source)
    return (
        record_files(record)
        | csv_files(marked(written, source.is_simulated))
        | {"bundle.zip": lambda: bundle_bytes(record, _seen(record.setup))}
    )


def as_seen(setup: Setup, item: Item, condition: str) -> dict[str, Any]:
    """What annotate/_card.html needs."""
    say, pages = PHRASES | setup.file.phrases, setup.file.pages
    content = item.cards[condition].content
    return {"say": say, "card": card_shown(content, say, pages.text_language or pages.language)}


def _seen(setup: Setup) -> dict[str, str]:
    shared = {
        "setup": setup,
        "style": SafeString((settings.ROOT / "static" / "site.css").read_text("utf-8")),
        "consent": [markdown(part) for part in setup.consent],
        "extras": [(e, *e.worded(PHRASES | setup.file.phrases)) for e in setup.file.design.extras],
    }
    return {
        condition: render_to_string(
            "results/seen.html",
            shared
            | {
                "condition": condition,
                "questionnaires": [
                    (each, [markdown(part) for part in each.task])
                    for each in setup.questionnaires
                    if each.condition == condition
                ],
                "items": [(item, as_seen(setup, item, condition)) for item in setup.items],
            },
        )
        for condition in setup.conditions
    }
