"""Every check of a draft that can be made before its build starts."""

from pathlib import Path

from ml.errors import InputError
from ml.models.external import External
from ml.study.documents import parse_document
from ml.study.drawing import draw_items
from ml.study.loading import load_text
from ml.study.plan import make_plan
from ml.study.schema import StudyFile

from .documents import validate_study_text
from .estimates import MOST_ROWS_TO_READ, rows_to_read
from .forecasts import check_design, sized_file
from .resolver import UploadResolver

_MOST_ROWS_WHILE_TYPING = 3_000


def checked_file(text: str, project_id: int, *, is_for_build: bool) -> StudyFile:
    """Return a study file's settings with their final counts, or raise its first error.

    The data is checked too, unless it is too large to read at each change, or even in one request.
    """
    file, resolver = validate_study_text(text, project_id), UploadResolver(project_id)
    if (missing := resolver.missing(file)) and is_for_build:
        raise InputError(f"Add {', '.join(missing)} on the project’s Data tab before you build.")
    file = sized_file(parse_document(text), resolver)
    check_design(file, resolver)
    most = MOST_ROWS_TO_READ if is_for_build else _MOST_ROWS_WHILE_TYPING
    if not missing and rows_to_read(file, resolver) <= most:
        plan = make_plan(study := load_text(text, Path("study.toml"), resolver, []))
        outputs = {item.row: item.output for item in study.items if item.output is not None}
        if isinstance(study.model, External) and len(outputs) == len(study.items):
            draw_items(study, plan.protocol, outputs, study.edits or None)
    return file
