"""Reading arrays of attributions with their tokens, as Captum gives them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ..frames import as_array, plain
from .attribution import Attribution, by_class

# In a layout, "t" is the axis of the tokens, "c" of the classes and "e" of the embedding.
_FOR_ONE_CLASS = ("t", "te")
_FOR_EVERY_CLASS = ("tc", "ct", "cte", "tec")


def is_token_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(t, str) for t in value)


def split_pair(pair: Sequence[Any]) -> tuple[list[str], Any] | None:
    """Return the tokens and the scores of a pair that has them in either order."""
    for tokens, scores in (pair, pair[::-1]):
        if isinstance(tokens, list | tuple | np.ndarray) and is_token_list(list(tokens)):
            return plain(tokens), scores
    return None


def from_record(record: Any) -> Attribution:
    """Read a `VisualizationDataRecord`, whose `attr_class` is the class that was explained."""
    if not is_token_list(tokens := plain(record.raw_input_ids)):
        raise InputError("raw_input_ids should hold the tokens, as strings.")
    scores = _for_one_class(tokens, record.word_attributions)
    return Attribution(tokens, scores, explained_class=plain(record.attr_class))


def from_tokens(tokens: list[str], scores: Any, class_count: int, has_target: bool) -> Attribution:
    """Read an array, or a mapping from each label to one. An embedding axis is summed."""
    if isinstance(scores, Mapping):
        columns = np.hstack([_for_one_class(tokens, each) for each in scores.values()])
        return by_class(tokens, columns, list(scores), has_label_keys=True)
    array = _without_batch_axis(as_array(scores), len(tokens))
    fitting = [each for each in _FOR_EVERY_CLASS if _fits(each, array, len(tokens), class_count)]
    if not fitting:
        return Attribution(tokens, _for_one_class(tokens, array))
    if has_target:
        raise InputError(
            f"the scores have the shape {array.shape}, which may have an axis for the "
            f"{class_count} classes. If it does, leave target out. If not, sum that axis."
        )
    if len(fitting) > 1:
        raise InputError(
            f"the scores have the shape {array.shape}, and either of two axes could be that of "
            "the classes. Give a dict from each label to its scores."
        )
    return by_class(tokens, np.einsum(f"{fitting[0]}->tc", array), None)


def _for_one_class(tokens: list[str], scores: Any) -> np.ndarray:
    array = _without_batch_axis(as_array(scores), len(tokens))
    if not any(_fits(layout, array, len(tokens)) for layout in _FOR_ONE_CLASS):
        raise InputError(
            f"there are {len(tokens)} tokens, but the scores have the shape {array.shape}. List a "
            "token for every position, including special tokens and padding. If an axis is for "
            "the classes, list all of the model's in classes=."
        )
    return array.reshape(len(tokens), -1).sum(axis=1, keepdims=True)


def _without_batch_axis(array: np.ndarray, token_count: int) -> np.ndarray:
    squeezed = array.squeeze()
    return squeezed[np.newaxis] if token_count == 1 else squeezed


def _fits(layout: str, array: np.ndarray, token_count: int, class_count: int = 0) -> bool:
    sizes = {"t": token_count, "c": class_count}
    return len(layout) == array.ndim and all(
        sizes.get(axis, size) == size for axis, size in zip(layout, array.shape, strict=True)
    )
