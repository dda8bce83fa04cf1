"""The Python API, which docs/python.md describes. Every other name in the package is private."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .data.examples import Example, class_of
from .data.words import Texts, split_words
from .errors import InputError
from .explain.base import Method
from .explain.registry import built_in_methods, parse_method
from .models.base import Classifier
from .models.llm.classifier import PromptedClassifier
from .models.saving import load_model

__all__ = ["InputError", "explain", "explain_all", "load_model", "words_of"]

Input = str | Sequence[str]
"""A text, or the two texts of a pair."""


def explain(
    model: Classifier,
    text: Input,
    method: str,
    *,
    target: int | None = None,
    faithfulness: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Explain one text or pair, as a line of `secondguess explain` does.

    `target` is a class's index, by default the predicted one's. `settings` are the method's.
    """
    explainer, texts = _method(method, settings, model), _texts(text, "The text", model)
    if target is not None and target not in range(len(_checked(model).labels)):
        raise InputError(f"target: should be a class from 0 to {len(model.labels) - 1}.")
    return explainer.explain(_checked(model), texts, target, faithfulness=faithfulness)


def explain_all(
    model: Classifier,
    texts: Iterable[Input],
    method: str,
    *,
    faithfulness: bool = False,
    **settings: Any,
) -> Iterator[dict[str, Any]]:
    """Explain many texts or pairs in order, taking a few at a time so that they share batches."""
    if isinstance(texts, str):
        raise InputError("explain_all takes a list of texts. For a single one, call explain.")
    inputs = (_texts(text, f"The text at index {index}", model) for index, text in enumerate(texts))
    explainer = _method(method, settings, model)
    return explainer.explain_all(_checked(model), inputs, faithfulness=faithfulness)


def words_of(text: Input) -> list[str]:
    """Return the words that scores and spans refer to. A pair's words are in one list."""
    return [word.text for word in split_words(_texts(text, "The text"))]


def _method(name: str, settings: dict[str, Any], model: Classifier) -> Method:
    """Return the method. Only one that reads training rows takes `train` for those."""
    ours = built_in_methods().get(name)
    if not (ours and ours.reads_training_rows and "train" in settings):
        return parse_method(name, settings)
    labels, train, rows = _checked(model).labels, settings.pop("train"), []
    for index, pair in enumerate(train if isinstance(train, Iterable) else [train]):
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(f"train: should be a list of (text, label) pairs, not {pair!r:.60}.")
        place = f"train, at index {index}"
        label = class_of(place, str(pair[1]), labels, "label")
        rows.append(Example(index + 1, _texts(pair[0], f"{place}: the text", model), label))
    return parse_method(name, settings).with_training_rows(rows)


def _checked(model: object) -> Classifier:
    if not isinstance(model, Classifier):
        raise InputError("The model should be what load_model returns, given a folder or a name.")
    return model


def _texts(text: Any, name: str, model: object = None) -> Texts:
    texts = (text,) if isinstance(text, str) or not isinstance(text, Iterable) else tuple(text)
    # A language model may take more fields and options, and counts them itself.
    has_length = len(texts) in (1, 2) or isinstance(model, PromptedClassifier)
    if not has_length or not all(isinstance(each, str) for each in texts):
        raise InputError(f"{name} should be a string or a pair of strings, not {text!r:.60}.")
    return tuple(map(str, texts))
