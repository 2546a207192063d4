"""Which assets have a history that can be modelled. Each one left out is named in a note."""

from dataclasses import replace

import numpy as np

from eigenrisk.data.panel import Panel, counts_of
from eigenrisk.data.spans import overdue
from eigenrisk.errors import DataError
from eigenrisk.findings import Note
from eigenrisk.linalg.arrays import Flags, Floats, Integers


def frozen_rows(periods_per_year: float) -> int:
    """A price that stands still for this many rows is not being quoted: a month, and at least four rows."""
    return max(4, round(periods_per_year / 12))


def delisted_rows(periods_per_year: float) -> int:
    """An asset without a return in this many last rows has stopped trading: two weeks outlasts any holiday."""
    return max(1, round(periods_per_year / 26))


def least_rows(panel: Panel) -> int:
    """The shortest history that says anything about risk: a month, and at least twelve returns if there is room."""
    return max(3, min(max(12, round(panel.periods_per_year / 12)), len(panel.values) // 2))


def _in_runs(flags: Flags, length: int) -> Flags:
    """The entries that belong to a run of at least ``length`` true values down a column."""
    rows = np.arange(len(flags), dtype=np.int32)[:, None]
    before = np.maximum.accumulate(np.where(flags, -1, rows), axis=0)
    after = np.minimum.accumulate(np.where(flags, len(flags), rows)[::-1], axis=0)[::-1]
    return np.asarray(after - before > length)


def stale_quotes(values: Floats, periods_per_year: float) -> tuple[Integers, Flags]:
    """The columns that have long runs of zero returns, and dates x those columns: the zeros in such runs."""
    length = frozen_rows(periods_per_year)
    # Every run of that length holds two neighbouring ones of these rows, so most assets are cleared at a glance.
    quiet = ~(np.abs(values[:: length // 2]) > 0)
    suspects = np.flatnonzero((quiet[1:] & quiet[:-1]).any(axis=0))
    if not len(suspects):
        return suspects, np.zeros((len(values), 0), dtype=bool)
    part = values[:, suspects]
    still, missing = part == 0, np.isnan(part)
    # A holiday does not end a run, but a gap with a zero at its edge is no run either.
    stale = still & _in_runs(still | (missing & ~_in_runs(missing, length // 2)), length)
    found = stale.any(axis=0)
    return suspects[found], stale[:, found]


def usable(panel: Panel, *, live_only: bool = True, least: int | None = None) -> Panel:
    """The assets that can be modelled, safe from later edits, with stale quotes turned into gaps.

    A forecast takes only those that still trade; a description of the past (``live_only=False``) keeps the others.
    """
    safe = panel.pinned is not None and panel.values.flags.f_contiguous
    values = panel.values.view() if safe else np.array(panel.values, order="F")
    least = least or least_rows(panel)
    (columns, zeros), stale = stale_quotes(values, panel.periods_per_year), np.zeros(values.shape[1], dtype=bool)
    if len(columns):
        values, stale[columns] = values.copy(order="F"), True
        values[:, columns] = np.where(zeros, np.nan, values[:, columns])
    count = counts_of(values)
    silent = overdue(values, delisted_rows(panel.periods_per_year)) & live_only
    at_a_standstill = (panel.values[-frozen_rows(panel.periods_per_year) :] == 0).any(axis=0)

    reasons = {
        "no_returns": ("with no returns in these dates", (count == 0) & ~stale),
        "constant": ("whose returns never vary", (stale & (count == 0)) | never_varying(values, count)),
        "frozen": ("whose price has stopped moving", silent & stale & at_a_standstill),
        "delisted": ("with no recent returns (delisted?)", silent),
        "short_history": (f"with fewer than {least} returns", count < least),
    }
    keep, notes = np.ones(len(count), dtype=bool), []
    for code, (reason, applies) in reasons.items():
        if (applies & keep).any():
            names = panel.assets[applies & keep]
            notes.append(Note(code, t"Left out {names:count} {reason}: {names:assets}."))
            keep &= ~applies
    if not keep.any():
        raise DataError(
            f"No asset can be modelled. {' '.join(notes)} Check the data and the range of dates.", code="no_assets"
        )
    if (stale & keep).any():
        notes.append(
            Note(
                "stale",
                t"Prices that stood still for a month or more count as gaps: {panel.assets[stale & keep]:assets}.",
            )
        )
    values.flags.writeable = False
    panel = replace(panel, values=values, pinned=panel.pinned if safe else None).noting(*notes)
    return panel if keep.all() else panel.columns(keep)


def never_varying(values: Floats, count: Integers) -> Flags:
    """Columns whose returns differ by rounding alone, as those of a price that grows at a fixed rate."""
    constant = np.zeros(values.shape[1], dtype=bool)
    suspects = np.flatnonzero(~(np.abs(values[-1] - values[-2:][0]) > 1e-9 * np.abs(values[-1])) & (count > 1))
    highest, lowest = np.fmax.reduce(values[:, suspects], axis=0), np.fmin.reduce(values[:, suspects], axis=0)
    constant[suspects] = highest - lowest <= 1e-9 * np.abs(highest)
    return constant
