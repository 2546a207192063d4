"""The one gate between a user's returns and the mathematics."""

from dataclasses import replace

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import periods_of, require_periods
from eigenrisk.data.common_calendar import on_common_calendar
from eigenrisk.data.filled_forward import without_filling
from eigenrisk.data.frames import as_frame, dated, in_date_order, is_square, numbers_of, refuse_cells, require_distinct
from eigenrisk.data.jumps import LEAST_SPLIT, kept_jumps
from eigenrisk.data.magnitudes import require_plausible
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.data.record import Record, record_of
from eigenrisk.data.ticks import without_bad_ticks
from eigenrisk.data.units import require_changes, require_returns
from eigenrisk.errors import DataError
from eigenrisk.findings import Finding, Note, counted, day, option, summarised
from eigenrisk.linalg.arrays import Flags, Floats

DECIMAL_CODES = (-0.9999, -9.99, -66.0, -77.0, -88.0, -99.0)
"""Codes for a missing decimal return: -99.99 and -999 after a division by 100, and those of research databases."""


def examine(
    returns: Returns, periods_per_year: float | None = None, *, undated: float | None = None, fewest_rows: int = 3
) -> Panel:
    """Check returns and put them in order. Clean values are neither changed nor copied.

    Parameters
    ----------
    returns
        Dates x assets of simple decimal returns: a pandas frame or series, a polars frame with a date column, a NumPy
        array, or a `Panel`, which is returned as it is.
    periods_per_year
        By default told from the dates.
    undated
        The periods per year to assume if they are not given and cannot be told. Without it that is an error.
    """
    if isinstance(returns, Panel):
        return returns
    require_periods(periods_per_year)
    if is_square(returns):
        raise DataError("This is a matrix of assets x assets. Give the returns themselves, as dates x assets.")
    values, dates, assets, notes = arranged(as_frame(returns))
    _require_rows(len(dates), fewest_rows)
    record = record_of(returns)
    values, dates, repairs, jumping = screened(values, dates, assets, record, periods_per_year)
    panel = _panel(values, dates, assets, record, periods_per_year, undated, fewest_rows).noting(*notes)
    pinned = returns.copy(deep=False) if isinstance(returns, pd.DataFrame) else None
    jumps = kept_jumps(values, dates, assets, jumping) if jumping.any() else []
    return replace(panel, repairs=(*repairs, *panel.repairs), pinned=pinned).noting(*summarised(repairs + jumps))


def as_read(returns: pd.DataFrame, undated: float | None = None, fewest_rows: int = 3) -> Panel:
    """As `examine`, for returns straight from a reader, which has cleaned them."""
    values, dates, record = returns.to_numpy(), returns.index, record_of(returns)
    panel = _panel(values, dates, returns.columns, record, None, undated, fewest_rows)
    jumps = [] if panel.additive else kept_jumps(values, dates, panel.assets)
    return replace(panel, pinned=returns).noting(*summarised(jumps))


def _panel(
    values: Floats,
    dates: pd.Index,
    assets: pd.Index,
    record: Record,
    periods_per_year: float | None,
    undated: float | None,
    fewest_rows: int,
) -> Panel:
    _require_rows(len(dates), fewest_rows)
    periods = periods_per_year or periods_of(dates, record) or undated
    if periods is None and not isinstance(dates, pd.DatetimeIndex):
        raise DataError(
            "The returns have no dates, so volatility cannot be annualised. "
            "Give periods_per_year: 252 for trading days, 52 for weeks, 12 for months.",
            code="unknown_frequency",
        )
    if periods is None:
        raise DataError(
            "The dates are not evenly daily, weekly, monthly, quarterly or yearly, so volatility cannot be annualised. "
            f"Give the number of rows in a year, such as {option('periods_per_year', 26)} for fortnights.",
            code="unknown_frequency",
        )
    return Panel(values, dates, assets, periods, record.kind == "levels", record.notes, tuple(record.findings), record)


def arranged(frame: pd.DataFrame) -> tuple[Floats, pd.Index, pd.Index, list[Note]]:
    """A frame's values, sorted dates and assets, with notes."""
    if isinstance(frame.columns, pd.MultiIndex) or isinstance(frame.index, pd.MultiIndex):
        raise DataError("The frame has several levels of labels. Give it one row a date and one column an asset.")
    if not frame.empty:
        frame = dated(frame)
    if frame.empty:
        raise DataError(f"There are no values: {counted(len(frame), 'row')} and {counted(frame.shape[1], 'asset')}.")
    require_distinct(frame.columns)
    values, dates, notes = in_date_order(numbers_of(frame), frame.index, frame.columns)
    return values, dates, frame.columns, notes


def screened(
    values: Floats, dates: pd.Index, assets: pd.Index, record: Record, periods_per_year: float | None = None
) -> tuple[Floats, pd.Index, list[Finding], Flags]:
    """Returns on one calendar and without bad ticks, the repairs made, and the assets that ever jump as in a split.

    Values that are not returns raise.
    """
    additive = record.kind == "levels"
    values, dates, filled = without_filling(values, dates, assets, additive)
    low, high = np.minmax(values, axis=0)
    ragged = bool(np.isnan(low).any())
    if ragged:
        low, high = extremes(values)
        if np.isnan(low).all():
            raise DataError("Every value is missing. Check the columns and the range of dates.")
    if np.isinf(low).any() or np.isinf(high).any():
        problem = (
            "That usually comes of dividing by a price of zero. Make it missing, or pass the prices to to_returns."
        )
        refuse_cells(np.isinf(values), values, dates, assets, problem)
    repairs: list[Finding] = []
    if additive:
        require_plausible(values, low, high, dates, assets, additive)
        require_changes(values, low, high, assets)
    else:
        if (low < -0.999).any() and record.kind != "prices":
            values, repairs = without_codes(values, DECIMAL_CODES, dates, assets)
            low, high = extremes(values)
        require_returns(values, low, high, dates, assets, periods_per_year or periods_of(dates, record), record.size)
        values, ticks = without_bad_ticks(values, low, high, dates, assets)
        require_plausible(values, low, high, dates, assets, additive)
        repairs += ticks
    jumping = ((high >= LEAST_SPLIT - 1) | (low <= 1 / LEAST_SPLIT - 1)) & (not additive)
    given = periods_per_year or record.periods_per_year
    values, dates, moved = on_common_calendar(values, dates, additive, given, ragged=ragged)
    if moved:
        known = set(record.findings)
        repairs += [each for each in moved if each not in known]
    return values, dates, [*filled, *repairs], jumping


def extremes(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)


def without_codes(
    values: Floats, codes: tuple[float, ...], dates: pd.Index, assets: pd.Index
) -> tuple[Floats, list[Finding]]:
    """Values with the numbers that stand for "missing" made missing."""
    if not (values < 0.999 * max(codes)).any():
        return values, []
    coded = np.logical_or.reduce([np.abs(values - code) < 1e-7 * abs(code) for code in codes])
    findings = []
    for column in np.flatnonzero(coded.any(axis=0)).tolist():
        rows = np.flatnonzero(coded[:, column])
        detail = f"{values[rows[0], column]:g} in {counted(len(rows), 'row')}"
        findings.append(Finding("missing_code", str(assets[column]), day(dates[int(rows[0])]), detail))
    return (np.where(coded, np.nan, values) if findings else values), findings


def _require_rows(count: int, fewest: int) -> None:
    if count < fewest:
        raise DataError(
            f"Too few rows: {counted(count, 'row')} of returns, where at least {fewest} are needed. "
            "Give a longer history or a wider range of dates.",
            code="too_few_rows",
        )
