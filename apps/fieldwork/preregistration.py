"""The files that a researcher registers, or sends to an ethics board, before a study runs."""

import hashlib
from dataclasses import asdict
from typing import cast

import tomli_w

from apps.results.exporting import maker
from apps.results.makers import zipped
from apps.results.planning import space_of
from apps.results.records import outline_of
from apps.results.snapshots import Snapshot
from apps.results.stored_exports import Export
from apps.studies.freezing import frozen_text
from apps.studies.models import Study
from ml.progress import Progress
from ml.results.files import Files
from ml.results.forecast import Aim, forecast
from ml.results.preregistration import FROZEN_FILE, preregistration
from ml.stats.power import StandardDeviations

from .ethics import ethics_files

EMBARGO = (
    "These files contain the hypotheses and the answers to any checks, so keep them from possible "
    "annotators: register them under an embargo."
)


def preregistration_files(
    study: Study, aim: Aim, spread: StandardDeviations | None = None
) -> Files:
    record, frozen = outline_of(study), frozen_text(study)
    setup = record.setup
    design = space_of(setup).dimensions(each=setup.planned)
    design = design.with_plan(setup.file, setup.protocol, setup.planned)
    text = preregistration(
        record, forecast(design, aim, spread), hashlib.sha256(frozen).hexdigest()
    )
    return {
        "preregistration.md": text.encode,
        FROZEN_FILE: lambda: frozen,
        "study.toml": lambda: tomli_w.dumps(setup.repeatable_document).encode(),
    } | ethics_files(study, aim)


def preregistration_warnings(study: Study) -> list[str]:
    plan, warnings = study.analysis, []
    if not plan.hypotheses:
        warnings.append("The study states no hypothesis. Add hypotheses to [analysis].")
    if not plan.primary and len(study.protocol.conditions) > 2:
        warnings.append(
            "The study names no primary comparison, so its correction covers every pair. Add "
            'primary = ["b - a"] to [analysis].'
        )
    if study.opened_at:
        warnings = ["The study is open already, so its plan is frozen."] * bool(warnings)
    else:
        warnings.append("Building the study again with any change gives it another hash.")
    return [*warnings, EMBARGO]


def preregistration_export(study: Study, aim: Aim) -> Export:
    name = f"{study.slug}-preregistration.zip"
    return Export("preregistration", [study.slug], name, options=asdict(aim))


@maker("preregistration")
def _preregistration_zip(snapshot: Snapshot, export: Export, progress: Progress) -> bytes:
    study = cast(Study, snapshot.sources[0])
    return zipped(preregistration_files(study, Aim(**export.options)), progress)
