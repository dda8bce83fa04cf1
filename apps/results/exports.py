"""The export files that a researcher can download."""

from dataclasses import replace

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from apps.annotate.direction import language_direction
from apps.annotate.rendering import Wording
from apps.studies.models import ImportedStudy
from ml.results.bundle import bundle_bytes
from ml.results.files import REPLIES, Files, csv_files, record_files
from ml.results.language_models import reply_rows
from ml.results.record import ItemRecord, Record, Setup
from ml.results.sheet_sets import Sheets, mark_simulated

from .bundle_parts import bundle_of
from .people import study_comments, study_free_text
from .records import Source, exchanges_of, record_of


def files_of(source: Source, record: Record | None = None) -> Files:
    """Return every export. All are made from the same answers, even while more arrive."""
    record = record or record_of(source)
    if isinstance(source, ImportedStudy):
        return record_files(record) | {"bundle.zip": lambda: bundle_of(source)}
    written: Sheets = {"comments": lambda: study_comments(source)}
    if any(extra.is_private for extra in source.design.extras):
        written["free_text"] = lambda: study_free_text(source)
    files = record_files(record) | csv_files(mark_simulated(written, source.is_simulated))
    if record.setup.prompting:
        files |= csv_files({REPLIES: lambda: reply_rows(exchanges_of(source))})

    def bundle() -> bytes:
        whole = replace(record, exchanges=exchanges_of(source))
        return bundle_bytes(whole, _condition_pages(record.setup))

    return files | {"bundle.zip": bundle}


def wording_of(setup: Setup) -> Wording:
    return Wording.of(setup.phrases, setup.file.pages)


def named_options(setup: Setup, item: ItemRecord) -> list[tuple[str, str]]:
    """Return each of an item's own options, paired with the name that the exports give it."""
    return list(zip(setup.label_names, item.options, strict=False))


def _condition_pages(setup: Setup) -> dict[str, str]:
    """Return, for each condition, a page of HTML with all that its people saw."""
    pages = setup.file.pages
    own_pages = {
        "The page halfway": pages.middle,
        "Debrief": pages.debrief,
        "Contact": pages.contact,
    }
    has_stages = setup.protocol.answers > setup.protocol.trials
    shared = {
        "setup": setup,
        "viewing": has_stages and setup.protocol.viewing("what is shown below"),
        "wording": wording_of(setup),
        "language": pages.language,
        "page_direction": language_direction(pages.language),
        "style": SafeString((settings.ROOT / "static" / "site.css").read_text("utf-8")),
    }
    known = setup.file.known_conditions()

    def own_pages_of(condition: str) -> list[tuple[str, str]]:
        middle = ("The page halfway, in this condition", known[condition].settings.middle)
        return [(heading, text) for heading, text in (middle, *own_pages.items()) if text]

    return {
        condition: render_to_string(
            "results/seen.html",
            shared
            | {
                "condition": condition,
                "own_pages": own_pages_of(condition),
                "questionnaires": [q for q in setup.questionnaires if q.condition == condition],
                "items": [(i, i.cards[condition], named_options(setup, i)) for i in setup.items],
            },
        )
        for condition in setup.conditions
    }
