"""Dated tables by asset, read as of each refit: who is a member, and a benchmark's weights."""

from dataclasses import dataclass
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.backtesting.alignment import row_labels
from eigenrisk.data.examination import arranged
from eigenrisk.data.frames import Frame, as_frame
from eigenrisk.data.names import match_names
from eigenrisk.data.panel import Panel
from eigenrisk.data.vocabulary import asset_rank
from eigenrisk.data.weights import ByAsset, line_up, require_covered
from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.io.members import FLAGS, spell_columns, spell_dates
from eigenrisk.linalg.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class AsOf:
    """Numbers by asset, each row of which stands until the next."""

    values: Floats | Flags
    latest: Integers
    """For each row of the returns, the row of ``values`` in force."""
    unmatched: pd.Index
    """Names in the table that the returns lack."""

    @classmethod
    def of(cls, table: Frame, panel: Panel, first: int, what: str) -> Self:
        """From dates x assets, of which a row must be in force at row ``first`` of the returns. Empty cells are 0."""
        frame = as_frame(table)
        if len(words := frame.select_dtypes(exclude=["number", "datetime"]).columns):
            text = frame[words].astype(str)
            spellings = {cell: FLAGS.get(str(cell).lower(), cell) for cell in pd.unique(text.to_numpy().ravel())}
            frame = frame.copy()
            frame[words] = text.map(spellings.get).infer_objects()
        values, dates, names, _ = arranged(frame)
        own, rows = (row_labels(each, panel, what) for each in (dates, panel.dates))
        latest = own.searchsorted(rows, side="right") - 1
        if latest[first] < 0:
            raise DataError(
                t"The {what} starts on {dates[0]:date}, after the first refit on {panel.dates[first]:date}. "
                t"Give an earlier row, or start the returns later.",
                code="starts_late",
            )
        columns = match_names(panel.assets, names)
        if (columns < 0).all():
            raise DataError(
                f"The {what} lists none of the assets. It has {listing(names, 3)}, and the returns have "
                f"{listing(panel.assets, 3)}. Give it one row a date and one column an asset.",
                code="no_common_assets",
            )
        values = np.nan_to_num(values)
        unmatched = np.asarray(values.any(axis=0))
        unmatched[columns[columns >= 0]] = False
        return cls(np.where(columns >= 0, values[:, columns], 0), latest, names[unmatched])

    def at(self, row: int) -> Floats:
        return np.asarray(self.values[self.latest[row]], dtype=float)


def membership(table: Frame, panel: Panel, first: int) -> AsOf:
    """From dates x assets of flags or weights, or from one row a spell with the columns ``start`` and ``end``."""
    if isinstance(table, str | PathLike):
        raise DataError("members must be a frame, not a path. Read the file first, as with pandas.read_csv.")
    frame = as_frame(table)
    if ends := spell_columns(frame):
        names, others = frame.index, frame.columns.drop(ends).tolist()
        if others and isinstance(names, pd.RangeIndex):
            names = pd.Index(frame[next((name for name in others if asset_rank(str(name)) is not None), others[0])])
        frame = _flags_of_spells(names, frame[ends], panel.dates)
    found = AsOf.of(frame, panel, first, "membership table")
    return AsOf(found.values > 0, found.latest, found.unmatched)


def benchmark_weights(given: ByAsset | None, panel: Panel, first: int, uncovered: str) -> AsOf | None:
    """From dates x assets, or from weights by asset that apply to all dates."""
    if given is None:
        return None
    if isinstance(given, pd.DataFrame) and given.shape[1] > 1:
        return AsOf.of(given, panel, first, "benchmark")
    book = line_up(given, panel.assets, fractions=not panel.additive, what="benchmark")
    if uncovered == "error":
        remedy = 'Add their returns, or spread their weight over the others with uncovered="drop" (--uncovered drop).'
        require_covered(book, panel.assets, "benchmark", remedy)
    return AsOf(book.weights[None], np.zeros(len(panel.dates), dtype=np.intp), book.uncovered.index)


def _flags_of_spells(names: pd.Index, spells: pd.DataFrame, dates: pd.Index) -> pd.DataFrame:
    """Both ends belong to a spell, and an empty one is open."""
    if not isinstance(dates, pd.DatetimeIndex):
        raise DataError("A membership table of start and end dates needs returns with dates.")
    days, (starts, ends) = dates.tz_localize(None).normalize().as_unit("us"), spell_dates(spells).to_numpy().T
    begin = np.where(np.isnat(starts), 0, np.searchsorted(days, starts))
    stop = np.where(np.isnat(ends), len(days), np.searchsorted(days, ends, side="right"))
    if (backward := begin > stop).any():
        raise DataError(
            t"In the membership table, the spell of {names[backward]:assets} ends before it starts.", code="bad_members"
        )
    codes, assets = pd.factorize(names, use_na_sentinel=False)
    changes = np.zeros((len(dates) + 1, len(assets)))
    np.add.at(changes, (begin, codes), 1)
    np.add.at(changes, (stop, codes), -1)
    return pd.DataFrame(changes.cumsum(axis=0)[:-1], dates, assets)
