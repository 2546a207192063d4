"""Finds factors from the top down, each from what the earlier ones left, and shrinks each to what will last."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.recency import Recency, normalised
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.random_matrix import count_above_edge, countable, noise_left, signal_share
from eigenrisk.linalg.subspace import EXACT_UP_TO, Leading, leading, leading_correlated

_MOST_STRONG, _MOST_IN_GROUP, _MOST_WEAK = 12, 6, 24
_STRONG = 0.75
"""The share of signal from which a component goes before the groups. Groups pin down weaker ones with less noise."""
_MEMBERS_A_FACTOR = 5
_LEAST_SHARE = 0.05
_PASSES = 4
_BATCH_ASSETS = 400
"""Few enough for a batch to stay in the processor's cache."""
_BETA_GAIN = 0.35


class Factors(NamedTuple):
    loadings: Floats
    """Assets x factors, on the cleaned scale, already shrunk."""
    series: Floats
    """Factors x dates."""


class GroupFactors(NamedTuple):
    """Factors of groups at one level. The groups' members fill rows of equal length, padded with -1."""

    depth: int
    groups: Integers
    members: Integers
    loadings: Floats
    """Factors x members."""
    series: Floats


def shares_of(found: Leading, trace: float, effective_rows: float) -> Floats:
    """The share of signal in each of the components above the noise edge; the first always counts."""
    n_assets = len(found.vectors)
    values = found.values[: countable(n_assets, effective_rows)]
    count = max(1, count_above_edge(values, trace, n_assets, effective_rows))
    noise = noise_left(values, trace, n_assets, effective_rows)[count - 1]
    return signal_share(values[:count], noise, n_assets / effective_rows)


def market_wide(cleaned: Cleaned) -> tuple[Leading, Floats]:
    """The components above the noise edge, the market first, and the share of signal in each."""
    found = leading(cleaned.z, cleaned.weights, _MOST_STRONG, cleaned.series, passes=2)
    shares = shares_of(found, cleaned.variances.sum(), cleaned.effective_rows)
    return first(found, len(shares)), shares


def first(found: Leading, count: int) -> Leading:
    return Leading(found.values[:count], found.vectors[:, :count], found.series[:count])


def take_strong(z: Floats, found: Leading, shares: Floats) -> tuple[Factors, Floats]:
    """The strong factors, and the residuals that they leave."""
    count = max(1, int(np.count_nonzero(shares > _STRONG)))
    vectors, series, shares = found.vectors[:, :count], found.series[:count], shares[:count]
    residuals = _signal(vectors, shares, series)
    return Factors(vectors * np.sqrt(shares), series), np.subtract(z, residuals, out=residuals)


def _signal(loadings: Floats, shares: Floats, series: Floats) -> Floats:
    """What to subtract so that the components keep only their noise, which ends as specific risk."""
    taken = loadings * (1 - np.sqrt(1 - shares))[..., None, :]
    return np.asarray(taken * series if shares.shape[-1] == 1 else taken @ series)  # one column bypasses BLAS


def beta_drift(z: Floats, found: Leading, weights: Floats, recency: Recency) -> Floats:
    """The part of each asset's recent change in market loading that is expected to persist."""
    market = found.series[0]
    recent = normalised(weights / recency.slow * recency.medium) * market
    return np.asarray(_BETA_GAIN * (z @ recent - found.vectors @ (found.series @ recent)) / (recent @ market))


def take_minor(
    residuals: Floats, weights: Floats, levels: tuple[Level, ...], *, clustered: bool, weak: bool
) -> tuple[list[GroupFactors], Factors]:
    """Takes each group's factors from ``residuals``, coarse levels first, and then themes that cut across the groups.

    A group with nothing above its noise adds none. Clusters were picked because they moved together on these very
    dates. The best of n chance correlations has a square 2 log(n) times the usual one, so their noise band is that
    much wider.
    """
    n_assets, roots = len(residuals), np.sqrt(weights)
    residuals *= roots  # once, so that no group has to weigh its dates
    found, sizes_above = [], np.array([n_assets])
    for depth, level in enumerate(levels):
        sizes = np.bincount(level.codes)
        for groups, members in _batches(level.codes, sizes, (sizes > 1) & (sizes < sizes_above[level.parents])):
            real, stack = members >= 0, residuals[members]
            stack[~real] = 0
            luck = 1 + 2 * np.log(n_assets / sizes[groups, None]) if clustered else 1
            which, loadings, series = _take_from(stack, sizes[groups], roots, _MOST_IN_GROUP, luck)
            residuals[members[real]] = stack[real]
            found.append(GroupFactors(depth, groups[which], members[which], loadings, series))
        sizes_above = sizes
    loadings, series = np.zeros((0, n_assets)), residuals[:0]
    if weak and n_assets > 1:
        _, loadings, series = _take_from(residuals[None], np.array([n_assets]), roots, _MOST_WEAK)
    residuals *= 1 / roots
    return found, Factors(loadings.T, series)


def _take_from(
    stack: Floats, sizes: Integers, roots: Floats, most: int, luck: Floats | float = 1.0
) -> tuple[Integers, Floats, Floats]:
    """Takes up to ``most`` factors from each group's residuals, in place: groups x members x dates, zero-padded.

    Gives each factor's group, loadings and series. ``luck`` widens the noise band as more assets would.
    """
    size = sizes[:, None]
    allowed = np.minimum(np.maximum(size // _MEMBERS_A_FACTOR, 1), most)
    spread, (values, vectors, series) = leading_correlated(stack, roots, int(allowed.max()), _PASSES)
    shares = signal_share(values, (size - values[:, :1]) / (size - 1), luck * size * (roots**2 @ roots**2))
    shares *= (shares > _LEAST_SHARE) & (np.arange(shares.shape[1]) < allowed)
    groups, ranks = shares.nonzero()
    used, loadings = ranks.max(initial=0) + 1, vectors * spread
    stack -= _signal(loadings[:, :, :used], shares[:, :used], series[:, :used])
    return groups, loadings[groups, :, ranks] * np.sqrt(shares[groups, ranks, None]), series[groups, ranks] / roots


def _batches(codes: Integers, sizes: Integers, wanted: Flags) -> Iterator[tuple[Integers, Integers]]:
    """Groups of about one size and their members, so that thousands of small groups take a few array steps."""
    order, starts = np.argsort(codes, stable=True), sizes.cumsum() - sizes
    classes = np.ceil(np.log2(sizes / EXACT_UP_TO))
    for size_class in sorted(set(classes[wanted].tolist())):
        alike = (wanted & (classes == size_class)).nonzero()[0]
        step = max(1, _BATCH_ASSETS // sizes[alike].max())
        for groups in (alike[at : at + step] for at in range(0, len(alike), step)):
            places = np.arange(sizes[groups].max())
            members = order.take(starts[groups, None] + places, mode="clip")
            yield groups, np.where(places < sizes[groups, None], members, -1)
