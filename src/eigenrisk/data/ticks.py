"""Bad ticks: prices that leap and at once come back."""

import numpy as np
import pandas as pd

from eigenrisk.data.dates import day
from eigenrisk.data.record import Finding
from eigenrisk.linalg.arrays import Floats

LEAP = 4.0
"""No move smaller than this factor is ever taken for a bad tick."""
_UNIT_LEAP = 50.0
_LONGEST_UNIT_SLIP = 10


def without_bad_ticks(
    returns: Floats, low: Floats, high: Floats, dates: pd.Index, assets: pd.Index
) -> tuple[Floats, list[Finding]]:
    """Returns as if each bad price had been missing. ``low`` and ``high`` are each column's extremes."""
    repaired, findings = returns, []
    for column in np.flatnonzero((high >= LEAP - 1) & (low <= 1 / LEAP - 1)):
        rows = np.flatnonzero(~np.isnan(returns[:, column]))
        moves = np.log(np.maximum(1 + returns[rows, column], 1e-300))
        usual = np.median(np.abs(moves)) if len(moves) >= 20 else 0.0
        leaps = np.flatnonzero(np.abs(moves) >= max(np.log(LEAP), 15 * usual))
        mended = -1
        for out, back in zip(leaps, leaps[1:], strict=False):
            size = min(abs(moves[out]), abs(moves[back]))
            # Pence quoted as pounds can last some days; any other leap that lasts may be real.
            longest = _LONGEST_UNIT_SLIP if size >= np.log(_UNIT_LEAP) else 1
            if out == mended or back - out > longest or abs(moves[out] + moves[back]) > 0.15 * size:
                continue
            if repaired is returns:
                repaired = returns.copy(order="K")
            repaired[rows[out:back], column] = np.nan
            repaired[rows[back], column] = np.expm1(moves[out : back + 1].sum())
            mended = back
            what = f"bad tick: price x{np.exp(moves[out]):.3g} and back"
            findings.append(Finding(str(assets[column]), day(dates[rows[out]]), what, "dropped"))
    return repaired, findings
