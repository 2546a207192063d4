"""What is wrong or suspicious in a frame of returns, and what is done about it."""

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import listed, periods_of
from eigenrisk.data.dates import day
from eigenrisk.data.duplicates import copies, indices
from eigenrisk.data.examination import arranged, screened
from eigenrisk.data.frames import as_frame
from eigenrisk.data.panel import UNDATED, Panel
from eigenrisk.data.record import Finding, finding_lines, record_of
from eigenrisk.data.ticks import kept_leaps
from eigenrisk.data.universe import delisted_rows, least_rows, never_varying, stale_quotes
from eigenrisk.errors import counted

_LEFT_OUT = "left out of models"


def audit(returns: object, periods_per_year: float | None = None) -> pd.DataFrame:
    """One row a finding, with the columns ``asset``, ``date``, ``what`` and ``action``.

    It lists what a reader repaired, what models will leave out, and what is kept though it looks wrong. Values that
    cannot be returns raise an error, as they do everywhere.
    """
    record = record_of(returns)
    repairs: list[Finding] = []
    if isinstance(returns, Panel):
        panel = returns
    else:
        values, dates, assets, _ = arranged(as_frame(returns))
        values, dates, repairs, _ = screened(values, dates, assets, record, periods_per_year)
        periods = periods_per_year or periods_of(dates, record) or UNDATED
        panel = Panel(values, dates, assets, periods, record.kind == "levels")
    findings = [
        *repairs,
        *_still_present(record.findings, panel),
        *kept_leaps(panel.values, panel.dates, panel.assets, additive=panel.additive),
        *copies(panel.values, panel.dates, panel.assets),
        *([] if panel.additive else indices(panel.values, panel.assets)),
        *_histories(panel),
    ]
    table = pd.DataFrame(findings, columns=list(Finding._fields), dtype="str")
    if isinstance(panel.dates, pd.DatetimeIndex):
        table["date"] = pd.to_datetime(table["date"].str[:19], format="ISO8601", errors="coerce")
    return table


def summarize(findings: pd.DataFrame) -> list[str]:
    """An audit as one sentence for each kind of finding, with its count and first examples."""
    rows = findings[list(Finding._fields)].astype(object).to_numpy().tolist()
    return finding_lines(
        [
            Finding(None if pd.isna(asset) else asset, None if pd.isna(date) else day(date), what, action)
            for asset, date, what, action in rows
        ]
    )


def _still_present(findings: list[Finding], panel: Panel) -> list[Finding]:
    """A reader's findings, less those on assets and dates that have since been sliced away."""
    assets = {None, *map(str, panel.assets.tolist())}
    findings = [finding for finding in findings if finding.asset in assets]
    if not isinstance(panel.dates, pd.DatetimeIndex):
        return findings
    # The first price and the last folded dates lie just outside the returns.
    margin = pd.Timedelta(days=5 + 366 / panel.periods_per_year)
    first, last = day(panel.dates[0] - margin), day(panel.dates[-1] + margin)
    return [finding for finding in findings if first <= (finding.date or first) <= last]


def _histories(panel: Panel) -> list[Finding]:
    """Assets that are empty, constant, frozen, gone, new or full of holes."""
    values, n_periods = panel.values, len(panel.values)
    quoted = ~np.isnan(values)
    counts, first, after = quoted.sum(axis=0), quoted.argmax(axis=0), quoted[::-1].argmax(axis=0)
    last = n_periods - 1 - after
    holes = listed(quoted) & ~quoted
    (columns, zeros), still = stale_quotes(values, panel.periods_per_year), np.zeros_like(quoted)
    still[:, columns] = zeros
    constant = never_varying(values, counts)
    frozen = still[last, np.arange(len(last))] & ~constant
    last_move = n_periods - 1 - (quoted & ~still)[::-1].argmax(axis=0)
    short = (counts > 0) & (counts < least_rows(panel))
    gone = (counts > 0) & (after >= delisted_rows(panel.periods_per_year))
    # Each fault: the assets that have it, its row, its name, the rows that it concerns, and what is done.
    faults = (
        (counts == 0, None, "no returns", None, _LEFT_OUT),
        (constant, None, "constant series", None, _LEFT_OUT),
        (frozen, last_move, "price stops moving", last - last_move, "left out of forecasts"),
        (gone, last, "history ends early, as if delisted", after, "left out of forecasts"),
        (short, first, "history too short", counts, _LEFT_OUT),
        (
            still.any(axis=0) & ~frozen & ~constant,
            still.argmax(axis=0),
            "stale price",
            still.sum(axis=0),
            "read as a gap",
        ),
        (holes.any(axis=0), holes.argmax(axis=0), "gap", holes.sum(axis=0), "spanned by the next return"),
        ((first > 0) & ~short, first, "history starts late", None, "measured on its own dates"),
    )
    assets, dates = panel.assets.tolist(), panel.dates.astype(str).tolist()
    return [
        Finding(
            str(assets[column]),
            None if rows is None else dates[rows[column]],
            name if extent is None else f"{name}: {counted(extent[column], 'row')}",
            action,
        )
        for flagged, rows, name, extent, action in faults
        for column in np.flatnonzero(flagged)
    ]
