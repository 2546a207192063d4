"""Moves far beyond an asset's usual ones, which stay: possible splits, splices and crashes."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.data.units import medians, sizes
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Flags, Floats, Integers

LEAST_SPLIT = 1.39
"""A 3-for-2 split, less the day's own move."""
SPLITS = np.array([1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 16, 20, 25, 30, 35, 40, 50, 60, 75, 80, 100])
_SPLICE = 50.0
_FAR, _NEAR = 12, 4
"""In an asset's median moves: how large a jump is at least, and how far the day's own move takes it from a ratio."""
_LEEWAY = 0.03, 0.055
"""The least and most that is allowed for the day's own move around 3-for-2, where many crashes lie."""
_NEIGHBOURS, _PEER_ROWS, _PEERS = 30, 250, 5
_SHARED = 1 / 3
"""Peers that make this much of a move share it."""
_INDEX_CORRELATION = 0.95
_INDEX_NAME = re.compile(r"(?i)^\^|(?<![a-z])(?:index|portfolio)(?![a-z])")


class Jump(NamedTuple):
    """A flagged return. ``code`` and ``detail`` are those of its finding."""

    row: int
    column: int
    code: str
    detail: str

    def finding(self, dates: pd.Index, assets: pd.Index) -> Finding:
        return Finding(self.code, str(assets[self.column]), day(dates[self.row]), self.detail)


def kept_jumps(
    values: Floats, dates: pd.Index, assets: pd.Index, among: Flags | None = None, *, additive: bool = False
) -> list[Finding]:
    """`jumps_in` as findings."""
    jumps = _level_jumps(values) if additive else jumps_in(values, assets, among)
    names, days = assets.tolist(), dates[[jump.row for jump in jumps]]
    return [Finding(j.code, str(names[j.column]), day(date), j.detail) for j, date in zip(jumps, days, strict=True)]


def jumps_in(returns: Floats, assets: pd.Index, among: Flags | None = None) -> list[Jump]:
    """The flagged returns of the columns ``among``, largest first. Every column serves as a peer."""
    searched = np.arange(len(assets)) if among is None else np.flatnonzero(among)
    part = returns.T if among is None else returns.T[searched]
    places, rows = np.divmod(np.flatnonzero((part > LEAST_SPLIT - 1) | (part < 1 / LEAST_SPLIT - 1)), len(returns))
    if not len(rows):
        return []
    columns = searched[places]
    jumps = returns[rows, columns]
    moves = log_moves(jumps)
    ratios = _split_ratios(returns, rows, columns, moves)
    extreme = np.abs(moves) > np.log(2)
    extreme[extreme] = np.abs(moves[extreme]) > 10 * _usual_ever(returns, columns[extreme], 0)
    found, names = [], assets.tolist()
    flagged = np.flatnonzero(extreme | (ratios > 0))
    for at in flagged[np.argsort(-np.abs(moves[flagged]), stable=True)].tolist():
        code, detail = "possible_splice" if jumps[at] > _SPLICE else "extreme_move", f"{jumps[at]:+,.0%}"
        if ratios[at] and not _INDEX_NAME.search(str(names[columns[at]])):
            code, detail = "possible_split", f"{detail}, like {split_name(ratios[at] ** -np.sign(moves[at]))}"
        elif not extreme[at]:
            continue
        found.append(Jump(int(rows[at]), int(columns[at]), code, detail))
    return found


def log_moves(returns: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(1 + returns, 1e-12)))


def split_name(ratio: float) -> str:
    """New shares for each old one, as in ``3-for-2`` or ``1-for-10``."""
    more = max(ratio, 1 / ratio)
    old = next((old for old in (1, 2, 3, 4) if abs(more * old - round(more * old)) < 0.005), 0)
    sides = (f"{more * old:.0f}", old) if old else (f"{more:.4g}", 1)
    return "{}-for-{}".format(*(sides if ratio >= 1 else sides[::-1]))


def nearest_split(moves: Floats) -> tuple[Floats, Floats]:
    """For each log move, the nearest usual ratio and how far it is from that."""
    misses = np.abs(np.abs(moves)[:, None] - np.log(SPLITS))
    return SPLITS[misses.argmin(axis=1)], misses.min(axis=1)


def usual_moves(returns: Floats, rows: Integers, columns: Integers) -> Floats:
    """For each cell, the median size of its asset's other returns around that date; 1% if there are none."""
    length = min(2 * _NEIGHBOURS + 1, len(returns))
    around = np.clip(rows - _NEIGHBOURS, 0, len(returns) - length) + np.arange(length)[:, None]
    return np.nan_to_num(sizes(np.where(around == rows, np.nan, returns[around, columns])), nan=0.01)


def _usual_ever(values: Floats, columns: Integers, unknown: float) -> Floats:
    distinct, places = np.unique(columns, return_inverse=True)
    own = values[:: len(values) // 500 + 1, distinct]
    return np.asarray(np.where(np.count_nonzero(~np.isnan(own), axis=0) >= 20, sizes(own), unknown)[places])


def _level_jumps(changes: Floats) -> list[Jump]:
    rows, columns = np.nonzero(np.abs(changes) > 50 * _usual_ever(changes, np.arange(changes.shape[1]), np.inf))
    order = np.argsort(-np.abs(changes[rows, columns]), stable=True)
    cells = zip(rows[order].tolist(), columns[order].tolist(), strict=True)
    return [Jump(row, column, "extreme_move", f"{changes[row, column]:+.4g}") for row, column in cells]


def _split_ratios(returns: Floats, rows: Integers, columns: Integers, moves: Floats) -> Floats:
    """For each jump, the ratio of the split that it looks like once its peers' move is taken out, or 0."""
    usual = usual_moves(returns, rows, columns)
    leeway = np.where(np.abs(moves) > 0.55, np.maximum(_NEAR * usual, 0.04), np.clip(_NEAR * usual, *_LEEWAY))
    # Peers are dear to find, so they are sought only where their move could matter.
    likely = (np.abs(moves) > _FAR * usual) & (nearest_split(moves)[1] < 2 * leeway)
    # A split comes alone, where turmoil brings like moves on the next rows.
    for beside in (rows - 1, rows + 1):
        inside = (beside >= 0) & (beside < len(returns))
        likely[inside] &= ~(np.abs(log_moves(returns[beside[inside], columns[inside]]) / moves[inside]) > 0.6)
    own = np.zeros(len(rows))
    for stretch in np.unique(rows[likely] // _PEER_ROWS).tolist():
        at = np.flatnonzero(likely & (rows // _PEER_ROWS == stretch))
        start = max(min(stretch * _PEER_ROWS, len(returns) - _PEER_ROWS), 0)
        own[at] = _own_moves(returns[start : start + _PEER_ROWS], rows[at] - start, columns[at])
    ratios, misses = nearest_split(own)
    return np.where((misses < leeway) & (np.abs(own) > _FAR * usual), ratios, 0)


def _own_moves(returns: Floats, rows: Integers, columns: Integers) -> Floats:
    """Each jump's log move less what its peers explain; 0 if they share it, or if the asset is their index."""
    moves, each = log_moves(returns[rows, columns]), np.arange(len(rows))
    if returns.shape[1] == 1:
        return moves
    others = log_moves(returns[rows])
    others[each, columns] = np.nan
    calm = np.clip(returns, -0.1, 0.1, dtype=np.float32)
    calm[np.isnan(calm)] = calm[rows, columns] = 0
    scale = np.sqrt(np.einsum("ij,ij->j", calm, calm)) + 1e-12
    own = calm[:, columns]
    correlation = own.T @ calm / scale / scale[columns, None]
    # An inverse fund moves against its peers. A weaker negative correlation is chance.
    closeness = np.where(np.isnan(others), -np.inf, np.where(correlation < -0.5, -correlation, correlation))
    count = min(_PEERS, returns.shape[1] - 1)
    peers = each[:, None], np.argpartition(closeness, -count, axis=1)[:, -count:]
    alike = others[peers] * np.minimum(scale[columns, None] / scale[peers[1]], 10)
    explained = np.nan_to_num(medians((alike * correlation[peers]).T))
    alike *= np.where(correlation[peers] < -0.5, -1, 1)
    # It takes two peers, since one may be another class of the same share.
    second = np.sort(np.nan_to_num(alike / moves[:, None]), axis=1)[:, -min(2, count)]
    shared = np.fmax(second, medians(others.T) / moves) > _SHARED
    # The closest few may miss an industry that falls together, so the closest tenth is asked for a like move.
    related = closeness >= np.sort(closeness, axis=1)[:, [-max(count, returns.shape[1] // 10)]]
    shared |= (related & (others / moves[:, None] > 0.6)).sum(axis=1) >= 2
    rest = calm.sum(axis=1, keepdims=True) - own
    fit = np.einsum("ij,ij->j", own, rest) / scale[columns] / (np.linalg.norm(rest, axis=0) + 1e-12)
    index = (fit > _INDEX_CORRELATION) & (returns.shape[1] > 3) & (len(returns) >= _NEIGHBOURS)
    return np.where(shared | index, 0, moves - explained)


def market_moves(returns: Floats, rows: Integers, columns: Integers) -> Floats:
    """For each cell, the median return of the other assets on its date: what stands in for a flagged return."""
    others = returns[rows]
    others[np.arange(len(rows)), columns] = np.nan
    return np.nan_to_num(medians(others.T))
