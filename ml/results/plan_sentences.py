"""The sentences that state an analysis plan, in the methods paragraph and the preregistration."""

from collections.abc import Iterator

from ..conditions import PREFERENCE, RATINGS
from ..stats.cells import main_metric
from ..stats.sequential import SPENDING_TITLES
from ..study.analysis_settings import AnalysisSettings
from .record import Setup
from .wording import join_words, points_of


def plan_sentences(setup: Setup, settings: AnalysisSettings) -> Iterator[str]:
    """Yield what the plan tests, and how, in the present tense."""
    design = setup.file.design
    if settings.primary or settings.looks:
        primaries = settings.primaries(setup.protocol)
        named = join_words(list(map(str, primaries))) if settings.primary else "those of all pairs"
        lead = "comparison is" if len(settings.primary) == 1 else "comparisons are"
        where = f", on {main_outcome(setup)}" * any(not each.outcome for each in primaries)
        yield f"The primary {lead} {named}{where}."
        yield (
            "Holm's correction covers only the primary comparisons"
            f"{' of each questionnaire' * (len(design.asked) > 1)}, and every other test is "
            "exploratory."
        )
    if margin := settings.equivalence:
        has_scales = any(extra.span for extra in design.extras)
        yield (
            "Equivalence is tested by two one-sided tests at 0.05, with a margin of "
            f"{points_of(margin)}{f', or {100 * margin:.3g}% of a rating scale' * has_scales}."
        )
    yield from _looks(setup, setup.file.analysis)
    if setup.file.factors:
        yield (
            "Main effects and interactions are tested on the scale of the scores, with every cell "
            "weighted equally, by ANOVA-type statistics (Brunner et al., 1997)."
        )
    if settings.by:
        yield (
            f"Results are also split by people's answers to {join_words(settings.by)}, with a test "
            "of whether each difference varies between the groups."
        )


def main_outcome(setup: Setup) -> str:
    """Return, in words, the measure on which conditions are compared."""
    asked = setup.file.design.asked
    if asked[0] in (PREFERENCE, RATINGS):
        return "the win rate" if PREFERENCE in asked else "each rating"
    change = "the change in " * (setup.protocol.effect == "change")
    where = " in the {} questionnaire" * (len(asked) > 1)
    return join_words([f"{change}{main_metric(q, setup.metrics)}{where.format(q)}" for q in asked])


def _looks(setup: Setup, settings: AnalysisSettings) -> Iterator[str]:
    if not (schedule := settings.planned_schedule(setup.planned)):
        return
    sizes = join_words([f"{size:,}" for size in settings.look_sizes(setup.planned)])
    yield (
        f"The design is sequential, with interim looks after {sizes} of the {setup.planned:,} "
        f"people in each group, and {SPENDING_TITLES[schedule.spending]}-type spending of a "
        "two-sided alpha of 0.05 (Lan and DeMets, 1983)."
    )
    reasons = ["a clear effect"] + ["equivalence"] * bool(settings.equivalence)
    reasons += ["futility, by non-binding beta spending"] * schedule.stops_for_futility
    yield (
        f"The study may stop for {join_words(reasons, 'or')}, and the primary comparisons' "
        "corrected p-values allow for the looks."
    )
