"""What is wrong or suspicious in a frame of returns, and what is done about it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import listed
from eigenrisk.data.duplicates import copies, indices
from eigenrisk.data.examination import examine
from eigenrisk.data.jumps import kept_jumps
from eigenrisk.data.panel import UNDATED, Panel, Returns
from eigenrisk.data.spans import overdue
from eigenrisk.data.staleness import stale_spells
from eigenrisk.data.universe import delisted_rows, least_rows, never_varying, stale_quotes
from eigenrisk.findings import Finding, counted, day


def audit(returns: Returns, periods_per_year: float | None = None) -> pd.DataFrame:
    """A frame with one row a finding, and the columns ``asset``, ``date``, ``what`` and ``action``.

    It lists what a reader repaired, what models will leave out, and what is kept though it looks wrong. Values that
    cannot be returns raise an error, as they do everywhere.

    Examples
    --------
    >>> returns, _ = er.simulate(5, 100, ragged=False)
    >>> returns.iloc[50, 0] = -0.5
    >>> er.audit(returns)["what"].tolist()
    ['possible split: -50%, like 2-for-1']
    """
    panel = examine(returns, periods_per_year, undated=UNDATED, fewest_rows=1)
    return finding_table(findings_in(panel), panel)


def findings_in(panel: Panel) -> list[Finding]:
    return [
        *_still_present(panel.repairs, panel),
        *kept_jumps(panel.values, panel.dates, panel.assets, additive=panel.additive),
        *copies(panel.values, panel.dates, panel.assets),
        *([] if panel.additive else indices(panel.values, panel.assets)),
        *_histories(panel),
    ]


def finding_table(findings: list[Finding], panel: Panel) -> pd.DataFrame:
    rows = [
        (each.asset, each.date, ": ".join(filter(None, (each.fault, each.detail))), each.action) for each in findings
    ]
    table = pd.DataFrame(rows, columns=["asset", "date", "what", "action"], dtype="str")
    if isinstance(panel.dates, pd.DatetimeIndex):
        table["date"] = pd.to_datetime(table["date"].str[:19], format="ISO8601", errors="coerce")
    return table


def _still_present(findings: Sequence[Finding], panel: Panel) -> list[Finding]:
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
    """Assets that are empty, constant, stale, frozen, gone, new or full of holes."""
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
    gone = (counts > 0) & overdue(values, delisted_rows(panel.periods_per_year))
    # By code: the assets that have the fault, its row, and how many rows it concerns.
    faults = {
        "no_returns": (counts == 0, None, None),
        "constant": (constant, None, None),
        "frozen": (frozen, last_move, last - last_move),
        "delisted": (gone, last, after),
        "short_history": (short, first, counts),
        "gap": (holes.any(axis=0), holes.argmax(axis=0), holes.sum(axis=0)),
        "late_start": ((first > 0) & ~short, first, None),
    }
    assets, dates = panel.assets.tolist(), panel.dates.astype(str).tolist()
    return stale_spells(panel, still, frozen | constant) + [
        Finding(
            code,
            str(assets[at]),
            None if rows is None else dates[rows[at]],
            "" if extent is None else counted(extent[at], "row"),
        )
        for code, (flagged, rows, extent) in faults.items()
        for at in np.flatnonzero(flagged)
    ]
