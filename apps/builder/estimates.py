"""A build's time, and what it or a model's report will ask of the endpoint, before it starts."""

from pathlib import Path

from apps.classifiers.ledger import estimate_describe
from apps.studies.build_time import build_estimate
from apps.studies.models import Draft
from ml.errors import InputError
from ml.study.build_time import BuildEstimate
from ml.study.documents import parse_document
from ml.study.endpoint_calls import CallEstimate, build_calls, evaluation_calls
from ml.study.loading import load_text
from ml.study.plan import make_plan
from ml.study.schema import StudyFile

from .documents import validate_study_text
from .drafts import draft_build
from .models import ProjectModel
from .resolver import UploadResolver

MOST_ROWS_TO_READ = 200_000
"""The most rows that a request reads for an estimate of time, which takes a few seconds."""


def rows_to_read(file: StudyFile, resolver: UploadResolver) -> int:
    uploads = filter(None, map(resolver.upload, set(file.file_names())))
    return sum((upload.summary or {}).get("rows", 0) for upload in uploads)


def time_estimate(text: str, project_id: int) -> BuildEstimate:
    """Estimate the time of building this study file, or raise InputError to say why not."""
    file, resolver = validate_study_text(text, project_id), UploadResolver(project_id)
    if rows_to_read(file, resolver) > MOST_ROWS_TO_READ:
        raise InputError(
            f"Its files have over {MOST_ROWS_TO_READ:,} rows, which is too many to read now. Each "
            "step shows its time left once it has begun."
        )
    return build_estimate(make_plan(load_text(text, Path("study.toml"), resolver, [])))


def uses_endpoint(text: str) -> bool:
    tables = (parse_document(text).get(name) for name in ("model", "edits"))
    return any(isinstance(table, dict) and table.get("endpoint") for table in tables)


def draft_build_if_free(draft: Draft) -> None:
    """Start a build, unless it would call the endpoint. Its page then shows the calls first."""
    if not uses_endpoint(draft.text):
        draft_build(draft)


def endpoint_calls(work: Draft | ProjectModel) -> CallEstimate | None:
    if not uses_endpoint(work.text):
        return None
    study = load_text(work.text, Path("study.toml"), UploadResolver(work.project_id), [])
    return build_calls(make_plan(study)) if isinstance(work, Draft) else evaluation_calls(study)


def endpoint_notice(work: Draft | ProjectModel) -> str | None:
    """Return the calls and tokens that the work would use, or why that cannot be told."""
    try:
        estimate = endpoint_calls(work)
    except InputError as error:
        return str(error)
    return f"{estimate_describe(estimate)} The texts are sent to it." if estimate else None
