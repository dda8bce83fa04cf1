"""Which sheets a study exports. Each is a CSV file, and a sheet of the workbook."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from ..data.responses import Response
from ..pages.questions.base import MOMENTS
from ..stats.analysis import Analysis, Exclusion
from ..stats.associations import Association
from ..stats.cells import cells_of
from ..stats.changes import AnnotatorChange, Change, annotator_changes
from ..stats.comparisons import Comparison
from ..stats.complementarity import Complementarity
from ..stats.effects import FactorEffect
from ..stats.faithfulness import Faithfulness
from ..stats.preferences import Preference
from ..stats.primary import EXPLORATORY
from ..stats.ratings import QuestionSummary, Rating
from ..stats.rationale_agreement import RationaleAgreement
from ..stats.reliance import Reliance
from ..stats.scores import Score
from ..stats.subgroups import SubgroupDifference, SubgroupMean
from ..study.analysis_settings import grouping_questions
from ..study.factors import Cells
from ..study.signals import SignalCounts
from .annotations import annotation_rows, has_annotations
from .audits import Audit, audits_of
from .columns import rows_of, unused_columns
from .plans import analysis_plan
from .record import Check, DecisionRecord, Record, Setup
from .sheets import (
    Rows,
    gathered_response_rows,
    item_rows,
    learning_rows,
    look_rows,
    person_rows,
    response_rows,
    with_factors,
)

_LISTS: dict[str, type] = {
    "reliance": Reliance,
    "complementarity": Complementarity,
    "preferences": Preference,
    "rating_comparisons": Comparison,
    "rating_changes": Change,
    "edit_comparisons": Comparison,
    "effects": FactorEffect,
    "subgroups": SubgroupMean,
    "subgroup_comparisons": SubgroupDifference,
}
"""The lists of an analysis that only some designs have. Each is exported under its own name."""
_MAIN_LISTS = ("scores", "comparisons", "changes", "ratings", "associations", "question_summaries")

Sheets = dict[str, Callable[[], Rows]]


def answer_sheets(responses: Sequence[Response], analysis: Analysis) -> Sheets:
    sheets = _analysis_sheets(
        lambda: analysis,
        responses,
        lambda: gathered_response_rows(responses),
        has_ratings=any(response.ratings for response in responses),
        has_changes=bool(analysis.changes),
    )
    sheets |= {each: _listed(each, lambda: analysis) for each in _LISTS if getattr(analysis, each)}
    return mark_simulated(_with_roles(sheets, bool(analysis.primary)), analysis.simulated)


def record_sheets(record: Record, analysis: Callable[[], Analysis]) -> Sheets:
    setup, extras = record.setup, record.setup.shared_extras(*MOMENTS)
    sheets = _analysis_sheets(
        analysis,
        record.responses,
        lambda: response_rows(record),
        has_ratings=any(extra.is_rating for extra in extras),
        has_changes=setup.protocol.effect == "change" and bool(setup.metrics),
    ) | {
        "items": lambda: item_rows(record),
        "faithfulness": lambda: rows_of(Faithfulness, setup.faithfulness),
        "audits": lambda: rows_of(Audit, audits_of(setup)),
        "annotators": lambda: person_rows(record),
        "checks": lambda: (Check._fields, record.checks),
        "exclusions": lambda: (DecisionRecord._fields, record.decisions),
    }
    if agreement := setup.rationale_agreement:
        sheets["rationale_agreement"] = lambda: rows_of(RationaleAgreement, agreement)
    if extras:
        sheets["question_summaries"] = lambda: rows_of(QuestionSummary, analysis().summaries)
    if setup.shared_extras("learning"):
        sheets["learning"] = lambda: learning_rows(record)
    sheets |= {name: _listed(name, analysis) for name in _planned_lists(setup)}
    by = [extra.name for extra in grouping_questions(setup.file.design)]
    if by and setup.file.has_outcome:
        split = cache(lambda: record.analysed(analysis_plan(record, by)))
        sheets |= {name: _listed(name, split) for name in ("subgroups", "subgroup_comparisons")}
    if setup.file.analysis.looks:
        sheets["looks"] = lambda: look_rows(record)
    if setup.file.checks.signals:
        sheets["signals"] = lambda: (SignalCounts._fields, record.signals)
    if has_annotations(setup):
        sheets["annotations"] = lambda: annotation_rows(record)
        sheets["annotations_tied"] = lambda: annotation_rows(record, tied=True)
    if factors := setup.file.factors:
        sheets = {name: partial(_with_factors, sheet, factors) for name, sheet in sheets.items()}
    has_primary = bool(setup.analysis_settings.primaries(setup.protocol))
    return mark_simulated(_with_roles(sheets, has_primary), setup.file.simulated)


def result_sheets(record: Record, analysis: Callable[[], Analysis]) -> Sheets:
    """Return only the sheets that hold statistics."""
    sheets = record_sheets(record, analysis)
    return {name: sheets[name] for name in sheets if name in _LISTS or name in _MAIN_LISTS}


def mark_simulated(sheets: Sheets, is_simulated: bool) -> Sheets:
    """Add the column `simulated` to simulated answers, so that a row says so wherever pasted."""
    if not is_simulated:
        return sheets
    return {name: partial(_with_column, each, "simulated", True) for name, each in sheets.items()}


def _analysis_sheets(
    analysis: Callable[[], Analysis],
    responses: Sequence[Response],
    answers: Callable[[], Rows],
    *,
    has_ratings: bool,
    has_changes: bool,
) -> Sheets:
    sheets: Sheets = {
        "scores": lambda: rows_of(Score, analysis().scores),
        "comparisons": _listed("comparisons", analysis),
        "excluded": lambda: rows_of(Exclusion, analysis().excluded),
        "responses": answers,
    }
    if has_changes:
        sheets["changes"] = lambda: rows_of(Change, analysis().changes)
        sheets["annotator_changes"] = lambda: rows_of(
            AnnotatorChange, annotator_changes(cells_of(responses))
        )
    if has_ratings:
        sheets["ratings"] = lambda: rows_of(Rating, analysis().ratings)
        sheets["associations"] = lambda: rows_of(Association, analysis().associations)
    return sheets


def _planned_lists(setup: Setup) -> list[str]:
    """Return which of `_LISTS` a study exports, whether or not it has answers yet."""
    protocol, unanswered = setup.protocol, Record(setup).analysis
    item_ratings = any(extra.is_rating for extra in setup.shared_extras("item"))
    is_exported = {
        "rating_comparisons": any(extra.is_rating for extra in setup.shared_extras(*MOMENTS)),
        "rating_changes": item_ratings and protocol.effect == "change",
        "edit_comparisons": protocol.shows_edits and bool(setup.metrics),
        "effects": bool(setup.file.factors)
        and setup.file.has_outcome
        and not protocol.own_question,
    }
    return [name for name in _LISTS if is_exported.get(name) or getattr(unanswered, name)]


def _listed(name: str, analysis: Callable[[], Analysis]) -> Callable[[], Rows]:
    kind = _LISTS.get(name, Comparison)
    return lambda: rows_of(kind, getattr(analysis(), name), unused_columns(analysis()))


def _with_roles(sheets: Sheets, has_primary: bool) -> Sheets:
    """Mark as exploratory the tests that cannot be primary, if any comparison is."""
    tests = ("changes", "rating_changes", "complementarity", "associations", "effects")
    marked = sheets.keys() & {*tests, "subgroup_comparisons"} if has_primary else ()
    return sheets | {
        name: partial(_with_column, sheets[name], "role", EXPLORATORY) for name in marked
    }


def _with_column(sheet: Callable[[], Rows], name: str, value: object) -> Rows:
    columns, rows = sheet()
    return (columns, rows) if name in columns else ([*columns, name], ([*r, value] for r in rows))


def _with_factors(sheet: Callable[[], Rows], factors: Cells) -> Rows:
    return with_factors(sheet(), factors)
