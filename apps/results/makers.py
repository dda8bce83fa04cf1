"""Each kind of export: how a page asks for it, and how a job makes it."""

import io
import json
import zipfile
from collections.abc import Sequence

from pydantic import TypeAdapter

from apps.studies.models import Study
from ml.progress import Progress, silent
from ml.results.columns import analysis_values
from ml.results.combining import combined_files, combined_tables
from ml.results.files import REPLIES, Files
from ml.results.groups import subgroup_tables
from ml.results.ordering import in_order_of_scores
from ml.results.plans import analysis_plan
from ml.results.record import Record
from ml.results.values import ResultTable
from ml.stats.power import StandardDeviations

from .bundle_parts import bundle_of
from .exporting import maker
from .exports import files_of
from .failures import NoSuchExport
from .planning import from_pilot
from .records import Source, setup_of
from .snapshots import Snapshot
from .stored_exports import Export

EVERYTHING = "everything.zip"
TABLES = TypeAdapter(list[ResultTable])
VARIANCES = TypeAdapter(tuple[StandardDeviations, list[str]])

_OF_THE_DESIGN = {
    "study.toml",
    "analysis.R",
    "audits.csv",
    "faithfulness.csv",
    "rationale_agreement.csv",
    f"{REPLIES}.csv",
}
"""The files that do not depend on the answers."""
_WITHOUT_RECORD = {*_OF_THE_DESIGN, "comments.csv", "free_text.csv"}


def study_file(source: Source, name: str) -> Export:
    return Export("file", [source.slug], name, follows_answers=name not in _OF_THE_DESIGN)


@maker("file")
def _study_file(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    (source,), name = snapshot.sources, export.name
    if name == EVERYTHING:
        return zipped(files_of(source, snapshot.records[0]), progress)
    if not isinstance(source, Study):
        is_bundle = name == "bundle.zip"
        return bundle_of(source) if is_bundle else _made(files_of(source), name, progress)
    files = files_of(source, Record(setup_of(source)))
    if name in files.keys() - _WITHOUT_RECORD:
        files = files_of(source, snapshot.records[0])
    return _made(files, name, progress)


def results_json(source: Source) -> Export:
    return Export("results", [source.slug], "the results")


@maker("results")
def _results_json(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    (source,), (record,) = snapshot.sources, snapshot.records
    values = analysis_values(record.analysis) | {"files": sorted(files_of(source, record))}
    return json.dumps(values).encode()


def subgroups(source: Source, by: str) -> Export:
    return Export("subgroups", [source.slug], "the tables", options={"by": by})


@maker("subgroups")
def _subgroups(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    (record,) = snapshot.records
    analysis = in_order_of_scores(record.analysed(analysis_plan(record, [export.options["by"]])))
    asked = record.setup.file.design.asked
    return TABLES.dump_json([table for q in asked for table in subgroup_tables(q, analysis)])


def pilot_variances(source: Source) -> Export:
    return Export("variances", [source.slug], "the pilot’s variances")


@maker("variances")
def _pilot_variances(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    return VARIANCES.dump_json(from_pilot(snapshot.records[0].responses))


def combined_page(sources: Sequence[Source]) -> Export:
    return Export("combined tables", [source.slug for source in sources], "the tables")


@maker("combined tables")
def _combined_page(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    return TABLES.dump_json(combined_tables(snapshot.records))


def combined_file(sources: Sequence[Source], name: str) -> Export:
    return Export("combined file", [source.slug for source in sources], name)


@maker("combined file")
def _combined_file(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    return _made(combined_files(snapshot.records), export.name, progress)


def zipped(files: Files, progress: Progress = silent) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for done, (name, content) in enumerate(files.items()):
            progress(f"writing {name}", done, len(files))
            archive.writestr(name, content())
    return packed.getvalue()


def _made(files: Files, name: str, progress: Progress) -> bytes:
    if name not in files:
        raise NoSuchExport(name)
    progress("writing the file", 1, 2)
    return files[name]()
