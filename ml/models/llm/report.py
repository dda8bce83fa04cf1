"""The sections of a language model's report."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from ..reports.elements import ReportColumn, ReportElement, ReportSection, ReportTable
from ..runs import Run
from .choices import PromptedAnswer
from .evaluation import AnswerQuality

if TYPE_CHECKING:
    from . import LLM

_SHOWN_FAILURES = 50


def sections(kind: "LLM", run: Run) -> list[ReportSection]:
    quality = TypeAdapter(AnswerQuality).validate_python(run.evaluation.details["quality"])
    return [*[_calibration(quality)] * bool(quality.bins), *_replies(kind, run)]


def _calibration(quality: AnswerQuality) -> ReportSection:
    columns = [
        ReportColumn("low", "From", ".0%"),
        ReportColumn("high", "To", ".0%"),
        ReportColumn("answers", "Answers", ","),
        ReportColumn("confidence", "Mean confidence", ".1%"),
        ReportColumn("accuracy", "Accuracy", ".1%"),
    ]
    about = (
        "The answers are grouped by confidence. In a calibrated model, each group's accuracy "
        "equals its mean confidence."
    )
    table = ReportTable("calibration", columns, [astuple(each) for each in quality.bins])
    return ReportSection("Calibration", [about, table])


def _replies(kind: "LLM", run: Run) -> Iterator[ReportSection]:
    parse, details = TypeAdapter(PromptedAnswer).validate_python, run.evaluation.details
    rows = [item.row for item in run.task.items]
    answers = [(r, "answer", parse(a)) for r, a in zip(rows, details["answers"], strict=True)]
    answers += [(row, "reversed", parse(answer)) for row, answer in details["reversed"]]
    keys = ("item", "purpose", "status", "reply", "confidence", "thinking", "detail", "prompt")
    every = [
        [row, purpose, e.status, e.reply, answer.confidence, e.thinking, e.detail, e.prompt]
        for row, purpose, answer in answers
        for e in [answer.exchange]
    ]
    failed = [
        [row, said.status, (said.detail or said.reply or said.thinking)[:300]]
        for row, _, answer in answers[: len(rows)]
        if (said := answer.exchange).status != "answered"
    ]
    revisions = dict.fromkeys(a.exchange.revision for *_, a in answers if a.exchange.revision)
    facts = [["Prompt", kind.answer_template], ["Revision", ", ".join(revisions) or "not given"]]
    elements: list[ReportElement] = [
        ReportTable(None, [ReportColumn("key", "Setting"), ReportColumn("value", "Value")], facts),
        ReportTable("replies", list(map(ReportColumn, keys)), every, shown=False),
    ]
    yield ReportSection("Prompt and replies", elements)
    if failed:
        titles = [("item", "Row"), ("status", "Outcome"), ("reply", "Reply or error")]
        elements = [
            f"The model gave no answer for {len(failed):,} row(s). replies.csv has them all.",
            ReportTable(None, [ReportColumn(*each) for each in titles], failed[:_SHOWN_FAILURES]),
        ]
        yield ReportSection("Rows without an answer", elements)
