"""How well a language model answers: failures, calibration, and the order of the choices."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean

from ...data.examples import Example
from ...errors import InputError
from ...hashing import digest
from ...stats.calibration import CalibrationBin, calibration_bins, calibration_error
from ..base import Evaluation
from .choices import PromptedAnswer
from .classifier import NO_PROBABILITIES
from .replies import Exchange

_LISTED_ROWS = 10
_UNSTEADY_SHARE = 0.2
_REMEDIES = {
    "cut off": " For longer replies, raise {table}.max_tokens.",
    "too long": " Use shorter texts, fewer examples, or a model that reads more.",
}

Answers = Mapping[int, PromptedAnswer]
"""A model's answers by row."""


@dataclass(frozen=True)
class AnswerQuality:
    """A summary of a model's answers to all of `[items]`. It is stored in bundles."""

    answered: int
    mean_confidence: float | None
    """The mean probability of the chosen answers, or None if the model gives none."""
    calibration_error: float | None
    reordered: int
    """The number of rows that were answered both ways round."""
    order_changes: int
    bins: list[CalibrationBin] = field(default_factory=list)
    without_confidence: int = 0

    @classmethod
    def of(
        cls, gold: Mapping[int, int | None], answers: Answers, reversed_answers: Answers
    ) -> "AnswerQuality":
        sure = {row: a.confidence for row, a in answers.items() if a.confidence is not None}
        judged = [(sure[r], answers[r].output == gold[r]) for r in sure if gold[r] is not None]
        bins = calibration_bins(judged)
        both = [(answers[r], a) for r, a in reversed_answers.items() if a.output is not None]
        return cls(
            answered=sum(answer.output is not None for answer in answers.values()),
            mean_confidence=fmean(sure.values()) if sure else None,
            calibration_error=calibration_error(bins) if bins else None,
            reordered=len(both),
            order_changes=sum(first.output != second.output for first, second in both),
            bins=bins,
            without_confidence=sum(a.output is not None for a in answers.values()) - len(sure),
        )

    def sentences(self) -> Iterator[str]:
        if self.mean_confidence is None:
            yield f"{NO_PROBABILITIES}."
        elif self.calibration_error is None:
            yield f"The model's mean confidence was {self.mean_confidence:.1%}."
        else:
            yield (
                f"The model's mean confidence was {self.mean_confidence:.1%}, with an expected "
                f"calibration error of {self.calibration_error:.1%} over ten equal bins."
            )
        if self.without_confidence and self.mean_confidence is not None:
            yield f"That leaves out {self.without_confidence:,} answers without log-probabilities."
        if self.reordered:
            yield (
                f"With the choices in reverse order, its answer changed on {self.order_changes:,} "
                f"of {self.reordered:,} rows."
            )

    def warnings(self) -> list[str]:
        if self.order_changes <= _UNSTEADY_SHARE * self.reordered:
            return []
        return [
            f"The model's answer changed on {self.order_changes:,} of {self.reordered:,} rows "
            "when the choices were reversed, so it depends partly on their order, which "
            "annotators cannot learn from an explanation. Try a larger model, or add worked "
            "examples to its prompt."
        ]


def order_sample(answers: Answers, count: int) -> list[int]:
    """Return the rows to ask again in reverse order: a fixed random sample of the answered ones."""
    rows = [row for row, answer in answers.items() if answer.output is not None]
    return sorted(sorted(rows, key=digest)[:count])


def failure_summary(exchanges: Sequence[tuple[int, Exchange]], table: str = "model") -> str:
    """Return the count and the rows of each kind of failure, with what would fix it."""
    counts, parts = Counter(each.status for _, each in exchanges if each.status != "answered"), []
    for status, count in counts.most_common():
        rows = sorted({row for row, each in exchanges if each.status == status})
        listed = ", ".join(map(str, rows[:_LISTED_ROWS])) + ", …" * (len(rows) > _LISTED_ROWS)
        parts.append(f"{count:,} {status} (row{'s' * (len(rows) > 1)} {listed})")
    remedies = (remedy for status, remedy in _REMEDIES.items() if status in counts)
    return f"{'; '.join(parts)}.{''.join(remedies).format(table=table)}"


def check_any_answer(answers: Answers) -> None:
    if all(answer.output is None for answer in answers.values()):
        exchanges = [(row, answer.exchange) for row, answer in answers.items()]
        row, first = exchanges[0]
        raise InputError(
            f"The model answered none of the {len(answers):,} rows: {failure_summary(exchanges)} "
            f"Row {row} was {first.problem}."
        )


def unanswered_warnings(answers: Answers) -> list[str]:
    if not (count := sum(answer.output is None for answer in answers.values())):
        return []
    summary = failure_summary([(row, answer.exchange) for row, answer in answers.items()])
    return [
        f"The model gave no answer for {count:,} of {len(answers):,} rows: {summary} Those rows "
        "are left out of its accuracy, and no study shows them."
    ]


def evaluate_answers(
    items: Sequence[Example], answers: Answers, reversed_answers: Answers
) -> Evaluation:
    check_any_answer(answers)
    quality = AnswerQuality.of({item.row: item.label for item in items}, answers, reversed_answers)
    right = sum(answers[item.row].output == item.label for item in items)
    figures = {"accuracy": right / quality.answered, "answered": quality.answered / len(items)}
    if quality.mean_confidence is not None and quality.calibration_error is not None:
        figures["mean_confidence"] = quality.mean_confidence
        figures["calibration_error"] = quality.calibration_error
    if quality.reordered:
        figures["order_changes"] = quality.order_changes / quality.reordered
    details = {
        "quality": asdict(quality),
        "answers": [asdict(answers[item.row]) for item in items],
        "reversed": [[row, asdict(answer)] for row, answer in reversed_answers.items()],
    }
    warnings = unanswered_warnings(answers) + quality.warnings()
    warnings += [f"{NO_PROBABILITIES}."] * (quality.mean_confidence is None)
    outputs = [answers[item.row].output for item in items]
    return Evaluation(outputs, figures, details, warnings, list(quality.sentences()))
