"""Several studies as one table of methods by data sets, like Table 2 of the Proto-lm paper."""

from collections.abc import Sequence
from functools import partial

from ..conditions import abbreviations_spelt_out, condition_order, condition_title
from ..errors import InputError
from ..stats.cells import metric_of
from ..stats.intervals import Estimate
from ..stats.scores import Score
from .columns import rows_of
from .files import Files, csv_files, table_files
from .notices import flag_notice, leak_notice
from .record import Record
from .sheet_sets import mark_simulated
from .sheets import Rows
from .values import NO_VALUE, ResultTable, Value, rate


def combined_tables(records: Sequence[Record]) -> list[ResultTable]:
    scores = {
        (r.setup.slug, s.question, s.condition): s for r in records for s in r.analysis.scores
    }
    slugs, tables = [record.setup.slug for record in records], []
    is_simulated = _are_simulated(records)
    _check_scored(records)
    for question in dict.fromkeys(asked for _, asked, _ in scores):
        own = [score for score in scores.values() if score.question == question]
        rows = [
            [Value(condition_title(c)), *(_value(scores.get((s, question, c))) for s in slugs)]
            for c in sorted({score.condition for score in own}, key=condition_order)
        ]
        rows.append([Value("Annotators per condition"), *(_people(r, question) for r in records)])
        rows.append([Value("Items that the model got right"), *map(_model_right, records)])
        notes = [
            "Each score is the mean of annotators' means, with a 95% confidence interval that "
            "accounts for the sampling of both annotators and items. Compare within a column, "
            "since the studies differ in their models, items and annotators.",
            *(
                f"The rates of {r.setup.slug} are pooled over all answers."
                for r in records
                if r.analysis.weight == "answers"
            ),
            *["† Scored against the outputs of a model of its own."] * any(s.note for s in own),
            *["Where items were judged twice, these are the scores of the second answers."]
            * any(record.analysis.changes for record in records),
            *(
                f"{r.setup.slug}: {text}"
                for r in records
                for text in (
                    *(leak_notice(r.setup) if question == "simulatability" else ()),
                    *flag_notice(r),
                )
            ),
            *filter(None, [abbreviations_spelt_out(score.condition for score in own)]),
        ]
        title, header = f"{metric_of(question).capitalize()} by study", ["Condition", *slugs]
        align = "l" * len(header)
        tables.append(
            ResultTable("combined", question, title, header, align, rows, notes, is_simulated)
        )
    return tables


def combined_files(records: Sequence[Record]) -> Files:
    def scores() -> Rows:
        return ["study", *rows_of(Score, ())[0]], [
            [record.setup.slug, *row]
            for record in records
            for row in rows_of(Score, record.analysis.scores)[1]
        ]

    _check_scored(records)
    tables = partial(combined_tables, records)
    sheets = mark_simulated({"combined": scores}, _are_simulated(records))
    return csv_files(sheets) | table_files("combined", sheets, tables, "combined")


def _check_scored(records: Sequence[Record]) -> None:
    if unscored := [record.setup.slug for record in records if not record.setup.metrics]:
        raise InputError(
            f"{unscored[0]!r} has no right answers, so it has no score to compare with the others."
        )


def _are_simulated(records: Sequence[Record]) -> bool:
    slugs = {record.setup.file.simulated: record.setup.slug for record in records}
    if len(slugs) > 1:
        raise InputError(
            f"{slugs[True]!r} has simulated answers and {slugs[False]!r} has people's, so they "
            "cannot share a table."
        )
    return True in slugs


def _value(score: Score | None) -> Value:
    value = rate(score.rate(metric_of(score.question)) if score else Estimate())
    return value._replace(main=value.main + "†" * bool(score and score.note))


def _people(record: Record, question: str) -> Value:
    counts = [s.annotators for s in record.analysis.scores if s.question == question] or [0]
    return Value(f"{min(counts)}" + f" to {max(counts)}" * (max(counts) > min(counts)))


def _model_right(record: Record) -> Value:
    items = record.setup.scored_items
    if not (record.setup.has_gold and record.setup.file.has_model):
        return Value(NO_VALUE)
    return Value(f"{sum(item.gold == item.model_output for item in items)} of {len(items)}")
