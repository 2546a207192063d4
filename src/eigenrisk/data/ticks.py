"""Bad ticks: prices that leap and at once come back."""

from itertools import pairwise

import numpy as np
import pandas as pd

from eigenrisk.data.dates import day
from eigenrisk.data.record import Finding
from eigenrisk.linalg.arrays import Floats

_LEAST_LEAP = 1.85
_SURE_LEAP = 4.0
_UNIT_LEAP = 50.0
_LONGEST_UNIT_SLIP = 10


def without_bad_ticks(
    returns: Floats, low: Floats, high: Floats, dates: pd.Index, assets: pd.Index
) -> tuple[Floats, list[Finding]]:
    """Returns as if each bad price had been missing. ``low`` and ``high`` are each column's extremes."""
    repaired, findings = returns, []
    for column in np.flatnonzero((high >= _LEAST_LEAP - 1) & (low <= 1 / _LEAST_LEAP - 1)).tolist():
        rows = np.flatnonzero(~np.isnan(returns[:, column]))
        moves = np.log(np.maximum(1 + returns[rows, column], 1e-300))
        mended = -1
        for out, back in pairwise(_leaps(moves)):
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
            findings.append(Finding(str(assets[column]), day(dates[int(rows[out])]), what, "dropped"))
    return repaired, findings


def _leaps(moves: Floats) -> list[int]:
    """Moves that are fourfold, or match a split in an asset known to be far calmer."""
    sizes = np.abs(moves)
    leaps = sizes >= np.log(_SURE_LEAP)
    if np.count_nonzero(sizes) >= 20:
        like_split = np.abs(sizes[:, None] - np.log([2, 3])).min(axis=1) < np.log(2 / _LEAST_LEAP)
        leaps = (leaps | like_split) & (sizes >= 20 * np.median(sizes[sizes > 0]))
    return np.flatnonzero(leaps).tolist()
