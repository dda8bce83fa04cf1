"""The names of the main questions and of the built-in conditions, and their order in tables."""

from collections.abc import Iterable
from typing import NamedTuple

QUESTIONS = ("simulatability", "accuracy")
"""The main questions whose answer is a label."""
PREFERENCE = "preference"
"""The main question that asks which of two conditions' explanations is better."""
RATINGS = "ratings"
"""The name used in place of a main question where only the extra questions are asked."""
ALL_CONDITIONS = "all"
"""The name used in place of a condition where each person has every condition."""


class BuiltInCondition(NamedTuple):
    title: str
    description: str
    """A phrase for the methods paragraph that says what people see."""
    show: tuple[str, ...] = ()


CONDITIONS = {
    "ne": BuiltInCondition("NE", "no explanation"),
    "random": BuiltInCondition("Random", "prototypes drawn at random", ("random",)),
    "pe": BuiltInCondition("PE", "the nearest prototypes", ("pe",)),
    "pe_output": BuiltInCondition(
        "PE+Output", "the nearest prototypes and the output", ("pe", "output")
    ),
    "lime": BuiltInCondition("LIME", "words shaded by LIME", ("lime",)),
    "ig": BuiltInCondition("IG", "words shaded by Integrated Gradients", ("ig",)),
    "gb": BuiltInCondition("GB", "words shaded by Guided Backprop", ("gb",)),
    "mrd": BuiltInCondition("MRD", "the words that an MRD model selects", ("mrd",)),
}
_ORDER = list(CONDITIONS)
BASELINES = {
    "shap": "words shaded by SHAP",
    "occlusion": "words shaded by occlusion",
    "random_words": "words shaded at random as a placebo",
    "nearest": "the nearest training examples",
}
"""The descriptions of the conditions that a study has only if it names them."""
LATER_CONDITIONS = {
    "self_explain": "the explanation that the model wrote after answering",
    "reasoning": "the reasoning that the model wrote before answering",
    "self_highlight": "the words that the model named as mattering",
} | BASELINES
"""The descriptions of the conditions whose names a plug-in or a study file may have had first."""
# Their titles are their names, and they have no place in the order, as with researchers' own.
CONDITIONS |= {name: BuiltInCondition(name, its, (name,)) for name, its in LATER_CONDITIONS.items()}
_ABBREVIATIONS = {
    "NE": "no explanation",
    "PE": "prototype explanations",
    "IG": "Integrated Gradients",
    "GB": "Guided Backprop",
    "MRD": "maximizing the remaining discrepancy",
}


def condition_title(name: str) -> str:
    return CONDITIONS[name].title if name in CONDITIONS else name


def condition_full_title(name: str) -> str:
    """Return a condition's title with its abbreviation spelt out, as in "NE (no explanation)"."""
    title = condition_title(name)
    spelt = _ABBREVIATIONS.get(title.removesuffix("+Output")) if name in CONDITIONS else None
    if spelt is None:
        return title
    return f"{title} ({spelt}{' and the model output' * title.endswith('+Output')})"


def abbreviations_spelt_out(names: Iterable[str]) -> str:
    """Return a sentence that spells out the abbreviations in these conditions' titles, if any."""
    titles = (CONDITIONS[name].title for name in names if name in CONDITIONS)
    used = dict.fromkeys(title.removesuffix("+Output") for title in titles)
    spelt = [f"{title}: {_ABBREVIATIONS[title]}." for title in used if title in _ABBREVIATIONS]
    return " ".join(spelt)


def condition_order(name: str) -> tuple[int, str]:
    """Return a sort key that puts the built-in conditions in their order, and others by name."""
    return _order(name, _ORDER)


def cell_order(cell: tuple[str, str]) -> tuple[tuple[int, str], tuple[int, str]]:
    """Return a sort key for a question and a condition."""
    return _order(cell[0], list(QUESTIONS)), condition_order(cell[1])


def _order(name: str, known: list[str]) -> tuple[int, str]:
    return [*known, name.casefold()].index(name.casefold()), name
