"""Dates that have no row: a hole, or the days between the weekly or monthly rows of a daily file."""

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import LONGEST_CLOSURE_DAYS, day_numbers, run_lengths, spacing_of, weekdays_of
from eigenrisk.findings import Finding, counted, day
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_LEAST_WEEKS = 3
"""This many steps of about a week in a row are no holidays."""
_HOLIDAY_SHARE, _HOLIDAYS = 0.1, 10
"""No market closes on more of its weekdays than this share and this number together."""
_MOST_GROWTH = 25
"""Dates that are nearly all holes have no calendar to restore."""
_NEAR = 120
"""The rows that say how large one period's return was at the time."""
_SPANNING = {False: 0.5, True: 0.3}
"""How far from one period's size toward that of their span returns must lie, in logs, to count as spanning it.

Less for a run of long steps, as weekly returns are common and a weekly sample of one-day returns is not.
"""


def with_skipped_dates(
    values: Floats, dates: pd.Index, since: pd.Timestamp | None, of_prices: bool, periods: float | None
) -> tuple[Floats, pd.Index, list[Finding]]:
    """Returns with an empty row for each skipped date that the next return spans.

    Returns ``of_prices`` span every skipped date. Other returns may have lost rows instead, which their size tells.
    ``since`` is the date of the row before the first, and ``periods`` the rows a year if the user gave them.
    """
    if not isinstance(dates, pd.DatetimeIndex) or (spacing := spacing_of(days := day_numbers(dates))) is None:
        return values, dates, []
    usual, _, most, _ = spacing
    if periods and not any(abs(periods / each - 1) < 0.07 for each in ((252, 365) if usual == 252 else (usual,))):
        return values, dates, []
    gaps, longest = np.diff(days), LONGEST_CLOSURE_DAYS if usual == 252 else 1.4 * most
    long, scattered = gaps > longest, np.zeros(len(gaps), dtype=bool)
    if usual == 252:
        open_days = _open_weekdays(days)
        stamps = (np.floor(days).astype(np.int64) + 1).astype("datetime64[D]")  # a step ends with its own date
        lengths = np.maximum(np.busday_count(stamps[:-1], stamps[1:], open_days.tolist()), 1)
        long |= (gaps >= 5) & (run_lengths(gaps >= 5) >= _LEAST_WEEKS)
        if (lengths[~long] - 1).sum() > _HOLIDAY_SHARE * lengths[~long].sum() + _HOLIDAYS and np.median(lengths) == 1:
            scattered = ~long & (lengths > 1)
    else:
        lengths = np.round(gaps * usual / 365.25).astype(np.intp)
    if since is not None and not long[:1].any() and (dates[0] - since).days > longest:
        # With nothing before it, a first return across a hole would pass for one period's.
        values, later, findings = with_skipped_dates(values[1:], dates[1:], None, of_prices, periods)
        return values, later, [Finding("gap_before_start", date=day(dates[0])), *findings]
    skips = long | scattered
    if not skips.any() or lengths[skips].sum() > _MOST_GROWTH * len(dates):
        return values, dates, []

    runs = np.split(at := np.flatnonzero(long), np.flatnonzero(np.diff(at) > 1) + 1)
    sizes = None if of_prices else _sizes(values[1:], ~skips)
    findings, added = [], []
    for steps in filter(len, [*runs, np.flatnonzero(scattered)]):
        spanned = sizes is None or _spanned(sizes, steps, lengths, ~skips, bool(long[steps[0]]))
        first, last = map(day, dates[steps[[0, -1]] + np.arange(2)])
        detail = f"{counted(int((lengths[steps] - 1).sum()), 'row')}, to {last}"
        findings.append(Finding("skipped_dates" if spanned else "dropped_rows", None, first, detail))
        for step in steps.tolist() if spanned else ():
            start, end = dates[step : step + 2]
            if usual == 252:
                between = pd.date_range(start.normalize(), end.normalize(), freq="D")[1:-1]
                added.append(between[open_days[between.day_of_week]])
            else:
                added.append(pd.date_range(start, end, periods=lengths[step] + 1)[1:-1].normalize())
    if not added:
        return values, dates, findings
    every = dates.append([between.as_unit(dates.unit) for between in added]).sort_values().rename(dates.name)
    restored = np.full((len(every), values.shape[1]), np.nan, order="F")
    restored[every.get_indexer(dates)] = values
    return restored, every, findings


def _open_weekdays(days: Floats) -> Flags:
    """Monday to Sunday: whether there are rows on it, judged where the rows are daily."""
    near = np.diff(days) < 5
    counts = np.bincount(weekdays_of(days[np.r_[near, False] | np.r_[False, near]]), minlength=7)
    return np.asarray(counts > 0.4 * counts.max())


def _sizes(values: Floats, ordinary: Flags) -> Floats:
    """For each row, the mean root of its absolute returns, each against its asset's usual one. NaN without a move."""
    roots = pd.DataFrame(np.sqrt(np.abs(values[:, :: values.shape[1] // 200 + 1]))).replace(0, np.nan)
    return (roots / roots[ordinary].mean()).mean(axis=1).to_numpy()


def _spanned(sizes: Floats, steps: Integers, lengths: Integers, ordinary: Flags, adjacent: bool) -> bool:
    """Whether the returns after these steps are nearer in size to their whole span than to one period."""
    known = ~np.isnan(sizes)
    near: Integers = np.flatnonzero(ordinary & known)
    steps = steps[known[steps]]
    if not len(near) or not len(steps):
        return True
    if adjacent:
        distance: Integers = np.maximum(int(steps[0]) - near, near - int(steps[-1]))
        near = near[distance.argsort(stable=True)[:_NEAR]]
    growth = np.log(sizes[steps].mean() / sizes[near].mean()) / np.log(np.mean(lengths[steps] ** 0.25))
    return bool(growth > _SPANNING[adjacent and len(steps) >= _LEAST_WEEKS])
