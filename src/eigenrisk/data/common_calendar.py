"""One evenly spaced calendar for assets that trade on different days."""

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import day_numbers, listed, run_lengths, spacing_of, weekdays_of
from eigenrisk.data.skipped_dates import with_skipped_dates
from eigenrisk.errors import DataError
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Flags, Floats

_STRAY_SHARE = 0.25
_LONGEST_HOLIDAY = 2
_WEEKENDS = (((5, 6), 4), ((4, 5), 6))
"""The two days of each weekend, Monday being 0, and the day on which only its markets are open."""


def on_common_calendar(
    values: Floats,
    dates: pd.Index,
    additive: bool,
    periods: float | None,
    *,
    first_price: pd.Timestamp | None = None,
    ragged: bool = True,
) -> tuple[Floats, pd.Index, list[Finding]]:
    """Returns with one row a period: stray dates are folded into the next row, and skipped dates get an empty one.

    ``periods`` is the rows a year, if the user gave them. ``first_price`` is its date, for returns made from prices.
    """
    folded, kept, folds = _folded(values, dates, additive) if ragged else (values, dates, [])
    # An empty first row is what pct_change leaves of the first price.
    since = dates[0] if ragged and len(kept) and kept[0] != dates[0] and kept[0] == dates[1] else first_price
    since = since if len(kept) and kept[0] in dates[:2] else None
    values, every, skips = with_skipped_dates(folded, kept, since, first_price is not None, periods)
    # Empty rows that were left out as holidays and then put back are no news.
    return values, every, folds if len(every) > len(kept) and every.equals(dates) else folds + skips


def _common_rows(quoted: Flags, dates: pd.Index) -> Flags:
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
    alive, regular = listed(quoted), sorted(filter(None, own), key="DWMQY".index)
    coverage = counts / np.maximum(alive.sum(axis=1), 1)
    if 2 * len(regular) > len(own):
        # The shortest period that over a quarter of the assets keep. The others' returns then span several rows.
        if (period := regular[int(_STRAY_SHARE * len(regular))]) != "D":
            keep &= _last_in_period(dates, counts > 0, period)
            # The assets that are quoted more often run on into a period that the others have not closed.
            last = np.flatnonzero(keep)[-2:]
            keep[last[-1]] = quoted[last[0] + 1 :].any(axis=0).sum() > _STRAY_SHARE * counts[last[0]] or len(last) < 2
            return keep
        if np.mean(np.diff(days) < 0.5) > 0.25:
            raise DataError(
                "The assets are stamped at different times of day, so each date takes several rows. Before joining "
                "them, reduce each one's index to local dates: index.tz_localize(None).normalize()."
            )

    keep &= ~_weekend(quoted, alive, days)
    # A longer run of thin rows is an outage, and folding it would make one day of many.
    rows = np.flatnonzero(keep)
    thin = coverage[rows] <= _STRAY_SHARE * np.quantile(np.append(coverage[rows], 1), 0.75)
    keep[rows[thin & (run_lengths(thin) <= _LONGEST_HOLIDAY)]] = False
    return keep


def _weekend(quoted: Flags, alive: Flags, days: Floats) -> Flags:
    """The rows of the weekend that most assets keep, if any asset keeps one."""
    weekdays, most, chosen = weekdays_of(days), 0, np.zeros(len(days), dtype=bool)
    for closed, telling in _WEEKENDS:
        weekend, other = np.isin(weekdays, closed), weekdays == telling
        open_weekends = alive[weekend].sum(axis=0)
        keeps = (
            (open_weekends >= np.clip(weekend.sum() // 2, 1, 4))
            & (quoted[weekend].sum(axis=0) <= 0.1 * open_weekends)
            & (quoted[other].sum(axis=0) > 0.1 * alive[other].sum(axis=0))
        )
        if keeps.sum() > most:
            most, chosen = keeps.sum(), weekend
    return chosen


def _own_period(days: Floats) -> str | None:
    """The period of an asset that is quoted regularly."""
    spacing = spacing_of(days)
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


def _folded(values: Floats, dates: pd.Index, additive: bool) -> tuple[Floats, pd.Index, list[Finding]]:
    """Returns with those on dates outside the common calendar compounded into the next date inside it."""
    quoted = ~np.isnan(values)
    keep = _common_rows(quoted, dates)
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
