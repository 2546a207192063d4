"""Dated tables by asset, read as of each refit: who is a member, and a benchmark's weights."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.backtesting.alignment import row_labels
from eigenrisk.data.dates import day
from eigenrisk.data.examination import arranged
from eigenrisk.data.frames import as_frame, require_dates
from eigenrisk.data.listings import one_source, read_listing
from eigenrisk.data.names import match_names
from eigenrisk.data.panel import Panel
from eigenrisk.data.reading import read_table
from eigenrisk.data.sources import Location, naming
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError, listing
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.model.weights import line_up, require_covered

_START = re.compile(r"^(date)?(start|from|added|entry)(date)?$")
_END = re.compile(r"^(date)?(end|to|thru|removed|exit)(date)?$")
_FLAGS = {"true": 1, "yes": 1, "false": 0, "no": 0, "": 0}


@dataclass(frozen=True, eq=False)
class AsOf:
    """Numbers by asset, each row of which stands until the next."""

    values: Floats | Flags
    latest: Integers
    """For each row of the returns, the row of ``values`` in force."""
    unmatched: pd.Index
    """Names in the table that the returns lack."""

    @classmethod
    def of(cls, table: object, panel: Panel, first: int, what: str) -> Self:
        """From dates x assets, of which a row must be in force at row ``first`` of the returns. Empty cells are 0."""
        frame = as_frame(table)
        if len(words := frame.select_dtypes(exclude=["number", "datetime"]).columns):
            text = frame[words].astype(str)
            spellings = {cell: _FLAGS.get(str(cell).lower(), cell) for cell in pd.unique(text.to_numpy().ravel())}
            frame = frame.copy()
            frame[words] = text.map(spellings.get).infer_objects()
        values, dates, names, _ = arranged(frame)
        own, rows = (row_labels(each, panel, what) for each in (dates, panel.dates))
        latest = own.searchsorted(rows, side="right") - 1
        if latest[first] < 0:
            raise DataError(
                f"The {what} starts on {day(dates[0])}, after the first refit on {day(panel.dates[first])}. "
                "Give an earlier row, or start the returns later."
            )
        columns = match_names(panel.assets, names)
        if (columns < 0).all():
            raise DataError(
                f"The {what} lists none of the assets. It has {listing(names, 3)}, and the returns have "
                f"{listing(panel.assets, 3)}. Give it one row a date and one column an asset."
            )
        values = np.nan_to_num(values)
        unmatched = np.asarray(values.any(axis=0))
        unmatched[columns[columns >= 0]] = False
        return cls(np.where(columns >= 0, values[:, columns], 0), latest, names[unmatched])

    def at(self, row: int) -> Floats:
        return np.asarray(self.values[self.latest[row]], dtype=float)


def membership(table: object, panel: Panel, first: int) -> AsOf:
    """From dates x assets of flags or weights, or from one row a spell with the columns ``start`` and ``end``."""
    frame = as_frame(table)
    if ends := _spell_columns(frame):
        names, others = frame.index, frame.columns.drop(ends).tolist()
        if others and isinstance(names, pd.RangeIndex):
            names = pd.Index(frame[next((name for name in others if asset_rank(str(name)) is not None), others[0])])
        frame = _flags_of_spells(names, frame[ends[0]], frame[ends[1]], panel.dates)
    found = AsOf.of(frame, panel, first, "membership table")
    return AsOf(found.values > 0, found.latest, found.unmatched)


def benchmark_weights(given: object, panel: Panel, first: int, uncovered: str) -> AsOf | None:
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


def _spell_columns(frame: pd.DataFrame) -> list[str]:
    """The headings of the start and the end, if the table has one of each."""
    found = [[name for name in frame.columns if word.match(squeezed(str(name)))] for word in (_START, _END)]
    return [*found[0], *found[1]] if len(found[0]) == len(found[1]) == 1 else []


def _flags_of_spells(names: pd.Index, starts: pd.Series, ends: pd.Series, dates: pd.Index) -> pd.DataFrame:
    """Both ends belong to a spell, and an empty one is open."""
    if not isinstance(dates, pd.DatetimeIndex):
        raise DataError("A membership table of start and end dates needs returns with dates.")
    stamps, days = pd.concat([starts, ends], ignore_index=True), dates.tz_localize(None).normalize().as_unit("us")
    given = (stamps.notna() & (stamps != "")).to_numpy()
    rows = np.repeat([0, len(dates)], len(names))
    if given.any():
        # Read together, so that one date settles whether days or months come first in all.
        parsed = require_dates(pd.Index(stamps[given].tolist()), None)[0].normalize().as_unit("us")
        is_end = rows[given] > 0
        rows[given] = np.where(is_end, days.searchsorted(parsed, side="right"), days.searchsorted(parsed))
    begin, stop = np.split(rows, 2)
    if (backward := begin > stop).any():
        raise DataError(f"In the membership table, the spell of {listing(names[backward])} ends before it starts.")
    codes, assets = pd.factorize(names, use_na_sentinel=False)
    changes = np.zeros((len(dates) + 1, len(assets)))
    np.add.at(changes, (begin, codes), 1)
    np.add.at(changes, (stop, codes), -1)
    return pd.DataFrame(changes.cumsum(axis=0)[:-1], dates, assets)


def read_members(path: Location) -> pd.DataFrame:
    """A file in either of the forms that `membership` takes."""
    source = one_source(path)
    with naming(source):
        table = read_listing(source, _START)
    if _spell_columns(table.cells):
        return table.cells.set_index(table.key)
    with suppress(DataError):
        return read_table(path)
    return table.cells  # flags in words are no numbers to the reader of prices
