"""What the methods paragraph says of explanations that a condition's name does not settle."""

from collections.abc import Iterator

from ..conditions import condition_title
from .record import Setup
from .wording import join_words

_KINDS_WITH_REPRESENTATIONS = ("protolm", "mrd", "huggingface")
_LIME_MASKS = {"token": "replacing it with one placeholder token", "delete": "deleting it"}


def method_sentences(setup: Setup) -> Iterator[str]:
    yield from _clarifications(setup)
    # Only a plug-in's settings have `source`, and it may have the name of one of our methods.
    ours = {name: its for name, its in setup.file.explain.items() if "source" not in its}
    if ours.get("gb", {}).get("signed") is False:
        yield "Guided Backprop scored a word by the largest norm of its tokens' guided gradients."
    if how := _LIME_MASKS.get(ours.get("lime", {}).get("mask", "")):
        yield f"LIME hid a word by {how}."
    if "shap" in ours:
        yield "SHAP was Kernel SHAP of the predicted class's probability, with words deleted."
    if "occlusion" in ours:
        yield "Occlusion was the fall in the predicted class's probability on deleting each word."
    if "random_words" in ours:
        yield "The random shading was introduced to people as if it were the model's."
    if nearest := ours.get("nearest"):
        is_own = (
            nearest.get("similarity") != "text"
            and setup.file.model.get("kind") in _KINDS_WITH_REPRESENTATIONS
        )
        vectors = "the model's representations" if is_own else "character n-grams (TF-IDF)"
        labelled = "with" if setup.file.design.show_labels else "without"
        yield (
            f"The nearest training examples were found by the cosine similarity of {vectors}, and "
            f"shown {labelled} their classes."
        )


def _clarifications(setup: Setup) -> Iterator[str]:
    conditions: dict[str, dict[str, None]] = {}
    for item in setup.items:
        for name in setup.conditions:
            for block in item.cards[name].blocks:
                if block.clarification:
                    conditions.setdefault(block.clarification, {})[condition_title(name)] = None
    for clarification, titles in conditions.items():
        yield f"In {join_words(list(titles))}, {clarification}."
