"""The frequency of a set of dates, and one calendar for assets that trade on different days."""

from numbers import Real

import numpy as np
import pandas as pd

from eigenrisk.data.record import Record
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Flags, Floats, Integers

FREQUENCIES = {252: "daily", 365: "daily, 7 days a week", 52: "weekly", 12: "monthly", 4: "quarterly", 1: "yearly"}
# Periods a year, the least and most days between two rows, and pandas' name for the period.
_SPACINGS = ((252, 0.8, 4.2, "D"), (52, 5, 9, "W"), (12, 25, 35, "M"), (4, 85, 96, "Q"), (1, 355, 375, "Y"))
_STRAY_SHARE = 0.25
_LONGEST_HOLIDAY = 2
_LONGEST_CLOSURE_DAYS = 11


def day_numbers(dates: pd.DatetimeIndex) -> Floats:
    """Local days since 1970."""
    local = dates if dates.tz is None else dates.tz_localize(None)
    return np.asarray((local.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


def _weekend(days: Floats) -> Flags:
    return np.asarray((np.floor(days) + 3) % 7 >= 5)


def _usual_gap(days: Floats) -> float:
    return float(np.sort(np.diff(days))[(len(days) - 2) // 2]) if len(days) > 1 else 0.0


def days_apart(dates: pd.Index) -> float:
    """The usual days between two rows; 0 without dates."""
    return _usual_gap(day_numbers(dates)) if isinstance(dates, pd.DatetimeIndex) else 0.0


def _spacing(days: Floats) -> tuple[int, float, float, str] | None:
    middle = _usual_gap(days)
    return next((spacing for spacing in _SPACINGS if spacing[1] <= middle <= spacing[2]), None)


def frequency_of(dates: pd.Index) -> int | None:
    """Periods per year of sorted dates, or None if they keep to no conventional frequency."""
    if not isinstance(dates, pd.DatetimeIndex):
        return None
    days = day_numbers(dates)
    spacing = _spacing(days)
    if spacing is None:
        return None
    periods, least, most, _ = spacing
    gaps = np.diff(days)
    uneven = np.count_nonzero((gaps < least / 2) | (gaps > max(1.5 * most, _LONGEST_CLOSURE_DAYS)))
    if uneven > max(2, len(gaps) // 25):
        return None
    if periods != 252:
        return periods
    if len(gaps) >= 15 and np.mean(gaps < 1.5) < 0.4:
        return None
    weekdays = np.bincount((np.floor(days) % 7).astype(np.intp), minlength=7)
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


def with_skipped_dates(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The dates, and those that a hole in them skips, so that a move across the hole does not pass for one period's."""
    days = day_numbers(dates)
    spacing = _spacing(days)
    if spacing is None:
        return dates
    periods, _, most, _ = spacing
    holes = np.flatnonzero(np.diff(days) > (_LONGEST_CLOSURE_DAYS if periods == 252 else 1.4 * most))
    added = []
    for row in holes.tolist():
        if periods == 252:
            between = pd.date_range(dates[row], dates[row + 1], freq="D", inclusive="neither")
            added.append(between if _weekend(days).mean() > 0.23 else between[between.day_of_week < 5])
        else:
            steps = round((days[row + 1] - days[row]) * periods / 365.25)
            added.append(pd.date_range(dates[row], dates[row + 1], periods=steps + 1)[1:-1].normalize())
    # Dates that are mostly holes have no calendar to restore.
    if not added or sum(map(len, added)) > 10 * len(dates):
        return dates
    return pd.DatetimeIndex(dates.append([between.as_unit(dates.unit) for between in added]).sort_values())


def listed(quoted: Flags) -> Flags:
    """True from each column's first value to its last."""
    rows = np.arange(len(quoted), dtype=np.int32)[:, None]
    first, last = quoted.argmax(axis=0), len(quoted) - 1 - quoted[::-1].argmax(axis=0)
    return np.asarray((rows >= first.astype(np.int32)) & (rows <= last.astype(np.int32)) & quoted.any(axis=0))


def common_rows(quoted: Flags, dates: pd.Index) -> Flags:
    """The rows that make up the calendar which the assets share. ``quoted`` is False where a value is missing."""
    counts = quoted.sum(axis=1)
    keep = listed(counts[:, None] > 0)[:, 0]
    if not isinstance(dates, pd.DatetimeIndex) or not keep.any():
        return keep
    totals = quoted.sum(axis=0)
    spans = len(quoted) - quoted[::-1].argmax(axis=0) - quoted.argmax(axis=0)
    if ((totals == spans) | (totals == 0)).all():
        return keep
    days = day_numbers(dates)
    used = np.flatnonzero(totals)
    sample = used[np.argsort(totals[used])[:: len(used) // 15 + 1]]
    own = [_own_period(days[quoted[:, column]]) for column in sample if totals[column] > 1]
    period = max(filter(None, own), key=own.count, default=None)
    if period and 2 * own.count(period) > len(own):
        if period != "D":
            return keep & _last_in_period(dates, counts > 0, period)
        if np.mean(np.diff(days) < 0.5) > 0.25:
            raise DataError(
                "The assets are stamped at different times of day, so each date takes several rows. Before joining "
                "them, reduce each one's index to local dates: index.tz_localize(None).normalize()."
            )

    alive, weekend = listed(quoted), _weekend(days)
    open_weekends, quoted_weekends = alive[weekend].sum(axis=0), quoted[weekend].sum(axis=0)
    enough = open_weekends >= np.clip(weekend.sum() // 2, 1, 4)
    if (enough & (quoted_weekends <= 0.1 * open_weekends)).any():
        keep &= ~weekend
    # A longer run of thin rows is an outage, and folding it would make one day of many.
    rows = np.flatnonzero(keep)
    coverage = (counts / np.maximum(alive.sum(axis=1), 1))[rows]
    thin = coverage <= _STRAY_SHARE * np.quantile(np.append(coverage, 1), 0.75)
    keep[rows[thin & (_run_lengths(thin) <= _LONGEST_HOLIDAY)]] = False
    return keep


def _own_period(days: Floats) -> str | None:
    """The period of an asset that is quoted regularly."""
    spacing = _spacing(days)
    if spacing is None:
        return None
    gaps = np.diff(days)
    return spacing[3] if np.mean((gaps >= spacing[1]) & (gaps <= spacing[2])) >= 0.7 else None


def _last_in_period(dates: pd.DatetimeIndex, used: Flags, period: str) -> Flags:
    """One row a period: its last with a value, or its last of all if it has none."""
    periods = pd.factorize(dates.tz_localize(None).to_period(period))[0]
    order = np.lexsort((used, periods))
    keep = np.zeros(len(dates), dtype=bool)
    keep[order[np.append(np.diff(periods[order]) != 0, True)]] = True
    return keep


def _run_lengths(flags: Flags) -> Integers:
    """For each entry, the length of the run of equal entries that it lies in."""
    run = np.cumsum(np.append(False, flags[1:] != flags[:-1]))[: len(flags)]
    return np.bincount(run).take(run)


def on_common_calendar(values: Floats, dates: pd.Index, additive: bool) -> tuple[Floats, pd.Index, list[Finding]]:
    """Returns with those on dates outside the common calendar compounded into the next date inside it."""
    quoted = ~np.isnan(values)
    keep = common_rows(quoted, dates)
    if keep.all():
        return values, dates, []
    kept, strays = np.flatnonzero(keep), np.flatnonzero(~keep & quoted.any(axis=1))
    folded = values[kept]
    targets = np.searchsorted(kept, strays)
    for row, target in zip(strays, targets, strict=True):
        if target < len(kept):
            early, late = values[row], folded[target]
            both = early + late if additive else early + late + early * late
            folded[target] = np.where(np.isnan(late), early, np.where(np.isnan(early), late, both))
    codes = np.where(targets < len(kept), "folded_date", "trailing_date").tolist()
    findings = [Finding(code, date=day(date)) for code, date in zip(codes, dates[strays], strict=True)]
    return folded, dates[kept], findings
