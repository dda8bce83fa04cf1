"""Reading pandas and polars frames and Hugging Face data sets as columns of plain values."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..data.table import plain_text
from ..errors import InputError, suggestion


def library_of(value: object) -> set[str]:
    """Return the packages that define a value's class and its bases, without importing any."""
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def plain(value: Any, nan: float | None = None) -> Any:
    """Return a value as JSON can hold it. Arrays become lists, and NaN becomes `nan`."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return nan if math.isnan(value) else float(value)
    if isinstance(value, list | tuple | range):
        return [plain(each, nan) for each in value]
    if isinstance(value, Mapping):
        return {plain_text(plain(key)): plain(each, nan) for key, each in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist(), nan)
    if value is pd.NA or value is pd.NaT:
        return None
    return int(value) if isinstance(value, int) else plain_text(value)


def as_array(values: Any) -> np.ndarray:
    """Return a tensor, a sparse matrix or a nested list of numbers as an array of floats."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    elif hasattr(values, "toarray"):
        values = values.toarray()
    elif isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [as_array(each) for each in values]
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"the scores should be an array of numbers: {values!r:.60}.") from None


def json_lines(records: Iterable[Any]) -> bytes:
    text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    # A lone surrogate is written as its escape, which the reader refuses with its line.
    return text.encode(errors="backslashreplace")


class FrameCopy:
    """A copy of a table, so that later changes to the original do not reach it."""

    def __init__(self, source: Any, name: str) -> None:
        self.name = name
        self.class_names: dict[str, list[str]] = {}
        """The names of the classes in each `ClassLabel` column of a Hugging Face data set."""
        self._frame = self._copied(source)
        self.index = self._frame.index if isinstance(source, pd.DataFrame) else None
        for level in self._frame.index.names:
            if level is not None and level not in self._frame.columns:
                self._frame[level] = self._frame.index.get_level_values(level)
        self.columns = [str(column) for column in self._frame.columns]
        if self._frame.empty:
            raise InputError(f"{name}: has no rows.")

    def __len__(self) -> int:
        return len(self._frame)

    def cells(self, column: str) -> list[Any]:
        return [plain(value) for value in self._series(column).tolist()]

    def categories(self, column: str) -> list[str]:
        """Return the categories of a categorical column in order, or else nothing."""
        dtype = self._series(column).dtype
        known = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else []
        return [plain_text(plain(each)) for each in known]

    def top_level(self, column: str) -> str:
        """Return the column that holds `column`, which may be a path such as `data.text`."""
        holders = (name for name in self.columns if column.startswith(f"{name}."))
        return column if column in self.columns else next(holders, column)

    def _series(self, column: str) -> pd.Series:
        if (count := self.columns.count(column)) > 1:
            raise InputError(f"{self.name}: {count} columns are called {column!r}. Rename them.")
        if not count:
            hint = suggestion(column, self.columns)
            raise InputError(f"{self.name}: there is no column {column!r}. {hint}")
        return self._frame.iloc[:, self.columns.index(column)]

    def _copied(self, source: Any) -> pd.DataFrame:
        libraries = library_of(source)
        if isinstance(source, pd.DataFrame):
            return source.copy()
        if "datasets" in libraries and isinstance(source, Mapping):
            example = f"dataset[{next(iter(source), 'test')!r}]"
            raise InputError(f"{self.name}: has several splits. Give one, such as {example}.")
        if "datasets" in libraries and hasattr(source, "num_rows"):
            features = source.features.items()
            self.class_names = {k: each.names for k, each in features if hasattr(each, "names")}
            return source.with_format("arrow")[:].to_pandas(integer_object_nulls=True)
        if "polars" in libraries and hasattr(source, "lazy"):
            return source.lazy().collect().to_pandas(integer_object_nulls=True)
        if isinstance(source, list) and all(isinstance(each, Mapping) for each in source):
            return pd.DataFrame(source, dtype=object)
        raise InputError(
            f"{self.name}: should be a pandas or polars DataFrame, a Hugging Face Dataset or a "
            f"list of dicts, not {type(source).__name__}."
        )


def records_of(columns: Mapping[str, list[Any]]) -> bytes:
    """Return columns of equal length as JSON Lines."""
    rows = zip(*columns.values(), strict=True)
    return json_lines(dict(zip(columns, row, strict=True)) for row in rows)


def unify_booleans(columns: dict[str, list[Any]], names: Iterable[str]) -> None:
    """Rewrite 0 and 1 as False and True in these columns of labels, if one has Booleans."""
    found = [name for name in names if name in columns]
    if any(isinstance(cell, bool) for name in found for cell in columns[name]):
        for name in found:
            columns[name] = [bool(cell) if cell in (0, 1) else cell for cell in columns[name]]
