"""Audits of marked words: whether they beat random words, and how they agree with rationales."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..conditions import condition_title
from ..pages.blocks.marked import ItemPanel
from ..stats.faithfulness import (
    NEGLIGIBLE_GAIN,
    Faithfulness,
    FaithfulnessVerdict,
    faithfulness_verdict,
)
from .audits import Finding
from .record import Setup
from .values import ResultTable, Value, counted, estimated, number
from .wording import count_of, join_words

_VERDICTS: dict[FaithfulnessVerdict, str] = {
    "better": "More faithful",
    "no_better": "No more faithful",
    "mixed": "Mixed",
    "undecided": "Too few items to tell",
    "placebo": "A placebo",
}
_SENTENCES: dict[FaithfulnessVerdict, str] = {
    "no_better": "{names} {verb} no more faithful than random words. If annotators gain nothing "
    "there, that says little about explanations that do reflect the model. Check the "
    "method's settings or the file, or report the condition as a control.",
    "mixed": "{names} {verb} more faithful than random words by one measure, and less by the "
    "other.",
    "undecided": "There are too few items to tell whether {names} {verb} more faithful than "
    "random words.",
    "better": "{names} {verb} more faithful than random words.",
}
_MEASURE_NAMES = {"average_precision": "mean average precision", "f1": "mean F1"}


@dataclass(frozen=True)
class FaithfulnessAudit:
    """One condition's comparison with random words."""

    condition: str
    verdict: FaithfulnessVerdict
    comprehensiveness: Faithfulness
    sufficiency: Faithfulness

    def sentence(self) -> str:
        """Return the figures behind the verdict."""
        deleted, kept = (
            _with_interval(row.difference, row.difference_low, row.difference_high, "+z.3f")
            for row in (self.comprehensiveness, self.sufficiency)
        )
        return (
            f"{condition_title(self.condition)} minus random words, on "
            f"{count_of(self.comprehensiveness.items, 'item')}: comprehensiveness {deleted}, "
            f"where higher is better, and sufficiency {kept}, where lower is better."
        )


def faithfulness_audits(setup: Setup) -> list[FaithfulnessAudit]:
    measured = defaultdict[str, dict[str, Faithfulness]](dict)
    for row in setup.faithfulness:
        measured[row.condition][row.measure] = row
    return [
        FaithfulnessAudit(
            name, "placebo" if name in setup.placebos else faithfulness_verdict(**rows), **rows
        )
        for name, rows in measured.items()
    ]


def faithfulness_findings(setup: Setup) -> list[Finding]:
    """Return a finding for each verdict but a placebo's, and one for what was not measured."""
    audits, findings = faithfulness_audits(setup), []
    for verdict, sentence in _SENTENCES.items():
        if names := [condition_title(a.condition) for a in audits if a.verdict == verdict]:
            words = sentence.format(names=join_words(names), verb="are" if names[1:] else "is")
            findings.append(Finding(verdict != "better", words))
    measured = {audit.condition for audit in audits}
    unmeasured = [name for name in _marking_conditions(setup) if name not in measured]
    if unmeasured and setup.file.has_model:
        findings.append(
            Finding(
                False,
                f"The faithfulness of {join_words(list(map(condition_title, unmeasured)))} was "
                "not measured. To measure it, the build must run the model, which it cannot do "
                "for a model that ran elsewhere, and does not do for one at the endpoint.",
            )
        )
    return findings


def agreement_findings(setup: Setup) -> list[Finding]:
    """Describe each condition's agreement with the rationales. None is a fault of the study."""
    if not setup.rationale_agreement:
        if setup.file.items.rationale is None or not _marking_conditions(setup):
            return []
        unmeasured = (
            "Agreement with the items' rationales was not measured. The build measures it on the "
            "items whose rationale has some words but not all, unless the model gets them wrong."
        )
        return [Finding(False, unmeasured)]
    sentences = (
        f"{condition_title(row.condition)} agrees with the rationales of "
        f"{count_of(row.items, 'item')} at a {_MEASURE_NAMES[row.measure]} of "
        f"{_with_interval(row.score, row.score_low, row.score_high, 'z.3f')}, where chance is "
        f"{row.chance:.3f}."
        for row in setup.rationale_agreement
    )
    return [Finding(False, "\n".join(sentences))]


def faithfulness_audit_table(audits: Sequence[FaithfulnessAudit]) -> ResultTable:
    rows = [
        [
            Value(condition_title(audit.condition)),
            Value(_VERDICTS[audit.verdict]),
            *(
                estimated(row.difference, row.difference_low, row.difference_high, "+z.3f")
                for row in (audit.comprehensiveness, audit.sufficiency)
            ),
            counted(audit.comprehensiveness.items),
        ]
        for audit in audits
    ]
    note = (
        "Each figure is the condition's score minus that of random words on the same item, as a "
        "mean with its 95% confidence interval. Higher comprehensiveness is better, and so is "
        f"lower sufficiency. “No more faithful” rules out a gain of {NEGLIGIBLE_GAIN} in either."
    )
    header = ["Condition", "Verdict", "Comprehensiveness", "Sufficiency", "Items"]
    return ResultTable(
        "against-random",
        "",
        "Faithfulness compared with random words",
        header,
        "llllr",
        rows,
        [note],
    )


def _marking_conditions(setup: Setup) -> list[str]:
    """Return the conditions that explain by marking the item's own words."""
    return [
        name
        for name in setup.conditions
        if any(
            isinstance(block, ItemPanel) and block.is_explanation
            for item in setup.items
            for block in item.cards[name].blocks
        )
    ]


def _with_interval(mean: float, low: float | None, high: float | None, style: str) -> str:
    interval = f" (95% interval {number(low, style)} to {number(high, style)})"
    return number(mean, style) + interval * (low is not None)
