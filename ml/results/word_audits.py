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
_WARNINGS: dict[FaithfulnessVerdict, str] = {
    "no_better": "{name} is no more faithful than random words. {figures} A poor score for it "
    "would say little of explanations that do reflect the model. Check its settings or its file, "
    "or report it as a control.",
    "mixed": "{name} is more faithful than random words by one measure, and less by the other. "
    "{figures}",
    "undecided": "There are too few items to tell whether {name} is more faithful than random "
    "words. {figures} More items would settle it.",
}
_MEASURE_NAMES = {"average_precision": "mean average precision", "f1": "mean F1"}


@dataclass(frozen=True)
class FaithfulnessAudit:
    """One condition's comparison with random words."""

    condition: str
    verdict: FaithfulnessVerdict
    comprehensiveness: Faithfulness
    sufficiency: Faithfulness

    @property
    def is_warning(self) -> bool:
        return self.verdict in _WARNINGS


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
    audits = faithfulness_audits(setup)
    findings = [Finding(True, _warning(audit)) for audit in audits if audit.is_warning]
    if better := [condition_title(a.condition) for a in audits if a.verdict == "better"]:
        verb = "is" if len(better) == 1 else "are"
        findings.append(
            Finding(False, f"{join_words(better)} {verb} more faithful than random words.")
        )
    measured = {audit.condition for audit in audits}
    unmeasured = [name for name in _marking_conditions(setup) if name not in measured]
    if unmeasured and setup.file.has_model:
        findings.append(
            Finding(
                False,
                f"The faithfulness of {join_words(list(map(condition_title, unmeasured)))} was "
                "not measured. Measuring runs the model that a condition explains during the "
                "build, so it leaves out a model that ran elsewhere or is at the endpoint.",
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
        "Each figure is the condition's less that of random words on the same item, as a mean "
        "with its 95% interval. Higher comprehensiveness is better, and so is lower sufficiency. "
        f"“No more faithful” rules out a gain of {NEGLIGIBLE_GAIN} in either."
    )
    header = ["Condition", "Verdict", "Comprehensiveness", "Sufficiency", "Items"]
    return ResultTable("against-random", "", "Against random words", header, "llllr", rows, [note])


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


def _warning(audit: FaithfulnessAudit) -> str:
    deleted, kept = (
        _with_interval(row.difference, row.difference_low, row.difference_high, "+z.3f")
        for row in (audit.comprehensiveness, audit.sufficiency)
    )
    figures = (
        f"On {count_of(audit.comprehensiveness.items, 'item')}, its comprehensiveness differs "
        f"from theirs by {deleted}, where higher is better, and its sufficiency by {kept}, where "
        "lower is better."
    )
    return _WARNINGS[audit.verdict].format(name=condition_title(audit.condition), figures=figures)


def _with_interval(mean: float, low: float | None, high: float | None, style: str) -> str:
    interval = f" (95% interval {number(low, style)} to {number(high, style)})"
    return number(mean, style) + interval * (low is not None)
