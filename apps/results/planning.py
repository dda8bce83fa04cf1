"""A review of power, cost, leakage and faithfulness, to read before paying anyone."""

from dataclasses import dataclass
from statistics import fmean

from ml.data.responses import Response
from ml.errors import InputError
from ml.results.audits import Audit, Finding, audits_of, design_findings
from ml.results.cheapest import DesignSpace
from ml.results.forecast import Aim, Dimensions, Forecast, forecast
from ml.results.record import Setup
from ml.results.word_audits import (
    FaithfulnessAudit,
    agreement_findings,
    faithfulness_audits,
    faithfulness_findings,
)
from ml.stats.power import StandardDeviations, pilot_standard_deviations
from ml.stats.presets import PRESETS, preset_notes

_PARTS = {
    "annotator_by_condition": "how gains vary between annotators",
    "item_by_condition": "how gains vary between items",
}


@dataclass(frozen=True)
class DesignReview:
    forecast: Forecast
    audits: list[Audit]
    ceiling: Finding
    leakage: list[Finding]
    faithfulness_audits: list[FaithfulnessAudit]
    faithfulness: list[Finding]
    agreement: list[Finding]

    def findings(self) -> list[Finding]:
        warning = self.forecast.warning
        power = "\n".join(filter(None, [warning, *self.forecast.sentences()]))
        figures = "\n".join(audit.sentence() for audit in self.faithfulness_audits)
        of_words = [*self.faithfulness, *[Finding(False, figures)] * bool(figures), *self.agreement]
        return [Finding(bool(warning), power), self.ceiling, *self.leakage, *of_words]


def review_design(setup: Setup, aim: Aim, spread: StandardDeviations | None = None) -> DesignReview:
    audits = audits_of(setup)
    outlook = forecast(dimensions_of(setup), aim, spread)
    ceiling, leakage = design_findings(setup, audits)
    of_words = faithfulness_audits(setup), faithfulness_findings(setup), agreement_findings(setup)
    return DesignReview(outlook, audits, ceiling, leakage, *of_words)


def space_of(setup: Setup) -> DesignSpace:
    return DesignSpace(setup.file, setup.conditions, setup.lengths, setup.evaluated_rows)


def dimensions_of(setup: Setup) -> Dimensions:
    design = space_of(setup).dimensions(each=setup.seats_each)
    amended = setup.file.model_copy(update={"analysis": setup.analysis_settings})
    return design.with_plan(amended, setup.protocol, setup.planned)


def from_preset(name: str, design: Dimensions, aim: Aim) -> tuple[StandardDeviations, list[str]]:
    """Return a published study's standard deviations, and notes on using them."""
    if design.outcome != "label":
        raise InputError(
            "The presets are from studies whose answers are labels, and this has none."
        )
    return PRESETS[name].spread, preset_notes(name, aim.gain)


def from_pilot(
    responses: list[Response], *, within: bool = False
) -> tuple[StandardDeviations, list[str]]:
    """Return the standard deviations estimated from a pilot, and notes on their reliability."""
    spread, unseen = pilot_standard_deviations(responses)
    kept = [response for response in responses if not response.excluded]
    notes = [
        f"The pilot cannot show {_PARTS[part]}, so the default variance is used for that."
        for part in unseen
        if within or part != "annotator_by_condition"
    ]
    if any(response.simulated for response in kept):
        notes.append("The pilot's answers are simulated, so its variances are those of scripts.")
    if (people := len({response.annotator for response in kept})) < 20:
        notes.append(f"The pilot has only {people} annotators, so its variances are imprecise.")
    if seconds := [response.seconds for response in kept if response.seconds is not None]:
        notes.append(f"In the pilot, an item took {fmean(seconds):.1f} seconds on average.")
    return spread, notes
