"""Other dated inputs on the calendar of the returns: a market and a risk-free rate."""

import numpy as np
import pandas as pd

from eigenrisk.backtesting.schedule import CALENDARS
from eigenrisk.data.calendars import FREQUENCIES, frequency_of
from eigenrisk.data.examination import arranged, examine
from eigenrisk.data.frames import Frame, as_frame
from eigenrisk.data.names import match_names, near_matches
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Note
from eigenrisk.io.risk_free import MOST_RATE
from eigenrisk.linalg.arrays import Floats

_PERIODS = dict(zip((52, 12, 4, 1), CALENDARS.values(), strict=True))


def column_named(name: str, assets: pd.Index, what: str) -> int:
    if (at := int(match_names([name], assets)[0])) < 0:
        hint = f" Did you mean {' or '.join(near)}?" if (near := near_matches(name, assets)) else ""
        raise SettingError(f'The returns have no column "{name}" to take as the {what}.{hint}')
    return at


def market_returns(market: Returns, panel: Panel, first: int) -> tuple[Floats, list[Note]]:
    """The market's return in each row from ``first`` on, and notes on any repairs."""
    given = examine(market, panel.periods_per_year)
    notes = [note.prefixed("In the market series: ") for note in given.notes if note not in panel.notes]
    return _on_calendar(given.values, given.dates, panel, first, "market")[first:], notes


def risk_free_returns(rate: float | Frame, panel: Panel, first: int) -> Floats:
    """The return on cash in every row, from a yearly rate or a series. It must be known from row ``first`` on."""
    if isinstance(rate, int | float | np.number):
        yearly = float(rate)
        if not abs(yearly) <= MOST_RATE:
            raise SettingError(f"risk_free must be a yearly decimal rate, such as 0.03 for 3%, not {rate!r}.")
        return np.full(len(panel.dates), (1 + yearly) ** (1 / panel.periods_per_year) - 1)
    values, dates, _, _ = arranged(as_frame(rate))
    returns = _on_calendar(values, dates, panel, first, "risk-free series")
    if not (yearly := float(np.abs(returns[first:]).mean()) * panel.periods_per_year) <= MOST_RATE:
        raise DataError(
            f"The risk-free series comes to {yearly:.0%} a year. It must hold each row's own return as a decimal, not "
            f"a yearly rate or a percentage: for yearly rates in percent, divide by {100 * panel.periods_per_year:g}."
        )
    spans = np.ones(len(returns))
    spans[panel.quoted.rows] = panel.quoted.spans
    excess = (np.abs(returns) - 0.01 - MOST_RATE * spans / panel.periods_per_year)[first:]
    if excess.max() > 0:
        jump = first + int(excess.argmax())
        raise DataError(
            t"The risk-free series moves {returns[jump]:+.1%} on {panel.dates[jump]:date}, as cash does not. If rates "
            t"were read as prices, give each row's own return instead, or for the command a file of the rates alone.",
            code="bad_risk_free",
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
    missed = panel.quoted.rows.searchsorted(known[1:]) - panel.quoted.rows.searchsorted(known[:-1], "right")
    if (holes := missed > longest).any() or len(known) == 2:
        begin, end = known[holes.argmax() :][:2].tolist()
        raise DataError(
            t"The {what} has no values from {panel.dates[begin + 1]:date} to {panel.dates[end - 1]:date}, which the "
            t"backtest needs. Give a longer series, or a narrower range of dates.",
            code="hole",
        )
    if panel.additive:
        return np.bincount(places, moves, len(rows)).astype(float)
    growth = np.ones(len(rows))
    np.multiply.at(growth, places, 1 + moves)
    return growth - 1


def row_labels(dates: pd.Index, panel: Panel, what: str) -> pd.Index:
    """Labels that sort as the rows of the returns do: local dates, row numbers as they are, or else positions."""
    if isinstance(dates, pd.DatetimeIndex) != isinstance(panel.dates, pd.DatetimeIndex):
        raise DataError(f"Of the {what} and the returns, only one has dates. Label their rows alike.")
    if isinstance(dates, pd.DatetimeIndex):
        return dates.tz_localize(None).as_unit("us")
    if panel.dates.is_unique:
        numbered = dates.dtype.kind == panel.dates.dtype.kind == "i" and panel.dates.is_monotonic_increasing
        labels = dates if numbered else pd.Index(panel.dates.get_indexer(dates))
        if labels.is_monotonic_increasing and (numbered or (labels >= 0).all()):
            return labels
    raise DataError(f"The rows of the {what} cannot be matched to those of the returns. Label both with dates.")


def _comparable(dates: pd.Index, panel: Panel, what: str) -> pd.Index:
    """Labels that agree within a period, however it is stamped: by its first day, its last, or its last trading day."""
    labels, periods = row_labels(dates, panel, what), frequency_of(panel.dates)
    return labels.to_period(_PERIODS.get(periods, "D")) if periods and isinstance(labels, pd.DatetimeIndex) else labels
