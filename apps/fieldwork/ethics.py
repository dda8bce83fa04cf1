"""The pack for an ethics board: a summary of the study, and every page as people see it."""

from collections.abc import Callable
from functools import partial

from apps.studies.models import Questionnaire, Study
from ml.results.forecast import Aim

from .ethics_pages import pages_file_name, questionnaire_html
from .ethics_summary import summary_markdown


def ethics_files(study: Study, aim: Aim) -> dict[str, Callable[[], bytes]]:
    """Return a function that makes each of the pack's files, by its relative path."""
    pages: dict[str, Callable[[], bytes]] = {
        f"ethics/{pages_file_name(questionnaire)}": partial(_pages_file, questionnaire)
        for questionnaire in study.questionnaires.all()
    }
    return {"ethics/summary.md": lambda: summary_markdown(study, aim).encode(), **pages}


def _pages_file(questionnaire: Questionnaire) -> bytes:
    return questionnaire_html(questionnaire).encode()
