"""The frequency of a set of dates."""

from numbers import Real

import numpy as np
import pandas as pd

from eigenrisk.data.record import Record
from eigenrisk.errors import DataError, SettingError
from eigenrisk.linalg.arrays import Flags, Floats, Integers

FREQUENCIES = {252: "daily", 365: "daily, 7 days a week", 52: "weekly", 12: "monthly", 4: "quarterly", 1: "yearly"}
# Periods a year, the least and most days between two rows, and pandas' name for the period.
_SPACINGS = ((252, 0.8, 4.2, "D"), (52, 5, 9, "W"), (12, 25, 35, "M"), (4, 85, 96, "Q"), (1, 355, 375, "Y"))
LONGEST_CLOSURE_DAYS = 11
_STREAK = 20
"""This many steps in a row at a finer spacing make it that of the whole history."""


def day_numbers(dates: pd.DatetimeIndex) -> Floats:
    """Local days since 1970."""
    local = dates if dates.tz is None else dates.tz_localize(None)
    return np.asarray((local.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


def weekdays_of(days: Floats) -> Integers:
    """Monday is 0."""
    return np.asarray((np.floor(days).astype(np.intp) + 3) % 7)


def _usual_gap(days: Floats) -> float:
    return float(np.sort(np.diff(days))[(len(days) - 2) // 2]) if len(days) > 1 else 0.0


def days_apart(dates: pd.Index) -> float:
    """The usual days between two rows; 0 without dates."""
    return _usual_gap(day_numbers(dates)) if isinstance(dates, pd.DatetimeIndex) else 0.0


def spacing_of(days: Floats) -> tuple[int, float, float, str] | None:
    """The spacing of most steps, or a finer one that a stretch of them keeps."""
    middle, gaps = _usual_gap(days), np.diff(days)
    for spacing in _SPACINGS:
        fits = (gaps >= spacing[1]) & (gaps <= spacing[2])
        if spacing[1] <= middle <= spacing[2] or (middle > spacing[2] and (run_lengths(fits)[fits] >= _STREAK).any()):
            return spacing
    return None


def frequency_of(dates: pd.Index) -> int | None:
    """Periods per year of sorted dates, or None if they keep to no conventional frequency."""
    if not isinstance(dates, pd.DatetimeIndex):
        return None
    days = day_numbers(dates)
    spacing = spacing_of(days)
    if spacing is None:
        return None
    periods, least, most, _ = spacing
    gaps = np.diff(days)
    uneven = np.count_nonzero((gaps < least / 2) | (gaps > max(1.5 * most, LONGEST_CLOSURE_DAYS)))
    if uneven > max(2, len(gaps) // 25):
        return None
    if periods != 252:
        return periods
    if len(gaps) >= 15 and np.mean(gaps < 1.5) < 0.4:
        return None
    weekdays = np.bincount(weekdays_of(days), minlength=7)
    return 365 if weekdays.min() > 0.4 * weekdays.max() else 252


def require_periods(periods_per_year: float | None) -> None:
    if periods_per_year is not None and not (isinstance(periods_per_year, Real) and 0 < periods_per_year < np.inf):
        raise SettingError(f"periods_per_year must be a positive number, such as 252, not {periods_per_year!r}.")


def periods_of(dates: pd.Index, record: Record) -> float | None:
    """The periods per year that a reader was given, if the dates keep their pace; else what the dates tell."""
    told = frequency_of(dates)
    if record.periods_per_year is None or (told and FREQUENCIES[told] != record.frequency):
        return told
    return record.periods_per_year if record.spacing / 1.5 <= days_apart(dates) <= record.spacing * 1.5 else told


def refuse_outlying_date(dates: pd.Index) -> None:
    """Refuse a first or last date that lies years from all the others, as a mistyped year does."""
    if not isinstance(dates, pd.DatetimeIndex) or len(dates) < 4:
        return
    gaps = np.diff(day_numbers(dates))
    for end, neighbour in ((0, 1), (-1, -2)):
        if gaps[end] > max(2 * 366, 50 * np.median(gaps)):
            raise DataError(
                t"The date {dates[end]:date} lies years from the nearest other, {dates[neighbour]:date}. "
                t"Correct it or remove the row.",
                code="outlying_date",
            )


def listed(quoted: Flags) -> Flags:
    """True from each column's first value to its last."""
    rows = np.arange(len(quoted), dtype=np.int32)[:, None]
    first, last = quoted.argmax(axis=0), len(quoted) - 1 - quoted[::-1].argmax(axis=0)
    return np.asarray((rows >= first.astype(np.int32)) & (rows <= last.astype(np.int32)) & quoted.any(axis=0))


def run_lengths(flags: Flags) -> Integers:
    """For each entry, the length of the run of equal entries that it lies in."""
    run = np.cumsum(np.append(False, flags[1:] != flags[:-1]))[: len(flags)]
    return np.bincount(run).take(run)
