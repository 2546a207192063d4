"""A table of prices, levels or returns in any unit to simple decimal returns."""

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import FREQUENCIES, days_apart, frequency_of, refuse_outlying_date
from eigenrisk.data.common_calendar import on_common_calendar
from eigenrisk.data.dates import DateLike, period_of
from eigenrisk.data.examination import DECIMAL_CODES, extremes, without_codes
from eigenrisk.data.filled_forward import without_filling
from eigenrisk.data.frames import refuse_cells
from eigenrisk.data.kinds import KINDS, Table, kind_of, level_like
from eigenrisk.data.magnitudes import require_plausible
from eigenrisk.data.quotes import checked_levels, without_quote_marks, without_repeated_period
from eigenrisk.data.record import Record, findings_at, packed
from eigenrisk.data.splits import NO_SPLITS, Splits
from eigenrisk.data.ticks import without_bad_ticks
from eigenrisk.data.units import medians, require_returns, sizes, typical_size, yearly
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Finding, Note, day, option, summarised
from eigenrisk.linalg.arrays import Flags, Floats

_MISSING_CODES = (-99.99, -999.0, -999.99, -9999.0)


def returns_of(
    table: Table,
    kind: str | None,
    start: DateLike | None = None,
    end: DateLike | None = None,
    periods_per_year: float | None = None,
    splits: Splits = NO_SPLITS,
) -> pd.DataFrame:
    table = without_repeated_period(table)
    dates, assets = table.frame.index, table.frame.columns
    wanted = rows_between(dates, start, end)
    refuse_outlying_date(dates[wanted])
    values, repairs = without_codes(table.frame.to_numpy(), _MISSING_CODES, dates, assets)
    periods = periods_per_year or frequency_of(dates)
    stated, repairs = kind is not None, [*table.findings, *repairs]
    if kind in (None, "prices") and not table.percent:
        values, more = without_quote_marks(values, dates, assets, table.field)
        repairs += more
    kind = kind or kind_of(table, values, periods)
    if table.percent and kind == "prices":
        raise DataError(
            f"Values with percent signs are not prices. Give {option('kind', 'percent')} for returns, "
            f"or {option('kind', 'levels')} for yields.",
            code="wrong_kind",
        )
    if kind in ("prices", "levels"):
        if len(dates) < 2:
            raise DataError(
                f"Too few rows: one row of {kind} gives no return. Give a longer history.", code="too_few_rows"
            )
        values, more, table = checked_levels(values, table, kind == "levels")
        repairs += more
        values, dates, more = _from_levels(values, dates, assets, wanted, kind == "levels")
    else:
        values, more = _from_returns(values, dates, assets, kind, periods, table.percent, stated)
    repairs += more
    values, dates, more = without_filling(values, dates, assets, kind == "levels")
    repairs += more
    if kind != "levels":
        low, high = extremes(values)
        values, more = splits.taken_out(values, dates, assets)
        values, ticks = without_bad_ticks(values, low, high, dates, assets, in_place=kind == "prices")
        require_plausible(values, low, high, dates, assets, False)
        repairs += more + ticks
    first_price = table.frame.index[0] if kind in ("prices", "levels") else None
    values, dates, more = on_common_calendar(values, dates, kind == "levels", periods_per_year, first_price=first_price)
    values, dropped = splits.without_flagged(values, dates, assets, kind == "levels")
    if not len(dates):
        raise DataError("Too few values: no asset has a return. Give a longer history.")
    rows = rows_between(dates, start, end)
    values, cut = _starting_at(values, rows, dates, assets)
    returns = pd.DataFrame(values, dates[rows], assets, copy=False)
    first, last = (day(table.frame.index[at]) for at in (wanted.start, wanted.stop - 1))
    whole = start is None and end is None
    repairs = [each for each in (*repairs, *cut, *more, *dropped) if whole or first <= (each.date or first) <= last]

    told = frequency_of(returns.index) or frequency_of(table.frame.index)
    frequency = FREQUENCIES[told] if told else None
    if periods_per_year:
        pace = f"There are {periods_per_year:g} periods a year, as given."
    elif told:
        pace = f"The frequency is {frequency}: {told} periods a year."
    else:
        pace = "The frequency cannot be told from the dates."
    reading = f"Read the values as {KINDS['percent' if table.percent and kind == 'returns' else kind]}"
    reading += ", and took their changes." if kind == "levels" else "."
    Record(
        kind,
        frequency,
        how=(*table.how, Note("frequency", pace)),
        notes=(*table.notes, Note("kind", reading), *summarised(repairs)),
        repairs=packed(repairs),
        size=typical_size(values),
        periods_per_year=periods_per_year,
        spacing=days_apart(returns.index),
    ).attach(returns)
    return returns


def rows_between(dates: pd.Index, start: DateLike | None, end: DateLike | None) -> slice:
    if start is None and end is None:
        return slice(0, len(dates))
    first = dates[0] if start is None else period_of("start", start)[0]
    last = dates[-1] if end is None else period_of("end", end)[1]
    if start is not None and end is not None and first > last:
        raise SettingError(f"start ({start}) is after end ({end}). Swap them.")
    inside = np.flatnonzero((dates >= first) & (dates <= last))
    if not len(inside):
        raise DataError(
            t"No row lies between start and end: the data run from {dates[0]:date} to {dates[-1]:date}.", code="no_rows"
        )
    return slice(int(inside[0]), int(inside[-1]) + 1)


def _starting_at(values: Floats, rows: slice, dates: pd.Index, assets: pd.Index) -> tuple[Floats, list[Finding]]:
    """The rows, less any first return that spans a gap from well before them, and would now pass for one period's."""
    if rows.start == 0:
        return values[rows], []
    part, before = values[rows].copy(order="K"), ~np.isnan(values[: rows.start])
    cut = np.zeros(part.shape, dtype=bool)
    columns = np.flatnonzero(before.any(axis=0) & ~before[-3:].any(axis=0) & ~np.isnan(part).all(axis=0))
    cut[np.isnan(part[:, columns]).argmin(axis=0), columns] = True
    part[cut] = np.nan
    return part, findings_at(cut, dates[rows], assets, "gap_before_start")


def _from_returns(
    values: Floats, dates: pd.Index, assets: pd.Index, kind: str, periods: float | None, signs: bool, stated: bool
) -> tuple[Floats, list[Finding]]:
    large = np.flatnonzero(medians(values) > (50 if periods == 1 else 5))
    if not signs and (prices := level_like(values[:, large])).any():
        raise DataError(
            t"The values of {assets[large[prices]]:assets} look like prices, not {KINDS[kind]}. If all are prices, "
            t"give {option('kind', 'prices')}; otherwise leave these out (exclude, --exclude).",
            code="wrong_kind",
        )
    if signs or kind == "percent":
        values = values / 100
    values, repairs = without_codes(values, DECIMAL_CODES, dates, assets)
    if kind == "log":
        problem = "That is too large for a log return in decimals. If they are in percent, divide them by 100."
        if yearly(typical_size(values), periods) > 3:
            refuse_cells(np.abs(values) >= np.nanmax(np.abs(values)), values, dates, assets, problem)
        refuse_cells(np.abs(values) > 50, values, dates, assets, problem)
    checked = np.expm1(values) if kind == "log" else values
    require_returns(
        checked, *extremes(checked), dates, assets, periods, typical_size(checked) if stated or signs else None
    )
    if kind == "percent" and not signs:
        calm = (sizes(values) * yearly(1, periods) < 0.005) & (
            (values < 0).sum(axis=0) > 0.3 * (~np.isnan(values)).sum(axis=0)
        )
        repairs += [Finding("maybe_decimal", str(asset)) for asset in assets[calm]]
    return checked, repairs


def _from_levels(
    values: Floats, dates: pd.Index, assets: pd.Index, wanted: slice, additive: bool
) -> tuple[Floats, pd.Index, list[Finding]]:
    """Each value's change or return since the asset's previous value."""
    if additive:
        zeros = np.zeros(values.shape, dtype=bool)
        for column in np.flatnonzero((values == 0).any(axis=0)):
            zeros[:, column] = _is_dropout(values[:, column])
        repairs = findings_at(zeros, dates, assets, "lone_zero")
        values = np.where(zeros, np.nan, values)
    else:
        used = slice(max(wanted.start - 1, 0), wanted.stop)
        _refuse_negative(values[used], dates[used], assets)
        repairs = []
        if (void := values <= 0).any():
            firsts = np.diff(values == 0, axis=0, prepend=False) & (values == 0)
            repairs = findings_at(firsts, dates, assets, "zero_price")
            values = np.where(void, np.nan, values)
    return _steps(values, additive), dates[1:], repairs


def _steps(levels: Floats, additive: bool) -> Floats:
    step = np.subtract if additive else np.divide
    steps, missing = step(levels[1:], levels[:-1]), np.isnan(levels)
    # Only a column whose quotes begin more than once has a gap to bridge.
    gappy = (missing[:-1] & ~missing[1:]).sum(axis=0) > missing[0]
    steps[:, gappy] = step(levels[1:, gappy], pd.DataFrame(levels[:-1, gappy]).ffill().to_numpy())
    steps -= 0 if additive else 1
    return np.asarray(steps)


def _refuse_negative(prices: Floats, dates: pd.Index, assets: pd.Index) -> None:
    negative = prices < 0
    if not negative.any():
        return
    problem = (
        f"A price cannot be negative. Correct it, or for futures, yields and spreads give {option('kind', 'levels')}."
    )
    if not level_like(prices[:, negative.any(axis=0)]).any():
        problem += (
            f" The values look like returns: if so, give {option('kind', 'returns')} or {option('kind', 'percent')}."
        )
    refuse_cells(negative, prices, dates, assets, problem)


def _is_dropout(levels: Floats) -> Flags:
    """Zeros between two values that are close to each other and many usual steps from zero."""
    rows = np.flatnonzero(~np.isnan(levels))
    quotes, dropout = levels[rows], np.zeros(len(levels), dtype=bool)
    if len(rows) >= 3:
        before, after = quotes[:-2], quotes[2:]
        usual = sizes(np.diff(quotes[quotes != 0], prepend=np.nan)[:, None])[0] if quotes.any() else np.nan
        dropout[rows[1:-1]] = (
            (quotes[1:-1] == 0) & (np.abs(before) > 20 * usual) & (np.abs(after - before) < np.abs(before) / 2)
        )
    return dropout
