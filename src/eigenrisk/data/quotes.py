"""What vendors do to a table of quotes, undone before it becomes returns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from eigenrisk.data.adjustments import adjusted
from eigenrisk.data.kinds import Table, level_like
from eigenrisk.data.magnitudes import require_plausible, without_absurd_prices
from eigenrisk.data.units import sizes, wanders
from eigenrisk.findings import Finding, counted, day
from eigenrisk.linalg.arrays import Floats

# The least and most days between rows, and pandas' name for that period.
_PERIODS = ((5, 9, "W-SAT"), (25, 35, "M"), (85, 96, "Q"), (355, 375, "Y"))


def without_repeated_period(table: Table) -> Table:
    """A download of weeks or months ends with the latest day too, which would pass for one more period."""
    frame, dates = table.frame, table.frame.index
    if not isinstance(dates, pd.DatetimeIndex) or len(dates) < 4:
        return table
    gaps = np.diff(dates.tz_localize(None).to_numpy()) / np.timedelta64(1, "D")
    period, least = next(((name, low) for low, high, name in _PERIODS if low <= np.median(gaps) <= high), ("", 0))
    if not period or gaps[-1] >= np.median(gaps):
        return table
    periods = dates.tz_localize(None).to_period(period)
    first = int((periods == periods[-1]).argmax())
    first -= int(first == len(dates) - 1 and gaps[-1] < least)
    # Where every period has several rows, the assets' calendars differ, which is not for this rule.
    if first in (0, len(dates) - 1) or not periods[:first].is_unique:
        return table
    values = frame.to_numpy()
    tail = pd.DataFrame(values[first:])
    earliest, latest = tail.bfill().to_numpy()[0], tail.ffill().to_numpy()[-1]
    if not np.allclose(earliest, latest, atol=0, equal_nan=True) and not (
        periods[first] == periods[-1] and level_like(values[-60:]).mean() > 0.5
    ):
        return table
    # A row dated by its period's start holds the last price of that period, as does one that breaks the rhythm.
    opens = dates[first].day_of_week == 0 if period == "W-SAT" else dates[first].day <= 4
    regular = gaps[first - 1] >= 0.85 * np.median(gaps)
    kept, extra = (first, -1) if regular else (-1, first)
    merged = np.vstack([values[:first], latest if opens or not regular else earliest])
    finding = Finding("repeated_period", date=day(dates[kept]), detail=f"and {day(dates[extra])}")
    frame = pd.DataFrame(merged, dates[[*range(first), kept]], frame.columns)
    return replace(table, frame=frame, findings=(*table.findings, finding))


def without_quote_marks(values: Floats, dates: pd.Index, assets: pd.Index, field: str) -> tuple[Floats, list[Finding]]:
    """Prices without the minus that marks a day with no trade: one that comes and goes while the size holds steady.

    A spread or a yield changes sign only near zero, and a return's size is never steady.
    """
    columns = np.flatnonzero(np.fmin.reduce(values, axis=0) < 0)
    if not len(columns) or len(values) < 2:
        return values, []
    # Research databases head such prices PRC, and may mark a stock on every day.
    if not field.upper().endswith("PRC"):
        some = pd.DataFrame(values[:, columns[:: len(columns) // 20 + 1]]).ffill().to_numpy()
        flips = np.sign(some[1:]) * np.sign(some[:-1]) < 0
        if not flips.any():
            return values, []
        size = np.abs(some)
        smaller, steps = np.minimum(size[1:], size[:-1]), np.abs(np.diff(size, axis=0))
        usual = np.fmax(steps, sizes(steps))
        steady = np.mean(usual[flips] < 0.2 * smaller[flips]) >= 0.7
        if not steady or (np.mean(some < 0) > 0.25 and wanders(size).mean() <= 0.5):
            return values, []
    part = values[:, columns]
    size = pd.DataFrame(np.abs(part))
    near = [(other / 3 < size) & (size / 3 < other) for other in (size.ffill().shift(), size.bfill().shift(-1))]
    marked = (part < 0) & (near[0] | near[1] | field.upper().endswith("PRC")).to_numpy()
    values = values.copy(order="K")
    values[:, columns] = np.where(marked, -part, part)
    return values, [
        Finding("quoted_price", str(assets[column]), day(dates[rows.argmax()]), counted(int(rows.sum()), "row"))
        for column, rows in zip(columns.tolist(), marked.T, strict=True)
        if rows.any()
    ]


def checked_levels(values: Floats, table: Table, additive: bool) -> tuple[Floats, list[Finding], Table]:
    """The table's values, once known to be levels or prices: none absurd, and prices adjusted as the file says."""
    dates, assets = table.frame.index, table.frame.columns
    if additive:
        require_plausible(values, np.fmin.reduce(values), np.fmax.reduce(values), dates, assets, additive)
        return values, [], table
    values, ticks = without_absurd_prices(values, dates, assets)
    values, splits, notes = adjusted(values, table)
    return values, ticks + splits, replace(table, notes=(*table.notes, *notes))
