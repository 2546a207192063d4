"""Any frame or array as numbers with one sorted row a date and one column an asset."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenrisk.data.dates import DATE_HEADER, DATE_SHAPE, parse_dates
from eigenrisk.data.numbers import Numbers, parse_numbers
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, day, listing
from eigenrisk.linalg.arrays import Flags, Floats


class ConvertsToPandas(Protocol):
    """Such as a polars frame."""

    def to_pandas(self) -> pd.DataFrame | pd.Series: ...


type Frame = pd.DataFrame | pd.Series | ConvertsToPandas | NDArray[Any] | Mapping[Any, Any] | list[Any]


def as_frame(data: Frame) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, np.ndarray) and data.ndim not in (1, 2):
        raise DataError(f"Expected an array of dates x assets, but it has {data.ndim} dimensions.")
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray | Mapping | list):
        try:
            return pd.DataFrame(data, copy=False)
        except ValueError as error:
            raise DataError(f"The data do not form a table of dates x assets: {error}.") from error
    raise DataError(
        f"Expected a pandas or polars frame or a NumPy array, not {type(data).__name__}. "
        "To read a file, use read_returns."
    )


def holds_dates(labels: pd.Index) -> bool:
    """Whether an index or column is of dates. Bare numbers count only under a name such as ``date``, or as YYYYMM."""
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex):
        return True
    if isinstance(labels, pd.RangeIndex | pd.MultiIndex):
        return False
    sample = [str(label).strip().removesuffix(".0") for label in labels[:: len(labels) // 20 + 1].dropna()]
    named = DATE_HEADER.match(str(labels.name))
    dated = sum(
        len(text) >= 5 or (len(text) == 4 and text >= "1700")
        if named and text.isdigit()
        else len(text) > 4 and DATE_SHAPE.fullmatch(text) is not None
        for text in sample
    )
    return 2 * dated > len(sample)


def dated(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its dates, if it has any, as the index."""
    if isinstance(frame.index, pd.DatetimeIndex):
        return frame
    if not holds_dates(frame.index):
        names = frame.columns.tolist()
        named = (at for at, name in enumerate(names) if at == 0 or (isinstance(name, str) and DATE_HEADER.match(name)))
        for position in named:
            column = pd.Index(frame.iloc[:, position])
            if (column.dtype.kind not in "fiu" or DATE_HEADER.match(str(column.name))) and holds_dates(column):
                frame = frame.iloc[:, np.arange(len(names)) != position].set_axis(column)
                break
        else:
            return frame
    return frame.set_axis(require_dates(frame.index, None)[0].rename(frame.index.name))


def require_dates(labels: pd.Index, dayfirst: bool | None) -> tuple[pd.DatetimeIndex, list[Note]]:
    dates, first = parse_dates(labels, dayfirst)
    if dates.hasnans:
        row = int(dates.isna().argmax())
        place = f"after {day(labels[row - 1])}" if row else "at the top"
        if pd.isna(labels[row]) or labels[row] == "":
            raise DataError(f"The row {place} has values but no date. Give it a date or remove it.")
        order = f" (dates are {first} first)" if first else ""
        raise DataError(f"'{labels[row]}' {place} is not a date{order}. Correct it or remove the row.", code="bad_date")
    return dates, [Note("date_order", f"Dates are {first} first.")] if first else []


def require_numbers(cells: pd.DataFrame, decimal: str | None = None, separator: str = ",") -> Numbers:
    numbers = parse_numbers(cells, decimal, separator)
    if numbers.text.any():
        row, column = np.argwhere(numbers.text)[0].tolist()
        count = int(numbers.text.sum())
        others = f", one of {count:,} such cells" if count > 1 else ""
        raise DataError(
            t"{cells.columns[column]:asset} on {cells.index[row]:date} is '{str(cells.iat[row, column])[:40]}', "
            t"which is not a number{others}. Correct it, empty the cell, or leave the column out (exclude, --exclude).",
            code="bad_value",
        )
    return numbers


def numbers_of(frame: pd.DataFrame) -> Floats:
    """The frame's values, as its own memory where that is possible."""
    values = frame.to_numpy()
    if values.dtype.kind in "fiu":
        return values.astype(float, copy=False)
    numbers = require_numbers(frame)
    return np.where(numbers.percent, numbers.values / 100, numbers.values)


def require_distinct(assets: pd.Index) -> None:
    if not assets.is_unique:
        twice = assets[assets.duplicated()].unique()
        raise DataError(
            t"More than one column is named {twice:assets}. Remove or rename the repeats.", code="repeated_asset"
        )


def refuse_cells(
    bad: Flags, values: Floats, dates: pd.Index, assets: pd.Index, problem: str, code: str = "bad_value"
) -> None:
    """Raise for the first bad cell, if there is one."""
    if bad.any():
        row, column = np.argwhere(bad)[0].tolist()
        others = f" (the first of {int(bad.sum()):,})" if bad.sum() > 1 else ""
        raise DataError(
            t"{assets[column]:asset} on {dates[row]:date} is {values[row, column]:.6g}{others}. {problem}", code=code
        )


def in_date_order(values: Floats, dates: pd.Index, assets: pd.Index) -> tuple[Floats, pd.Index, list[Note]]:
    """Sorted rows, with those of one date merged if they agree."""
    if not isinstance(dates, pd.DatetimeIndex) or (dates.is_monotonic_increasing and dates.is_unique):
        return values, dates, []
    require_dates(dates, None)
    if dates.is_unique:
        order = dates.argsort()
        return values[order], dates[order], []
    by_date = pd.DataFrame(values, dates).groupby(level=0)
    low, high = by_date.min(), by_date.max()
    if (clash := (low < high).to_numpy()).any():
        row, column = np.argwhere(clash)[0].tolist()
        raise clashing(assets[column], low.index[row], low.iat[row, column], high.iat[row, column])
    # Rows that hold different assets complete each other, and repeat nothing.
    repeated = by_date.count().to_numpy().max(initial=0) > 1
    return low.to_numpy(), low.index, [merged(dates[dates.duplicated()])] if repeated else []


def clashing(asset: Hashable, date: Hashable, one: Hashable, other: Hashable) -> DataError:
    return DataError(
        t"{asset:asset} has two different values on {date:date}: {one} and {other}. Remove the wrong row.",
        code="clashing_values",
    )


def merged(repeats: pd.Index) -> Note:
    return Note(
        "merged_rows",
        f"Merged {counted(len(repeats), 'repeated row')} with equal values: {listing(map(day, repeats.unique()), 3)}.",
        dates=repeats,
    )


def is_square(table: object) -> bool:
    """Whether this is a covariance or correlation matrix: symmetric, with the same labels down and across."""
    if isinstance(table, np.ndarray) and table.ndim == 2 and len(table) == table.shape[1]:
        table = pd.DataFrame(table, copy=False)
    if not isinstance(table, pd.DataFrame) or table.shape[0] != table.shape[1] or table.empty:
        return False
    if (
        not table.index.is_unique
        or set(table.index) != set(table.columns)
        or not table.select_dtypes(exclude="number").empty
    ):
        return False
    values = table.loc[table.columns].to_numpy(dtype=float)
    return bool(np.allclose(values, values.T, atol=0, equal_nan=True))
