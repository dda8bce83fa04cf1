"""The report on a language model's answers, by condition and compared with trivial rules."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..conditions import abbreviations_spelt_out, condition_title
from ..results.audits import Audit
from ..results.columns import rows_of
from ..results.files import Files, csv_files
from ..results.plain import markdown
from ..results.values import ResultTable, Value, percent, rate
from ..stats.intervals import Estimate, estimate_single_judge_rate

CAVEAT = (
    "These answers are a language model's. They test the design, and are not evidence about people."
)
ANSWERED_BY = "language model"


@dataclass(frozen=True)
class ModelAnswer:
    """One row of model_pilot_replies.csv."""

    answered_by: str
    model: str
    question: str
    condition: str
    phase: str
    item: int
    choice: str | None
    """The model's choice, or None if the reply could not be parsed."""
    model_output: str | None
    gold: str | None
    is_too_long: bool
    reply: str
    prompt: str
    abstained: bool = False
    status: str = "answered"
    decoding: str = "{}"
    """The decoding settings that were really used, as JSON."""


@dataclass(frozen=True)
class ModelScore:
    """One row of model_pilot_scores.csv. Rates are computed over the parsed replies."""

    answered_by: str
    model: str
    question: str
    condition: str
    phase: str
    items: int
    unparsed: int
    too_long: int
    """The number of unparsed items whose prompt was too long to ask."""
    replication: float | None
    replication_low: float | None
    replication_high: float | None
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    commonest_choice: float | None
    by_answering_correctly: float | None
    by_commonest_output: float | None
    rule: str | None
    by_rule: float | None
    abstentions: int = 0
    refused: int = 0
    """Like `too_long` and `cut_off`, this counts some of the unparsed items."""
    cut_off: int = 0


@dataclass(frozen=True)
class PilotReport:
    answers: Sequence[ModelAnswer]
    audits: Sequence[Audit]

    def scores(self) -> list[ModelScore]:
        cells, audits = defaultdict(list), {audit.condition: audit for audit in self.audits}
        for answer in self.answers:
            cells[answer.question, answer.condition, answer.phase].append(answer)
        return [_score(own, audits.get(own[0].condition)) for own in cells.values()]

    def unparsed(self) -> list[tuple[str, int]]:
        """Return each unparsed reply and its count, the most common first."""
        return Counter(_shown(each) for each in self.answers if each.choice is None).most_common()

    def tables(self) -> list[ResultTable]:
        scores = self.scores()
        questions = dict.fromkeys(score.question for score in scores)
        tables = [_table([s for s in scores if s.question == asked]) for asked in questions]
        used = [json.loads(decoding) for decoding in {each.decoding for each in self.answers}]
        if any(each and not each.keys() & {"temperature", "method"} for each in used):
            note = (
                "The endpoint refused a temperature of 0, so another run could give other replies."
            )
            tables[0] = replace(tables[0], notes=[*tables[0].notes, note])
        if unparsed := self.unparsed():
            rows = [[Value(f"{count:,}"), Value(reply[:200])] for reply, count in unparsed[:10]]
            title, header = "The model's replies that could not be parsed", ["Count", "Reply"]
            note = (
                "The table lists the most frequent replies. The number of unparsed replies in all "
                f"is {sum((n for _, n in unparsed)):,}."
            )
            tables.append(ResultTable("unparsed", "", title, header, "lp", rows, [note]))
        return tables

    def files(self) -> Files:
        sheets = {
            "model_pilot_scores": lambda: rows_of(ModelScore, self.scores()),
            "model_pilot_replies": lambda: rows_of(ModelAnswer, self.answers),
        }
        return csv_files(sheets) | {"model_pilot.md": lambda: markdown(self.tables()).encode()}


def _shown(answer: ModelAnswer) -> str:
    if answer.status in ("refused", "cut off"):
        return f"({answer.status}) {answer.reply}".strip()
    return "(the prompt was too long)" if answer.is_too_long else answer.reply or "(nothing)"


def _score(answers: Sequence[ModelAnswer], audit: Audit | None) -> ModelScore:
    first, parsed = answers[0], [answer for answer in answers if answer.choice is not None]
    chosen = [answer for answer in parsed if not answer.abstained]
    commonest = max(Counter(answer.choice for answer in chosen).values(), default=0)
    return ModelScore(
        *(first.answered_by, first.model, first.question, first.condition, first.phase),
        len(answers),
        len(answers) - len(parsed),
        sum(answer.is_too_long for answer in answers),
        *estimate_single_judge_rate(
            [each.choice == each.model_output for each in chosen if each.model_output is not None]
        ),
        *estimate_single_judge_rate(
            [each.choice == each.gold for each in chosen if each.gold is not None]
        ),
        commonest / len(chosen) if chosen else None,
        audit.by_answering_correctly if audit else None,
        audit.by_commonest_output if audit else None,
        audit.rule if audit else None,
        audit.by_rule if audit else None,
        len(parsed) - len(chosen),
        sum(answer.status == "refused" for answer in answers),
        sum(answer.status == "cut off" for answer in answers),
    )


def _table(scores: Sequence[ModelScore]) -> ResultTable:
    rows = [
        [
            Value(condition_title(s.condition) + f", {s.phase}" * bool(s.phase)),
            rate(Estimate(s.replication, s.replication_low, s.replication_high)),
            percent(s.by_rule),
            rate(Estimate(s.accuracy, s.accuracy_low, s.accuracy_high)),
            percent(s.commonest_choice),
            Value(f"{s.unparsed:,} of {s.items:,}"),
        ]
        for s in scores
    ]
    header = [
        "Condition",
        "Replication",
        "Trivial rule",
        "Accuracy",
        "Most frequent answer",
        "Unparsed",
    ]
    title = f"Answers of the language model {scores[0].model}"
    return ResultTable(
        "pilot", scores[0].question, title, header, "llrlrr", rows, [*_notes(scores)]
    )


def _notes(scores: Sequence[ModelScore]) -> Iterator[str]:
    first = scores[0]
    yield (
        f"{CAVEAT} Rates are of the replies that could be parsed, with 95% intervals over items. "
        "“Most frequent answer” is the share of replies that gave the model's most frequent "
        "answer."
    )
    yield from filter(None, [abbreviations_spelt_out(score.condition for score in scores)])
    if counts := [
        f"{s.abstentions} in {condition_title(s.condition)}" for s in scores if s.abstentions
    ]:
        yield f"The rates leave out the items on which the model abstained: {', '.join(counts)}."
    if refused := sum(score.refused for score in scores):
        yield f"Of the unparsed replies, {refused:,} were refusals."
    if cut_off := sum(score.cut_off for score in scores):
        yield (
            f"Of the unparsed replies, {cut_off:,} were cut off. At an endpoint, the operator can "
            "raise SECONDGUESS_LLM_REPLY_TOKENS."
        )
    if first.by_commonest_output is None:
        return
    truth = first.by_answering_correctly
    yield (
        "The trivial rule is the replication of the best rule that ignores the item's text. In "
        f"{condition_title(first.condition)}, always giving the most frequent output replicates "
        f"{first.by_commonest_output:.1%}"
        + ("." if truth is None else f", and answering correctly {truth:.1%}.")
    )
