"""What the builder's live preview panel shows of a saved draft."""

from collections.abc import Mapping
from typing import Any

from apps.studies.models import Draft
from ml.conditions import abbreviations_spelt_out
from ml.errors import InputError
from ml.study.documents import parse_document, validate_document
from ml.study.templates import STUDY_FILE

from .preview import StudyPreview
from .resolver import UploadResolver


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
    resolver = UploadResolver(draft.project_id)
    if missing := resolver.missing(validate_document(parse_document(draft.text))):
        raise InputError(f"The study needs {', '.join(missing)}. Add that to the project’s data.")
    try:
        return StudyPreview.of_text(draft.text, resolver)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{STUDY_FILE}: ")) from None
