"""Seeded answers under names that are hard to fit on a page."""

import random

from ml.data.responses import Response

DEMO_NAMES = ["ne", "random", "pe", "pe_output", "lime", "ig", "gb"]
LONG_NAMES = [
    "Prototypes with the model's confidence",
    "integrated_gradients_with_top_5_words",
    "ChainOfThoughtWithCounterfactualExamples",
    "explanationwrittenbyamodelafteranswering",
    "WOMM MAXIMUM WIDTH WORDMARK WMWMWMWMWM",
    "Free-text rationale (GPT, zero-shot)",
    "No explanation, but the same waiting",
]
CJK_NAMES = ["説明なし", "解释与置信度", "설명 있음"]


def label_answers(conditions, *, phases=("",), questions=("simulatability", "accuracy")):
    """Four people in each condition judge and rate six items. Later conditions do better."""
    draw = random.Random(0)
    return [
        Response(
            *(f"{question[0]}{place}-{person}", item, question, condition),
            answer="a" if draw.random() < 0.2 + 0.75 * place / len(conditions) else "b",
            model_output="a",
            gold="ab"[item % 3 == 0],
            seconds=draw.uniform(5, 20),
            ratings={"helpful": draw.randint(1, 7)},
            phase=phase,
        )
        for question in questions
        for place, condition in enumerate(conditions)
        for person in range(4)
        for item in range(6)
        for phase in phases
    ]


def choices_between(conditions):
    """Four people choose between each pair of conditions, on three items."""
    draw = random.Random(0)
    return [
        Response(
            f"p{person}", item, "preference", "all", draw.choice([a, b]), None, left=a, right=b
        )
        for place, a in enumerate(conditions)
        for b in conditions[place + 1 :]
        for person in range(4)
        for item in range(3)
    ]
