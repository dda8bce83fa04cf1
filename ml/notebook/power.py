"""A study's cost and statistical power, before it is built."""

from dataclasses import dataclass

from ..errors import InputError
from ..results.cheapest import DesignSpace
from ..results.forecast import Aim, forecast
from ..study.plan import Plan
from ..study.workload import planned_lengths


@dataclass(frozen=True, repr=False)
class PowerReport:
    """What a design costs and can detect, with typical variances and after Holm's correction.

    A figure is None if the study compares nothing, or if no number of annotators reaches it.
    """

    seats: int
    minutes: float
    cost: float
    power: float | None
    smallest_gain: float | None
    annotators_needed: int | None
    summary: str

    def __repr__(self) -> str:
        return self.summary


def power_report(plan: Plan, aim: Aim) -> PowerReport:
    for name, share in [("gain", aim.gain), ("power", aim.power)]:
        if not 0 < share < 1:
            raise InputError(f"{name}: should be above 0 and below 1 (it is {share}).")
    if not (aim.rate >= 0 and 0 <= aim.fee <= 1):
        raise InputError("rate should be at least 0, and fee a share of the pay from 0 to 1.")
    study = plan.study
    space = DesignSpace(study.file, list(plan.conditions), planned_lengths(plan), len(study.items))
    found = forecast(design := space.dimensions(), aim)
    analysis = found.corrected if design.comparisons else None
    return PowerReport(
        seats=design.seats,
        minutes=design.minutes,
        cost=found.cost,
        power=analysis.power if analysis else None,
        smallest_gain=analysis.smallest_gain if analysis else None,
        annotators_needed=analysis.annotators_needed if analysis else None,
        summary="\n".join(filter(None, [found.warning, *found.sentences()])),
    )
