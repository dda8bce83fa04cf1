"""A design's size, cost and power, estimated from the uploads' summaries."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from apps.corpora.models import Upload
from apps.results.planning import from_preset
from ml.data.table import Column, name_key
from ml.errors import InputError
from ml.explain.registry import built_in_methods
from ml.results.cheapest import DesignSpace, cheapest_designs, no_design_reason
from ml.results.forecast import Aim, Forecast, forecast
from ml.study.documents import validate_document
from ml.study.loading import load_text
from ml.study.protocols.base import Protocol
from ml.study.schema import StudyFile
from ml.study.workload import TextLengths

from .choices import default_conditions, max_rows
from .documents import document_text
from .resolver import UploadResolver

_TYPICAL_WORDS = 20


def sized_file(document: dict[str, Any], resolver: UploadResolver) -> StudyFile:
    """Validate a draft. If its items have roles, they are read, since they decide its counts."""
    file = validate_document(document)
    if not file.items.has_roles or resolver.missing(file):
        return file
    return load_text(document_text(document), Path("study.toml"), resolver, []).file


def protocol_of(file: StudyFile, resolver: UploadResolver) -> Protocol:
    """Return the design's protocol. An invalid design is refused now, rather than in the build."""
    names, known = (
        file.design.conditions or default_conditions(file, resolver),
        file.known_conditions(),
    )
    protocol = file.make_protocol(names)
    protocol.check({name: known[name] for name in names})
    file.analysis.check(file, protocol)
    file.analysis.check_looks(protocol.annotators)
    return protocol


def check_design(file: StudyFile, resolver: UploadResolver) -> None:
    needed = (protocol := protocol_of(file, resolver)).rows_needed
    if (most := max_rows(file, resolver)) and needed > most:
        raise InputError(
            f"{protocol.pool_key}: there are only {most:,} rows to draw {needed:,} items from, not "
            "counting any that are skipped, held for training or without an explanation."
        )


def forecast_of(file: StudyFile, resolver: UploadResolver, aim: Aim) -> Forecast:
    return forecast(design_space(file, resolver).dimensions(), aim)


def outlook_of(
    file: StudyFile, resolver: UploadResolver, aim: Aim, preset: str, *, searches: bool
) -> dict[str, Any]:
    """Return what the design page shows of cost and power, and on request the cheapest designs."""
    space = design_space(file, resolver)
    design = space.dimensions()
    spread, notes = from_preset(preset, design, aim) if preset else (None, [])
    outlook = {"forecast": forecast(design, aim, spread), "preset_notes": notes}
    if not (searches and design.comparisons):
        return outlook
    found = cheapest_designs(space, aim, spread)
    # Each design is given as the values of the form's fields.
    proposals = [
        (each, urlencode({"within": "", "judgements": ""} | each.design)) for each in found
    ]
    return outlook | {
        "proposals": proposals,
        "no_design": not found and no_design_reason(space, aim),
    }


def design_space(file: StudyFile, resolver: UploadResolver) -> DesignSpace:
    protocol = protocol_of(file, resolver)
    item_words, known = _words(file, resolver), file.known_conditions()

    def added_words(name: str) -> float:
        """Estimate the words that a condition adds, taking a prototype to be as long as an item."""
        settings, words = known[name].settings, 0.0
        for method in filter(None, map(built_in_methods().get, settings.methods)):
            words += method.typical_words
            if field := method.model_fields.get("count"):
                count = file.explain.get(method.name, {}).get("count")
                words += item_words * (count if isinstance(count, int) else field.default)
        for entry in settings.entries:
            upload = resolver.upload(entry.file or file.items.file)
            if entry.block_type and not entry.block_type.shows_item:
                words += _column_words(upload, entry.column) or 0
            elif entry.file and upload and upload.about_id:
                words += (upload.summary or {}).get("words", 0)
        return words

    lengths = TextLengths(item_words, {name: added_words(name) for name in protocol.conditions})
    return DesignSpace(file, protocol.conditions, lengths, max_rows(file, resolver))


def _words(file: StudyFile, resolver: UploadResolver) -> float:
    columns = [*file.items.text_columns, *(file.items.options or ())]
    return _column_words(resolver.upload(file.items.file), columns) or _TYPICAL_WORDS


def _column_words(upload: Upload | None, columns: list[Column]) -> float | None:
    if not upload or not upload.outline:
        return None
    wanted = {name_key(str(column)) for column in columns}
    return sum(
        column.words
        for number, column in enumerate(upload.outline.columns, 1)
        if wanted & {name_key(column.title), str(number)}
    )
