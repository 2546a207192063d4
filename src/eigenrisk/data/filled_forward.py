"""Zero returns that only repeat an old price, on dates when an asset's own calendar has no quote."""

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import day_numbers, days_apart, run_lengths, weekdays_of
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Flags, Floats

# The least and most days between two quotes, and how many such intervals in a row rule out chance.
_INTERVALS = {"weekly": (6, 8, 8), "monthly": (27, 35, 4), "quarterly": (87, 95, 3)}
_LEAST_INTERVALS = 3
"""Enough where they are the whole history."""
_CHANCE = 1e-4
_STRAY_MOVES = 0.02
"""The share of a closed weekday's rows on which a price may still move, as in a special session."""


def without_filling(
    values: Floats, dates: pd.Index, assets: pd.Index, additive: bool
) -> tuple[Floats, pd.Index, list[Finding]]:
    """Returns without the rows of filled holidays, and missing where one asset's price was filled forward.

    Only a regular pattern counts. The zeros of a thinly traded or pegged asset fall at random, and stay.
    """
    if not isinstance(dates, pd.DatetimeIndex) or (apart := days_apart(dates)) < 0.8:
        return values, dates, []
    findings = []
    # A yield or a rate may well stand still for a day.
    if not additive and apart < 5 and (closed := _closed_rows(values)).any():
        findings = [Finding("holiday", date=day(date)) for date in dates[closed]]
        values, dates = values[~closed], dates[~closed]
    # Filling makes runs of zeros, so a sample of pairs of rows clears most assets.
    pairs = (values[:-1:3] == 0) & (values[1::3] == 0)
    suspects = np.flatnonzero(pairs.any(axis=0))
    suspects = suspects[pairs[:, suspects].sum(axis=0) >= min(1 + len(values) // 50, _LEAST_INTERVALS)]
    if not len(suspects):
        return values, dates, findings
    part, days = values[:, suspects], day_numbers(dates)
    filled = _closed_weekdays(part, days)
    patterns = np.where(weekly := filled.any(axis=0), "weekends", "").astype(object)
    if weekly.any():
        # Whoever fills weekends fills those assets' holidays too.
        holidays = _closed_rows(np.where(filled, np.nan, part)[:, weekly])
        filled[np.ix_(holidays, weekly)] = part[np.ix_(holidays, weekly)] == 0
    for column in np.flatnonzero((part == 0).sum(axis=0) >= 2 * _LEAST_INTERVALS).tolist():
        for name, (least, most, count) in _INTERVALS.items():
            if least > 1.5 * apart and (between := _between_quotes(part[:, column], days, least, most, count)).any():
                filled[:, column] |= between
                patterns[column] = f"{name} quotes"
    if not filled.any():
        return values, dates, findings
    values = values.copy(order="K")
    values[:, suspects] = np.where(filled, np.nan, part)
    labels = dates.astype(str)
    for column in np.flatnonzero(filled.any(axis=0)).tolist():
        first, last = labels[np.flatnonzero(filled[:, column])[[0, -1]]]
        findings.append(
            Finding("filled_forward", str(assets[int(suspects[column])]), first, f"{patterns[column]}, to {last}")
        )
    return values, dates, findings


def _closed_rows(values: Floats) -> Flags:
    """Rows that are zero for so many assets that it cannot be chance."""
    if (np.abs(values[:, :: values.shape[1] // 50 + 1]) > 0).any(axis=1).all():
        return np.zeros(len(values), dtype=bool)
    same, quoted = (values == 0).sum(axis=1), (~np.isnan(values)).sum(axis=1)
    still = (same == quoted) & (quoted >= 3)
    chance = (same[~still].sum() + 1) / (quoted[~still].sum() + 2)
    return np.asarray(still & (quoted * np.log(chance) < np.log(_CHANCE)))


def _closed_weekdays(values: Floats, days: Floats) -> Flags:
    """The zeros on those of Friday, Saturday and Sunday on which an asset never moves, though it does on other days."""
    weekdays = weekdays_of(days)
    if not (weekdays == 5).any() and not (weekdays == 6).any():
        return np.zeros(values.shape, dtype=bool)
    by_weekday = (np.arange(7)[:, None] == weekdays).astype(float)
    zeros, quoted = by_weekday @ (values == 0), by_weekday @ ~np.isnan(values)
    chance = (zeros[:4].sum(axis=0) + 1) / (quoted[:4].sum(axis=0) + 2)
    closed = (zeros >= (1 - _STRAY_MOVES) * quoted) & (zeros * np.log(chance) < np.log(_CHANCE))
    closed[:4] = False
    return np.asarray(closed[weekdays] & (values == 0))


def _between_quotes(returns: Floats, days: Floats, least: int, most: int, count: int) -> Flags:
    """The zeros inside runs of moves that come at one interval. An unchanged quote doubles the interval."""
    moves = np.flatnonzero(np.abs(returns) > 0)
    gaps = np.diff(days[moves]).round()
    regular = ((gaps >= least) & (gaps <= most)) | ((gaps > 2 * least) & (gaps < 2 * most))
    if regular.sum() >= _LEAST_INTERVALS:
        regular &= run_lengths(regular) >= min(count, len(regular))
    if regular.sum() < _LEAST_INTERVALS:
        return np.zeros(len(returns), dtype=bool)
    # The wait for the next quote belongs to the run, unless it is so long that the price has frozen.
    quoted = days[~np.isnan(returns)]
    before, after = days[moves[0]] - quoted[0] <= most, quoted[-1] - days[moves[-1]] < 2 * most
    inside = np.r_[regular[0] and before, regular, regular[-1] and after]
    return np.asarray(inside[moves.searchsorted(np.arange(len(returns)))] & (returns == 0))
