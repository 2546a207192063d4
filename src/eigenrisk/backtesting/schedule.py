"""Which rows each refit sees, and which rows its portfolio is held for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.data.panel import Panel
from eigenrisk.data.spans import Quoted
from eigenrisk.errors import DataError, SettingError, require_choice, require_count
from eigenrisk.findings import counted
from eigenrisk.linalg.arrays import Integers

CALENDARS = {"week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_A_YEAR = {"week": 52, "month": 12, "quarter": 4, "year": 1}
_FEWEST_FITTED, _FEWEST_TESTED = 3, 3
_FEWEST_QUOTED = 32
"""A window over weekly or monthly rows among daily ones reaches back for this many, so that its assets stay usable."""
# From this many periods a year, the default window has this many years.
_YEARS = ((200, 2), (50, 3), (10, 5), (3, 10), (0, 20))


class Step(NamedTuple):
    """Fit on the rows ``start:cut``, and hold over the rows ``trade:end``."""

    start: int
    cut: int
    trade: int
    end: int


@dataclass(frozen=True)
class Schedule:
    window: int
    hold: int | str
    expanding: bool
    lag: int

    def __post_init__(self) -> None:
        require_count("window", self.window, _FEWEST_FITTED)
        require_count("lag", self.lag, 0)
        require_choice("expanding", self.expanding, (True, False))
        if isinstance(self.hold, str):
            require_choice("hold, if not a number of rows,", self.hold, CALENDARS)
        else:
            require_count("hold", self.hold)

    def horizon(self, periods_per_year: float) -> int:
        """The rows from a fit to the end of its holding period, as known on its date."""
        held = round(periods_per_year / _A_YEAR[self.hold]) if isinstance(self.hold, str) else self.hold
        return self.lag + max(held, 1)

    def cuts(self, dates: pd.Index, earliest: int = 0, quoted: Quoted | None = None) -> Integers:
        """The first row that each fit does not see, from row ``earliest`` on. Each follows a ``quoted`` row."""
        quoted = quoted or Quoted.of(np.ones(len(dates), dtype=bool))
        ends, clock = _marks(quoted)
        first, stop = max(self.window, earliest), len(quoted.rows) - self.lag
        cuts = np.arange(max(stop, 0))
        cuts = cuts[(clock[cuts] >= self.window) & (ends[cuts] >= earliest) & (cuts >= self._least_quoted)]
        if isinstance(self.hold, str):
            if not isinstance(dates, pd.DatetimeIndex):
                raise SettingError(f'hold="{self.hold}" needs dates, and the returns have none. Give a number of rows.')
            periods = dates.tz_localize(None).to_period(CALENDARS[self.hold])[quoted.rows]
            cuts = cuts[periods[cuts] != periods[cuts - 1]]
        else:
            held = (clock[cuts] - clock[cuts[:1]]) // min(self.hold, len(dates))
            cuts = cuts[np.diff(held, prepend=-1) > 0]
        if not len(cuts) or stop - cuts[0] < _FEWEST_TESTED:
            lag = f", a lag of {self.lag:,}" if self.lag else ""
            wait = f", the wait for a new {self.hold}" if isinstance(self.hold, str) else ""
            raise DataError(
                f"Too few rows for a backtest: {counted(len(dates), 'row')} cannot hold a window of {first:,}{lag}"
                f"{wait} and at least {_FEWEST_TESTED} to test on. Give a longer history or a shorter window.",
                code="too_few_rows",
            )
        return ends[cuts]

    def steps(self, cuts: Integers, quoted: Quoted) -> tuple[Step, ...]:
        ends, clock = _marks(quoted)
        seen = ends.searchsorted(cuts)
        first = np.minimum(clock.searchsorted(clock[seen] - self.window, "right") - 1, seen - self._least_quoted)
        starts = np.zeros_like(cuts) if self.expanding else ends[first]
        trades = ends[seen + self.lag]
        return tuple(Step(*rows) for rows in np.column_stack([starts, cuts, trades, [*trades[1:], ends[-1]]]).tolist())

    @property
    def _least_quoted(self) -> int:
        return min(self.window, _FEWEST_QUOTED)


def _marks(quoted: Quoted) -> tuple[Integers, Integers]:
    """After each number of quoted rows: the next row, and the rows that have passed, not counting those of holes."""
    return np.r_[0, quoted.rows + 1], np.r_[0, quoted.weights.cumsum()]


def default_window(panel: Panel) -> int:
    """Two years of days, three of weeks or five of months, and at most half of the rows."""
    years = next(years for least, years in _YEARS if panel.periods_per_year >= least)
    return max(_FEWEST_FITTED, min(round(years * panel.periods_per_year), int(panel.quoted.weights.sum()) // 2))


def default_hold(panel: Panel) -> int:
    """A month, or one row where rows are longer."""
    return max(1, round(panel.periods_per_year / 12))
