"""Prices that a deal holds in place, and that are quiet until they jump: shells, and targets of a takeover."""

import numpy as np

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants, fade
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Floats

_FEWEST_ASSETS = 4
_MOST_COMPARED = 1000
"""Quiet assets among which another's like is sought."""
_SECTOR_OF_SHELLS = 10
"""From this size on, a group that mostly looks pinned is no class of pegs."""


def pinned_prices(cleaned: Cleaned, groups: tuple[Level, ...], periods_per_year: float, constants: Constants) -> Floats:
    """For each asset, from 0 to 1: how surely its price is pinned. ``groups`` are the user's.

    Such a price is quiet, ignores the market, and either often stands still or has just gone quiet. Bills, bond funds
    and pegs are told from it by being quieter still, by their group, or by their like in the panel.
    """
    returns, gaps = cleaned.returns, cleaned.gaps
    (n_assets, n_periods), quarter = returns.shape, round(periods_per_year / 4)
    if n_assets < _FEWEST_ASSETS or quarter < 12 or n_periods < quarter or not constants.pinned_variance:
        return np.zeros(n_assets)
    year, month = min(n_periods, 4 * quarter), max(quarter // 4, 6)
    roots, ages = np.sqrt(np.abs(returns[:, -year:])), np.arange(year)[::-1]
    spans = np.column_stack([ages < quarter, ages < month, ages >= month]).astype(float)
    counts = np.tile(spans.sum(axis=0), (n_assets, 1))
    counts[gaps.assets] = gaps.observed[:, -year:] @ spans
    typical = (roots @ spans / np.maximum(counts, 1)) ** 2
    typical = np.where(counts > 0, typical, typical.max(axis=1, keepdims=True))
    recent, latest, earlier = (typical / np.maximum(np.median(typical, axis=0), 1e-300)).T
    recent = np.minimum(recent, 1.3 * latest)  # a few rows are noisy, and must be well below
    quiet = fade(recent, constants.pinned_move)
    if not len(at := np.flatnonzero(quiet)):
        return quiet

    own, observed = returns[at, -quarter:], np.ones((n_assets, quarter), dtype=bool)
    observed[gaps.assets] = gaps.observed[:, -quarter:]
    still = fade(((own == 0) & observed[at]).sum(axis=1) / np.maximum(counts[at, 0], 1), constants.pinned_zeros)
    symptom = np.maximum(still, fade(recent[at] / np.maximum(earlier[at], 1e-9), constants.pinned_fall))
    # Signed square roots, so that no single date decides a correlation.
    damped = np.sign(returns[:, -quarter:]) * roots[:, -quarter:]
    unit, market = _unit_rows(damped[at]), _unit_rows(damped.mean(axis=0, keepdims=True))[0]
    compared = np.argsort(recent[at], stable=True)[:_MOST_COMPARED]
    likeness = unit @ unit[compared].T
    likeness[compared, np.arange(len(compared))] = 0
    volatility = np.sqrt(np.vecdot(returns[at], returns[at]) / gaps.counts(n_assets)[at] * periods_per_year)
    safe = np.maximum(
        fade(likeness.max(axis=1), constants.bond_correlation), fade(volatility, constants.cash_volatility)
    )
    quiet[at] *= symptom * fade(unit @ market, constants.pinned_correlation) * (1 - safe)
    calm = fade(recent, constants.calm_volatility)
    for level in groups:
        sizes = np.bincount(level.codes)
        calm_share, pinned_share = (np.bincount(level.codes, each) / sizes for each in (calm, quiet))
        shells = (sizes >= _SECTOR_OF_SHELLS) & (pinned_share > 0.5)
        quiet *= 1 - (fade(calm_share, constants.calm_group) * (level.labelled & (sizes > 1) & ~shells))[level.codes]
    return quiet


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))
