"""Warnings, once the model has run, that a study is not what its researcher intended."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ml.conditions import RATINGS
from ml.data.examples import TextRow
from ml.explain.integrated_gradients import convergence_advice
from ml.models.mrd import LEARNED_INSTEAD, MRD
from ml.models.mrd.selections import collapse_warnings
from ml.pages.phrases import Phrases
from ml.study.cards import ModelResults
from ml.study.factors import factor_cautions
from ml.study.plan import Plan

from .work import ModelWork

_SUSPICIOUS_GAIN = 0.2
_COMPARABLE_GAP = 0.05


def study_cautions(
    plan: Plan, say: Phrases, work: ModelWork, own: Mapping[str, ModelWork]
) -> list[str]:
    study, items = plan.study, plan.study.items
    contents = [
        explanation.content
        for each in (work, *own.values())
        for by_row in each.explanations.values()
        for explanation in by_row.values()
    ]
    cautions = []
    if work.outputs and study.file.items.label is not None and not study.file.items.options:
        cautions += class_cautions(work.outputs, items, len(study.labels))
    cautions += explanation_cautions(contents) + plan.protocol.cautions(plan.conditions)
    cautions += factor_cautions(study.file.factors) + output_cautions(plan) + unasked_cautions(plan)
    cautions += highlight_cautions(contents)
    selections = [content["scores"] for content in contents if content["method"] == "mrd"]
    if selections and isinstance(kind := study.own_models.get("mrd", study.model), MRD):
        cautions += collapse_warnings(selections, kind.sparsity)
        has_learned = any(content["settings"].get("learned_embeddings") for content in contents)
        cautions += [LEARNED_INSTEAD] * (has_learned and kind.has_pretrained_embeddings)
    for name, each in own.items():
        accuracy, shared = (ModelResults(of.outputs).accuracy(items) for of in (each, work))
        if accuracy is not None and shared is not None and name not in plan.reasoning_conditions:
            cautions += own_model_cautions(name, accuracy, shared, is_ours=bool(each.classifier))
    if "+" in say["reading_signs"]:
        cautions.append(
            "phrases.reading_signs speaks of +, but shaded words have no signs: only a solid or a "
            "dashed line, which is thicker for a stronger score. Reword it."
        )
    return cautions


def output_cautions(plan: Plan) -> list[str]:
    """Warn if people are to follow a model, or judge its explanations, without its output."""
    protocol, file = plan.protocol, plan.study.file
    needs_output = protocol.own_question or (
        protocol.measures_reliance and "accuracy" in file.design.asked
    )
    is_shown = any(condition.settings.shows_output for condition in plan.conditions.values())
    if is_shown or not (needs_output and file.has_model):
        return []
    return [
        "No condition shows what the model decided. To show it, give a condition a table with "
        'show = ["output", …].'
    ]


def unasked_cautions(plan: Plan) -> list[str]:
    design = plan.study.file.design
    if design.asked != [RATINGS] or not all(extra.explained_only for extra in design.extras):
        return []
    return [
        f"Every question is only for explanations, and {name!r} shows none, so it asks nothing."
        for name, condition in plan.conditions.items()
        if not condition.settings.shows_explanation
    ]


def class_cautions(outputs: Mapping[int, int], items: Sequence[TextRow], classes: int) -> list[str]:
    """Warn if the model's outputs would fit the gold labels far better in another order."""
    from scipy.optimize import linear_sum_assignment

    confusion, items = np.zeros((classes, classes)), [i for i in items if i.row in outputs]
    for item in items:
        confusion[outputs[item.row], item.label or 0] += 1 / len(items)
    best = confusion[linear_sum_assignment(confusion, maximize=True)].sum()
    if best - confusion.trace() < _SUSPICIOUS_GAIN:
        return []
    return [
        f"The model is right on {confusion.trace():.0%} of the rows, but would be on {best:.0%} "
        "with its classes in another order. Check [labels], and model.classes if it has them."
    ]


def own_model_cautions(
    condition: str, accuracy: float, shared: float, *, is_ours: bool
) -> list[str]:
    """Warn if a condition's own model is too unlike the study's for their scores to compare."""
    if abs(accuracy - shared) <= _COMPARABLE_GAP:
        return []
    return [
        f"The condition {condition!r} explains a model of its own, which is right on "
        f"{accuracy:.0%} of the rows where the study's is on {shared:.0%}. That alone can move its "
        "score."
        + f" To bring them closer, change {condition}.backbone or {condition}.finetune."
        * is_ours
    ]


def highlight_cautions(explanations: Iterable[Mapping[str, Any]]) -> list[str]:
    """Warn if a language model named words that its items do not have."""
    counts = [each["settings"] for each in explanations if "phrases_absent" in each["settings"]]
    if not (absent := sum(each["phrases_absent"] for each in counts)):
        return []
    return [
        f"Of the {sum(each['phrases_named'] for each in counts):,} words and phrases that the "
        f"model named for self_highlight, {absent:,} are not in their texts, and are not shown."
    ]


def explanation_cautions(explanations: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return a warning for each way in which a method recorded that it fell short."""
    cautions = []
    for explanation in explanations:
        settings = explanation["settings"]
        if settings.get("available", np.inf) <= settings.get("count", 0):
            cautions.append(
                "The model has so few distinct prototypes that every item shows all of them, so "
                "PE and Random differ only in order. Raise model.prototypes, or add training rows "
                "to the smallest class."
            )
        if settings.get("unanswered_runs"):
            cautions.append(
                f"The model gave no answer for some of the texts that {explanation['method']!r} "
                "varied. Those count as favouring no class."
            )
        if settings.get("completeness_error", 0) > settings.get("tolerance", 0):
            cautions.append(
                "Integrated Gradients did not reach its tolerance on every item. "
                + convergence_advice(settings)
            )
    return list(dict.fromkeys(cautions))
