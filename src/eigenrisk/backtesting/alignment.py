"""Other dated inputs on the calendar of the returns: a market, a risk-free rate, and tables by asset."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.backtesting.schedule import CALENDARS
from eigenrisk.data.calendars import FREQUENCIES, frequency_of
from eigenrisk.data.dates import day
from eigenrisk.data.examination import arranged, examine
from eigenrisk.data.frames import as_frame, require_dates
from eigenrisk.data.names import match_names, near_matches
from eigenrisk.data.panel import Panel
from eigenrisk.errors import DataError, SettingError, listing
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_PERIODS = dict(zip((52, 12, 4, 1), CALENDARS.values(), strict=True))
_MOST_RATE = 0.3
"""A yearly risk-free rate above this is a percentage, or a yearly rate given for each row."""


def column_named(name: str, assets: pd.Index, what: str) -> int:
    if (at := int(match_names([name], assets)[0])) < 0:
        hint = f" Did you mean {' or '.join(near)}?" if (near := near_matches(name, assets)) else ""
        raise SettingError(f'The returns have no column "{name}" to take as the {what}.{hint}')
    return at


def market_returns(market: object, panel: Panel, first: int) -> Floats:
    """The market's return in each row from ``first`` on."""
    given = examine(market, panel.periods_per_year)
    return _on_calendar(given.values, given.dates, panel, first, "market")[first:]


def risk_free_returns(rate: object, panel: Panel, first: int) -> Floats:
    """The return on cash in every row, from a yearly rate or a series. It must be known from row ``first`` on."""
    if isinstance(rate, Real):
        yearly = float(rate)
        if not abs(yearly) <= _MOST_RATE:
            raise SettingError(f"risk_free must be a yearly decimal rate, such as 0.03 for 3%, not {rate!r}.")
        return np.full(len(panel.dates), (1 + yearly) ** (1 / panel.periods_per_year) - 1)
    values, dates, _, _ = arranged(as_frame(rate))
    returns = _on_calendar(values, dates, panel, first, "risk-free series")
    if not (yearly := float(np.abs(returns[first:]).mean()) * panel.periods_per_year) <= _MOST_RATE:
        raise DataError(
            f"The risk-free series comes to {yearly:.0%} a year. It must hold each row's own return as a decimal, not "
            f"a yearly rate or a percentage: for yearly rates in percent, divide by {100 * panel.periods_per_year:g}."
        )
    return returns


def _on_calendar(values: Floats, dates: pd.Index, panel: Panel, first: int, what: str) -> Floats:
    """One column's returns, compounded into the rows of ``panel``. A day on which it has none counts as zero."""
    if values.shape[1] != 1:
        raise DataError(f"The {what} must be one series, and has {values.shape[1]:,} columns. Choose one.")
    quoted = ~np.isnan(values[:, 0])
    own, rows = _comparable(dates[quoted], panel, what), _comparable(panel.dates, panel, what)
    if (periods := frequency_of(dates)) and 2 * periods < panel.periods_per_year:
        raise DataError(f"The {what} is {FREQUENCIES[periods]}, and the returns are more frequent. Give it as often.")
    places = rows.searchsorted(own)
    inside = (places < len(rows)) & (own >= rows[0])
    places, moves = places[inside], values[quoted, 0][inside]
    # A few days without a value are a holiday; more is a hole, whose zeros would pass for calm.
    longest = int(panel.periods_per_year // 36)
    known = np.r_[first - 1, places[places >= first], len(rows)]
    if (holes := np.diff(known) > longest + 1).any() or len(known) == 2:
        begin, end = known[holes.argmax() :][:2].tolist()
        raise DataError(
            f"The {what} has no values from {day(panel.dates[begin + 1])} to {day(panel.dates[end - 1])}, which the "
            "backtest needs. Give a longer series, or a narrower range of dates."
        )
    if panel.additive:
        return np.bincount(places, moves, len(rows)).astype(float)
    growth = np.ones(len(rows))
    np.multiply.at(growth, places, 1 + moves)
    return growth - 1


def _comparable(dates: pd.Index, panel: Panel, what: str) -> pd.Index:
    """Labels that agree within a period, however it is stamped: by its first day, its last, or its last trading day."""
    if isinstance(dates, pd.DatetimeIndex) != isinstance(panel.dates, pd.DatetimeIndex):
        raise DataError(f"Of the {what} and the returns, only one has dates. Label their rows alike.")
    if not isinstance(dates, pd.DatetimeIndex):
        return dates
    periods = frequency_of(panel.dates)
    return dates.tz_localize(None).to_period(_PERIODS.get(periods, "D")) if periods else dates.tz_localize(None)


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
        if frame.dtypes.map(pd.api.types.is_bool_dtype).any() or (frame.dtypes == np.dtype(object)).any():
            frame = frame.replace({True: 1, False: 0}).infer_objects()
        values, dates, names, _ = arranged(frame)
        if isinstance(dates, pd.DatetimeIndex) != isinstance(panel.dates, pd.DatetimeIndex):
            raise DataError(f"Of the {what} and the returns, only one has dates. Label their rows alike.")
        latest = _local(dates).searchsorted(_local(panel.dates), side="right") - 1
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


def _local(dates: pd.Index) -> pd.Index:
    return dates.tz_localize(None).as_unit("us") if isinstance(dates, pd.DatetimeIndex) else dates


def membership(table: object, panel: Panel, first: int) -> AsOf:
    """From dates x assets of flags or weights, or from one row a spell with the columns ``start`` and ``end``."""
    frame = as_frame(table)
    headings = {str(name).strip().lower(): name for name in frame.columns}
    if {"start", "end"} <= headings.keys():
        others = [name for heading, name in headings.items() if heading not in ("start", "end")]
        names = pd.Index(frame[others[0]]) if others and isinstance(frame.index, pd.RangeIndex) else frame.index
        frame = _flags_of_spells(names, frame[headings["start"]], frame[headings["end"]], panel.dates)
    found = AsOf.of(frame, panel, first, "membership table")
    return AsOf(found.values > 0, found.latest, found.unmatched)


def _flags_of_spells(names: pd.Index, starts: pd.Series, ends: pd.Series, dates: pd.Index) -> pd.DataFrame:
    """Both ends belong to a spell, and an empty one is open."""
    if not isinstance(dates, pd.DatetimeIndex):
        raise DataError("A membership table of start and end dates needs returns with dates.")
    stamps, days = pd.concat([starts, ends], ignore_index=True), _local(dates.normalize())
    given = (stamps.notna() & (stamps != "")).to_numpy()
    rows = np.repeat([0, len(dates)], len(names))
    if given.any():
        # Read together, so that one date settles whether days or months come first in all.
        parsed = _local(require_dates(pd.Index(stamps[given].tolist()), None)[0].normalize())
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
