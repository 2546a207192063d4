"""Names, dates and settings in forms that Parquet and JSON can hold, and back again."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.linalg.arrays import Floats, Integers

type Axis = tuple[str, pa.Array]
"""A column's heading, and the labels that it draws from."""
Description = dict[str, Any]
"""Part of a manifest."""


def stored(labels: pd.Index) -> tuple[pa.Array, Description]:
    """A column of the labels' own type or, where they have no single one, of Python literals."""
    plain = labels.astype(labels.categories.dtype) if isinstance(labels, pd.CategoricalIndex) else labels
    described: Description = {"name": to_json(labels.name), "dtype": str(plain.dtype), "literal": False}
    described["range"] = isinstance(labels, pd.RangeIndex)
    if (
        isinstance(labels, pd.DatetimeIndex)
        and labels.freq
        and labels.freq == pd.tseries.frequencies.to_offset(labels.freqstr)
    ):
        described["frequency"] = labels.freqstr
    with suppress(pa.ArrowException, OverflowError):
        days = isinstance(plain, pd.DatetimeIndex) and plain.tz is None and plain.is_normalized
        column = pa.array(plain.to_timestamp() if isinstance(plain, pd.PeriodIndex) else plain)
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        column = column.cast(pa.date32()) if days else column
        if not (column.type.num_fields or isinstance(column.type, pa.ExtensionType)) and _same(
            restored(column, described), plain
        ):
            return column, described
    described["literal"] = True
    column = pa.array([repr(label.item() if isinstance(label, np.generic) else label) for label in plain.tolist()])
    with suppress(ValueError, SyntaxError, TypeError):
        if restored(column, described).equals(plain):
            return column, described
    raise DataError(f"Labels such as {listing(map(repr, labels), 3)} cannot be saved. Use text, numbers or dates.")


def _same(first: pd.Index, second: pd.Index) -> bool:
    """Equal, and with no whole number turned into a decimal."""
    return first.equals(second) and (second.dtype != object or first.astype(str).equals(second.astype(str)))


def restored(column: pa.Array | pa.ChunkedArray, described: Description) -> pd.Index:
    values = [ast.literal_eval(text) for text in column.to_pylist()] if described["literal"] else column.to_pandas()
    labels: pd.Index = pd.Index(values, dtype=described["dtype"], tupleize_cols=False)
    if described["range"]:
        step = labels[1] - labels[0] if len(labels) > 1 else 1
        labels = pd.RangeIndex(labels[0], labels[-1] + step, step)
    if "frequency" in described:
        labels = pd.DatetimeIndex(labels, freq=described["frequency"])
    return labels.set_names([from_json(described["name"])])


def to_json(value: object) -> object:
    """Strict JSON. A setting that is not plain data, such as a function, is kept only as a description."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return (
            float(value["float"]) if list(value) == ["float"] else {key: from_json(item) for key, item in value.items()}
        )
    return tuple(map(from_json, value)) if isinstance(value, list) else value


def long_table(first: Axis, rows: Integers, second: Axis, columns: Integers, heading: str, values: Floats) -> pa.Table:
    """Entries of a matrix, one a row, each with the labels of its row and column."""
    labels = {
        name: pa.DictionaryArray.from_arrays(places.astype(np.int32), keys)
        for (name, keys), places in ((first, rows), (second, columns))
    }
    return pa.table({**labels, heading: values})
