"""Measuring the words that each condition marks: their faithfulness, and their agreement."""

from collections.abc import Mapping
from typing import Any

from apps.classifiers.faithfulness import faithfulness_obtain
from ml.explain.plugins import Plugin
from ml.progress import Stage
from ml.study.marked_words import marked_words, measured_items
from ml.study.plan import Plan
from ml.study.protocols.base import DrawnItems

from .work import ModelWork

CardMeasures = Mapping[int, dict[str, Any]]
"""The value of `Card.measures`, by row."""

_PLACEBO = "random_words"


def conditions_measure(
    plan: Plan, drawn: DrawnItems, work: ModelWork, own: Mapping[str, ModelWork], stage: Stage
) -> dict[str, CardMeasures]:
    """Return the measures of each condition. `own` is as for `study_write`."""
    return {
        name: _measure(plan, drawn, name, own.get(name, work), stage) for name in plan.conditions
    }


def _measure(
    plan: Plan, drawn: DrawnItems, condition: str, work: ModelWork, stage: Stage
) -> CardMeasures:
    file = plan.study.file
    marked = marked_words(plan, measured_items(plan, drawn), condition, work.results())
    # A method's word scores were measured in the job that made them.
    faithfulness = {
        row: work.explanations[each.method][row].content.get("faithfulness")
        for row, each in marked.items()
        if each.method in work.explanations and not each.is_selection
    }
    unmeasured = [each for row, each in marked.items() if row not in faithfulness]
    # Calls to an endpoint are paid for, and nobody asked for these.
    if unmeasured and work.classifier and not work.classifier.settings.get("endpoint"):
        with stage(title := f"Measuring the faithfulness of {condition}") as progress:
            faithfulness |= faithfulness_obtain(
                classifier=work.classifier,
                marked=unmeasured,
                outputs=work.outputs,
                seed=file.seed,
                title=title,
                owner=file.slug,
                progress=progress,
            )
    has_placebo = not isinstance(plan.study.methods.get(_PLACEBO), Plugin)
    return {
        row: {
            "faithfulness": faithfulness.get(row),
            "agreement": each.agreement(work.outputs.get(row)),
            "is_placebo": has_placebo and each.method == _PLACEBO,
        }
        for row, each in marked.items()
    }
