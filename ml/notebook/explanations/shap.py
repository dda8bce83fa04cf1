"""Reading `shap.Explanation`: of a text's tokens, of a bag of words, or of an item's fields."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...data.labels import as_number
from ...data.words import split_words
from ...errors import InputError, quoted
from ...study.items import StudyItem
from ..frames import as_array, library_of, plain
from ..items import FrameItems
from .attribution import Attribution, ScoredSpan, by_class, word_scores
from .vocabulary import term_spans


class ShapRow(NamedTuple):
    values: Any
    data: Any
    base_values: Any
    feature_names: Any
    output_names: Any


def shap_rows(explanation: Any) -> list[ShapRow]:
    """Split the explanation of a batch. Its own indexing is slow, and fails on sparse data."""
    values, names = explanation.values, explanation.feature_names
    data = explanation.data if explanation.display_data is None else explanation.display_data
    data = data.to_numpy() if hasattr(data, "to_numpy") else data
    count = values.shape[0] if hasattr(values, "shape") else len(values)
    if _is_one_row(explanation):
        return [ShapRow(values, data, explanation.base_values, names, explanation.output_names)]
    base, outputs = explanation.base_values, explanation.output_names
    has_own_base = base is not None and np.ndim(base) > 0 and np.ndim(base) == np.ndim(values[0])
    has_own_names = names is not None and not isinstance(names[0], str)
    return [
        ShapRow(
            values[row],
            None if data is None else data[row],
            base[row] if has_own_base else base,
            names[row] if has_own_names else names,
            outputs,
        )
        for row in range(count)
    ]


def _is_one_row(explanation: Any) -> bool:
    data = explanation.data
    if data is None:
        return np.ndim(explanation.values[0]) == 0
    if hasattr(data, "ndim") and data.ndim > 1:
        return False
    return np.ndim(next(iter(data))) == 0


class ShapReader:
    def __init__(self, items: FrameItems) -> None:
        self._fields = [str(column) for column in items.source.text_columns]
        self._has_fields, self._columns = bool(items.source.fields), set(items.frame.columns)
        self.notes: list[str] = []

    def reads(self, given: Any) -> bool:
        return isinstance(given, ShapRow) or "shap" in library_of(given)

    def attribution(self, given: Any, item: StudyItem) -> Attribution:
        rows = [given] if isinstance(given, ShapRow) else shap_rows(given)
        if len(rows) != 1:
            raise InputError(f"it explains {len(rows)} inputs, and should explain one.")
        (row,) = rows
        values = as_array(row.values)
        values = values.ravel() if hasattr(row.values, "toarray") else values
        if values.ndim > 2 or not len(values):
            raise InputError(f"SHAP values of the shape {values.shape} cannot be shown.")
        values = values.reshape(len(values), -1)
        tokens, scores = self._token_scores(row, values, item)
        predictions = None
        if row.base_values is not None and np.size(row.base_values) == values.shape[1]:
            predictions = as_array(row.base_values).ravel() + values.sum(axis=0)
        names = plain(row.output_names)
        if values.shape[1] > 1:
            # Base values that are all 0 were filled in by hand, so the sums are no predictions.
            predictions = predictions if np.any(row.base_values) else None
            is_named = isinstance(names, list) and len(names) == values.shape[1]
            return by_class(tokens, scores, names if is_named else None, predictions=predictions)
        name = names[0] if isinstance(names, list) and len(names) == 1 else names
        explained = name if isinstance(name, str) else None
        return Attribution(tokens, scores, predictions=predictions, explained_class=explained)

    def _token_scores(
        self, row: ShapRow, values: np.ndarray, item: StudyItem
    ) -> tuple[list[str], np.ndarray]:
        names = [] if row.feature_names is None else row.feature_names
        are_columns = len(names) and all(name in self._columns for name in names)
        if row.data is not None and are_columns and self._has_fields:
            spans = self._field_spans(list(names), plain(row.data), values, item)
        elif row.data is None or _are_strings(row.data):
            tokens = plain(names if row.data is None else row.data)
            if len(tokens) != len(values):
                raise InputError(f"it has {len(values)} values, but {len(tokens)} tokens in data.")
            return tokens, values
        else:
            spans = self._term_spans(names, as_array(row.data).ravel(), values, item)
        words = split_words(item.texts)
        return [word.text for word in words], word_scores(words, spans, values.shape[1])

    def _term_spans(
        self, names: Sequence[str], counts: np.ndarray, values: np.ndarray, item: StudyItem
    ) -> list[ScoredSpan]:
        if len(names) != len(values) or names[0] == "Feature 0":
            raise InputError(
                "its features have no names. Give the explainer "
                "feature_names=vectorizer.get_feature_names_out()."
            )
        if values[counts == 0].any():
            self._note("SHAP also gave values to words that an item lacks, which cannot be shown.")
        present = {str(names[int(index)]): values[index] for index in np.flatnonzero(counts)}
        return term_spans(present, item.texts)

    def _field_spans(
        self, names: list[str], data: list[Any], values: np.ndarray, item: StudyItem
    ) -> list[ScoredSpan]:
        if hidden := [name for name in names if name not in self._fields]:
            self._note(f"the SHAP values of {quoted(hidden)} are not shown: they are not fields.")
        spans = []
        for segment, (field, cell) in enumerate(zip(self._fields, item.texts, strict=True)):
            if field in names:
                _check_same_value(field, cell, data[names.index(field)])
                spans.append((segment, 0, len(cell), values[names.index(field)]))
        return spans

    def _note(self, note: str) -> None:
        self.notes += [note] * (note not in self.notes)


def _are_strings(data: Any) -> bool:
    return not hasattr(data, "toarray") and all(isinstance(each, str) for each in data)


def _check_same_value(field: str, cell: str, explained: Any) -> None:
    """Compare an item's cell with the explained one, unless that is a category's code."""
    if isinstance(explained, str):
        is_same = explained.strip() == cell
    else:
        number = as_number(cell)
        is_same = number is None or math.isclose(number, explained or 0, rel_tol=1e-5)
    if not is_same:
        raise InputError(
            f"it explains {field} = {explained!r}, but the item has {quoted([cell])}. Check the "
            "order of the rows. If the features are scaled, set its display_data to the originals."
        )
