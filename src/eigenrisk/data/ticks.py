"""Prices that jump: bad ticks, which come straight back, and splits or splices, which stay."""

from itertools import pairwise

import numpy as np
import pandas as pd

from eigenrisk.data.units import sizes
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Floats

TWOFOLD = 1.85
"""A 2-for-1 split, less the day's own move."""
LEAST_SPLIT = 1.45
"""The same for 3-for-2."""
_SURE_JUMP = 4.0
_UNIT_JUMP = 50.0
_LONGEST_UNIT_SLIP = 10
_SPLITS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])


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


def kept_jumps(values: Floats, dates: pd.Index, assets: pd.Index, *, additive: bool = False) -> list[Finding]:
    """Moves far beyond an asset's usual ones, largest first."""
    large = np.abs(values) > 0 if additive else (values > LEAST_SPLIT - 1) | (values < 1 / LEAST_SPLIT - 1)
    rows, columns = np.nonzero(large)
    jumping, places = np.unique(columns, return_inverse=True)
    own = values[:: len(values) // 500 + 1, jumping]
    usual = np.where(np.count_nonzero(~np.isnan(own), axis=0) >= 20, sizes(own), np.inf if additive else 0)
    jumps = values[rows, columns]
    moves = np.abs(jumps if additive else np.log(np.maximum(1 + jumps, 1e-12)))
    far = np.flatnonzero(moves > (50 if additive else 10) * usual[places])
    names, findings = assets.tolist(), []
    far = far[np.argsort(moves[far], stable=True, descending=True)]
    for at, date in zip(far.tolist(), dates[rows[far]], strict=True):
        if kind := ("extreme_move", f"{jumps[at]:+.4g}") if additive else _kind_of_jump(jumps[at], moves[at]):
            findings.append(Finding(kind[0], str(names[columns[at]]), day(date), kind[1]))
    return findings


def _kind_of_jump(jump: float, move: float) -> tuple[str, str] | None:
    """A finding's code and detail."""
    ratio = _SPLITS[np.abs(np.log(_SPLITS) - move).argmin()]
    if abs(np.log(ratio) - move) < (0.04 if ratio >= 2 else 0.005):
        return "possible_split", f"{jump:+,.0%}, like " + (f"{ratio:g}-for-1" if jump < 0 else f"1-for-{ratio:g}")
    if jump > _UNIT_JUMP:
        return "possible_splice", f"{jump:+,.0%}"
    return ("extreme_move", f"{jump:+,.0%}") if move > np.log(2) else None
