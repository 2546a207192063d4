"""Bad ticks: prices that jump and come straight back."""

from itertools import pairwise

import numpy as np
import pandas as pd

from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Floats

TWOFOLD = 1.85
"""A 2-for-1 split, less the day's own move."""
_SURE_JUMP = 4.0
_UNIT_JUMP = 50.0
_LONGEST_UNIT_SLIP = 10


def without_bad_ticks(
    returns: Floats, low: Floats, high: Floats, dates: pd.Index, assets: pd.Index, in_place: bool = False
) -> tuple[Floats, list[Finding]]:
    """Returns as if each bad price had been missing. ``low`` and ``high`` are each column's extremes."""
    repaired, findings = returns, []
    for column in np.flatnonzero((high >= TWOFOLD - 1) & (low <= 1 / TWOFOLD - 1)).tolist():
        rows = np.flatnonzero(~np.isnan(returns[:, column]))
        moves = np.log(np.maximum(1 + returns[rows, column], 1e-300))
        mended = -1
        for out, back in pairwise(_jumps(moves)):
            size = min(abs(moves[out]), abs(moves[back]))
            # Pence quoted as pounds can last some days; any other jump that lasts may be real.
            longest = _LONGEST_UNIT_SLIP if size >= np.log(_UNIT_JUMP) else 1
            if out == mended or back - out > longest or abs(moves[out] + moves[back]) > 0.15 * size:
                continue
            if moves[out : back + 1].min() < np.log(1e-12):  # rounded to -100%, so the way back is lost
                continue
            if repaired is returns and not in_place:
                repaired = returns.copy(order="K")
            repaired[rows[out:back], column] = np.nan
            repaired[rows[back], column] = np.expm1(moves[out : back + 1].sum())
            mended = back
            detail = f"price x{np.exp(moves[out]):.3g} and back"
            findings.append(Finding("bad_tick", str(assets[column]), day(dates[int(rows[out])]), detail))
    return repaired, findings


def _jumps(moves: Floats) -> list[int]:
    """Moves that are fourfold, or match a split in an asset known to be far calmer."""
    size = np.abs(moves)
    jumps = size >= np.log(_SURE_JUMP)
    if np.count_nonzero(size) >= 20:
        like_split = np.abs(size[:, None] - np.log([2, 3])).min(axis=1) < np.log(2 / TWOFOLD)
        jumps = (jumps | like_split) & (size >= 20 * np.median(size[size > 0]))
    return np.flatnonzero(jumps).tolist()
