"""What the builder's live preview panel shows of a saved draft."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from apps.studies.models import Draft
from ml.conditions import abbreviations_spelt_out
from ml.errors import InputError
from ml.study.documents import parse_document, validate_document
from ml.study.loading import LoadedStudy
from ml.study.templates import STUDY_FILE

from .freshness import corrected_copy
from .preview import StudyPreview, load_for_preview
from .resolver import UploadResolver

_UNRELATED_TO_DATA: dict[str, Any] = {
    **dict.fromkeys(["title", "pages", "phrases", "checks", "recruiting", "analysis"], True),
    "design": {"extras", "annotators", "time_limit", "bonus_per_correct"},
}


@dataclass(frozen=True)
class _LoadRequest:
    key: str
    """A value that is equal for drafts whose data would be read in the same way."""
    text: str = field(compare=False)
    resolver: UploadResolver


def panel_contents(draft: Draft, wanted: Mapping[str, str]) -> dict[str, Any]:
    """Return a page, and the panel's menus. A choice that the draft no longer has is ignored."""
    preview = _draft_preview(draft)

    def kept(menu: str, offered: Mapping[str, str]) -> str | None:
        return wanted[menu] if wanted.get(menu) in offered else None

    conditions, questions = preview.conditions, {q: q.capitalize() for q in preview.questions}
    shown = preview.questionnaire(kept("condition", conditions), kept("question", questions))
    page = kept("page", shown.pages) or shown.default_page
    return {
        "html": shown.html(page),
        "note": abbreviations_spelt_out([shown.condition]),
        "menus": {
            "condition": {"options": list(conditions.items()), "chosen": shown.condition},
            "question": {"options": list(questions.items()), "chosen": shown.question},
            "page": {"options": list(shown.pages.items()), "chosen": page},
        },
    }


def _draft_preview(draft: Draft) -> StudyPreview:
    if draft.study and draft.study.opened_at:
        raise InputError("This study has been opened. Its Preview tab shows what annotators see.")
    # A build takes in the corrections made on the Data tab, so its preview does too.
    draft, resolver = corrected_copy(draft), UploadResolver(draft.project_id)
    file = validate_document(parse_document(draft.text))
    if missing := resolver.missing(file):
        raise InputError(f"The study needs {', '.join(missing)}. Add that to the project’s data.")
    uploads = [(u.stored, u.encoding) for u in map(resolver.upload, file.file_names()) if u]
    # Loading fills in the counts of a study whose items have roles, so all of its file matters.
    settings = file.model_dump(exclude=None if file.items.has_roles else _UNRELATED_TO_DATA)
    try:
        loaded = _cached_load(_LoadRequest(repr((settings, uploads)), draft.text, resolver))
        return StudyPreview(loaded if file.items.has_roles else replace(loaded, file=file))
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{STUDY_FILE}: ")) from None


@lru_cache(maxsize=2)
def _cached_load(request: _LoadRequest) -> LoadedStudy:
    """Load a draft. Large files take seconds to read, and most edits change only wording."""
    return load_for_preview(request.text, request.resolver)
