"""Finds factors from the top down, each from what the earlier ones left, and shrinks each to what will last."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.recency import Recency, normalised
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.random_matrix import count_above_edge, noise_left, signal_share
from eigenrisk.linalg.subspace import Leading, leading

_MOST_STRONG, _MOST_IN_GROUP, _MOST_WEAK = 12, 6, 24
_STRONG = 0.75
"""The share of signal from which a component goes before the groups. Groups pin down weaker ones with less noise."""
_MEMBERS_A_FACTOR = 5
_LEAST_SHARE = 0.05
_PASSES = 4
_BETA_GAIN = 0.35


class Factors(NamedTuple):
    loadings: Floats
    """Assets x factors, on the cleaned scale, already shrunk."""
    series: Floats
    """Factors x dates."""


class GroupFactors(NamedTuple):
    depth: int
    group: str
    members: Integers
    factors: Factors


def shares_of(found: Leading, trace: float, effective_rows: float) -> Floats:
    """The share of signal in each of the components above the noise edge; the first always counts."""
    n_assets = len(found.vectors)
    values = found.values[: max(1, min(n_assets, int(effective_rows)) // 2)]
    count = max(1, count_above_edge(values, trace, n_assets, effective_rows))
    noise = noise_left(values, trace, n_assets, effective_rows)[count - 1]
    return signal_share(values[:count], noise, n_assets / effective_rows)


def market_wide(cleaned: Cleaned) -> tuple[Leading, Floats]:
    """The components above the noise edge, the market first, and the share of signal in each."""
    z, weights = cleaned.z, cleaned.weights
    found = leading(z, weights, _MOST_STRONG, cleaned.series, passes=2)
    shares = shares_of(found, np.einsum("ij,ij->j", z, z) @ weights, cleaned.effective_rows)
    return first(found, len(shares)), shares


def first(found: Leading, count: int) -> Leading:
    return Leading(found.values[:count], found.vectors[:, :count], found.series[:count])


def take_strong(z: Floats, found: Leading, shares: Floats) -> tuple[Factors, Floats]:
    """The strong factors, and the residuals that they leave."""
    count = max(1, int(np.count_nonzero(shares > _STRONG)))
    residuals = z.copy()
    return _take(residuals, found.vectors[:, :count], found.series[:count], shares[:count]), residuals


def _take(residuals: Floats, loadings: Floats, series: Floats, shares: Floats) -> Factors:
    """Takes the components' signal out of ``residuals``, in place. Their noise stays, to end as specific risk."""
    if len(shares):
        taken = loadings * (1 - np.sqrt(1 - shares))
        blas.dgemm(-1.0, series.T, taken.T, 1.0, residuals.T, overwrite_c=True)  # no temporary of that size
    return Factors(loadings * np.sqrt(shares), series)


def beta_drift(z: Floats, found: Leading, weights: Floats, recency: Recency) -> Floats:
    """The part of each asset's recent change in market loading that is expected to persist."""
    market = found.series[0]
    recent = normalised(weights / recency.slow * recency.medium) * market
    return np.asarray(_BETA_GAIN * (z @ recent - found.vectors @ (found.series @ recent)) / (recent @ market))


def take_from(residuals: Floats, weights: Floats, most: int, luck: float = 1.0) -> Factors:
    """Up to ``most`` factors of these residuals. ``luck`` widens the noise band as more assets would."""
    n_assets = len(residuals)
    spread = np.sqrt(np.square(residuals) @ weights + 1e-12)[:, None]
    count = min(most, max(1, n_assets // _MEMBERS_A_FACTOR))
    values, vectors, series = leading(residuals / spread, weights, count, passes=_PASSES)
    shares = signal_share(values, (n_assets - values[0]) / (n_assets - 1), luck * n_assets * float(weights @ weights))
    count = int(np.count_nonzero(shares > _LEAST_SHARE))
    return _take(residuals, vectors[:, :count] * spread, series[:count], shares[:count])


def take_groups(residuals: Floats, weights: Floats, levels: tuple[Level, ...], clustered: bool) -> list[GroupFactors]:
    """Each group's factors, coarse levels first. A group with nothing above its noise adds none.

    Clusters were picked because they moved together on these very dates. The best of n chance correlations has a
    square 2 log(n) times the usual one, so their noise band is that much wider.
    """
    found, sizes_above = [], [len(residuals)]
    for depth, level in enumerate(levels):
        for name, members, parent in zip(level.names, level.members, level.parents, strict=True):
            if 1 < len(members) < sizes_above[parent]:
                part = residuals[members]
                luck = 1 + 2 * np.log(len(residuals) / len(members)) if clustered else 1
                factors = take_from(part, weights, _MOST_IN_GROUP, luck)
                if len(factors.series):
                    residuals[members] = part
                    found.append(GroupFactors(depth, name, members, factors))
        sizes_above = [len(members) for members in level.members]
    return found


def take_weak(residuals: Floats, weights: Floats, wanted: bool = True) -> Factors:
    """Themes that cut across the groups."""
    if not wanted or len(residuals) == 1:
        return Factors(np.zeros((len(residuals), 0)), residuals[:0])
    return take_from(residuals, weights, _MOST_WEAK)
