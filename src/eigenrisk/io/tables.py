"""A file's values as dates x assets, and several such tables as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.data.frames import clashing
from eigenrisk.data.kinds import Table
from eigenrisk.errors import DataError
from eigenrisk.io.sources import require_size


class NoTableError(DataError):
    """A file holds no dated numbers at all."""

    def __init__(self) -> None:
        super().__init__("Found no table of dates and numbers. It needs a column of dates, such as 2024-01-31.")


@dataclass(frozen=True)
class Choices:
    """What the user said about a file."""

    field: str | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    exclude: tuple[str, ...] = ()
    separator: str = ","


def joined(tables: Sequence[Table]) -> Table:
    """Tables of different assets, or of different dates of the same assets, as one."""
    if len(tables) == 1:
        return tables[0]
    if len({table.percent for table in tables}) > 1:
        raise DataError("Some tables have percent signs and others have none. Read them separately.")
    frames = [table.frame for table in tables]
    dates = pd.DatetimeIndex(
        np.unique(np.concatenate([frame.index.to_numpy("datetime64[us]") for frame in frames])), name="date"
    )
    assets = pd.Index([asset for frame in frames for asset in frame.columns]).unique()
    require_size("The table", cells=len(dates) * len(assets))
    values = np.full((len(dates), len(assets)), np.nan, order="F")
    for frame in frames:
        place = np.ix_(dates.get_indexer(frame.index), assets.get_indexer(frame.columns))
        old, new = values[place], frame.to_numpy()
        for row, column in np.argwhere(np.abs(old - new) > 0)[:1].tolist():
            raise clashing(frame.columns[column], frame.index[row], old[row, column], new[row, column])
        values[place] = np.fmax(old, new)
    return Table(
        pd.DataFrame(values, dates, assets, copy=False),
        tables[0].percent,
        tables[0].field,
        tables[0].caption,
        tuple(dict.fromkeys(line for table in tables for line in table.how)),
        tuple(dict.fromkeys(line for table in tables for line in table.notes)),
        tuple(dict.fromkeys(name for table in tables for name in table.excluded)),
    )
