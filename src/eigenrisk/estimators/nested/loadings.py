"""Stage 2 finds factors from the top down, each from what the earlier ones left, and shrinks each to its signal."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.recency import normalised
from eigenrisk.estimators.nested.twins import find_twins, parted
from eigenrisk.hierarchy.levels import Hierarchy, Level
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.random_matrix import count_above_edge, countable, noise_left, signal_share
from eigenrisk.linalg.subspace import EXACT_UP_TO, Leading, leading, random_series

_PASSES = 4
_BATCH_ASSETS = 400
"""Few enough for a batch to stay in the processor's cache."""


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


@dataclass(frozen=True, eq=False)
class Loadings:
    """The slow part of the model, on the cleaned scale."""

    market_wide: Leading
    """The components above the noise edge, the market first."""
    strong: Factors
    weak: Factors
    local: sparse.csc_array
    """Assets x the groups' factors, from coarse to fine."""
    local_series: Floats
    homes: Integers
    """Those factors x 2: each one's level and group."""
    twins: list[Integers]
    residuals: Floats
    hierarchy: Hierarchy | None
    """With twins that the labels had parted in one group."""
    regrouped: list[int]


def find_loadings(
    cleaned: Cleaned, hierarchy: Hierarchy | None, depth: int | None, clustered: bool, constants: Constants
) -> Loadings:
    """``depth`` is how many levels get factors. ``clustered`` says that the groups were found in these returns."""
    z, weights = cleaned.z, cleaned.weights
    wide, shares = market_wide(cleaned, constants)
    strong, residuals = take_strong(z, wide, shares, constants)
    strong.loadings[:, 0] += constants.beta_drift * np.sqrt(shares[0]) * beta_change(cleaned, wide)
    twins = find_twins(z, residuals, weights, constants) if constants.finds_twins else []
    moves = parted(hierarchy, twins, constants) if hierarchy else {}
    if hierarchy and moves:
        hierarchy = hierarchy.take(np.array([moves.get(asset, asset) for asset in range(len(z))]))
    levels = hierarchy.levels[:depth] if hierarchy and constants.most_in_group else ()
    groups, weak = take_minor(residuals, weights, levels, clustered, constants)
    homes = np.array([(each.depth, group) for each in groups for group in each.groups.tolist()], int).reshape(-1, 2)
    order = np.lexsort(homes.T[::-1])
    local = sparse_columns([(each.members, each.loadings) for each in groups], len(z))[:, order]
    series = np.vstack([z[:0], *(each.series for each in groups)])[order]
    return Loadings(wide, strong, weak, local, series, homes[order], twins, residuals, hierarchy, sorted(moves))


def sparse_columns(parts: list[tuple[Integers, Floats]], n_assets: int) -> sparse.csc_array:
    """From pairs of factors x members: who they are, padded with -1, and their loadings."""
    rows = np.concatenate([np.zeros(0, dtype=np.intp), *(members.ravel() for members, _ in parts)])
    entries = np.concatenate([np.zeros(0), *(loadings.ravel() for _, loadings in parts)])
    ends = np.repeat([0, *(at.shape[1] for at, _ in parts)], [1, *(len(at) for at, _ in parts)]).cumsum()
    real = rows >= 0
    return sparse.csc_array((entries[real], rows[real], np.r_[0, real.cumsum()][ends]), shape=(n_assets, len(ends) - 1))


def shares_of(found: Leading, trace: float, effective_rows: float) -> Floats:
    """The share of signal in each of the components above the noise edge; the first always counts."""
    n_assets = len(found.vectors)
    values = found.values[: countable(n_assets, effective_rows)]
    count = max(1, count_above_edge(values, trace, n_assets, effective_rows))
    noise = noise_left(values, trace, n_assets, effective_rows)[count - 1]
    return signal_share(values[:count], noise, n_assets / effective_rows)


def market_wide(cleaned: Cleaned, constants: Constants) -> tuple[Leading, Floats]:
    """The components above the noise edge, the market first, and the share of signal in each."""
    found = leading(cleaned.z, cleaned.weights, constants.most_strong, cleaned.series, passes=2)
    shares = shares_of(found, cleaned.variances.sum(), cleaned.effective_rows)
    return Leading(found.values[: len(shares)], found.vectors[:, : len(shares)], found.series[: len(shares)]), shares


def take_strong(z: Floats, found: Leading, shares: Floats, constants: Constants) -> tuple[Factors, Floats]:
    """The strong factors, and the residuals that they leave."""
    count = max(1, int(np.count_nonzero(shares > constants.strong_signal)))
    vectors, series, shares = found.vectors[:, :count], found.series[:count], shares[:count]
    residuals = _signal(vectors, shares, series)
    return Factors(vectors * np.sqrt(shares), series), np.subtract(z, residuals, out=residuals)


def _signal(loadings: Floats, shares: Floats, series: Floats) -> Floats:
    """What to subtract so that the components keep only their noise, which ends as specific risk."""
    taken = loadings * (1 - np.sqrt(1 - shares))[..., None, :]
    return np.asarray(taken * series if shares.shape[-1] == 1 else taken @ series)  # one column bypasses BLAS


def beta_change(cleaned: Cleaned, found: Leading) -> Floats:
    """Each asset's recent change in market loading."""
    market, recency = found.series[0], cleaned.recency
    recent = normalised(cleaned.weights / recency.slow * recency.medium) * market
    return np.asarray((cleaned.z @ recent - found.vectors @ (found.series @ recent)) / (recent @ market))


def take_minor(
    residuals: Floats, weights: Floats, levels: tuple[Level, ...], clustered: bool, constants: Constants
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
            selection_bias = 1 + 2 * np.log(n_assets / sizes[groups, None]) if clustered else 1
            which, loadings, series = _take_from(
                stack, sizes[groups], roots, constants.most_in_group, constants, selection_bias
            )
            residuals[members[real]] = stack[real]
            found.append(GroupFactors(depth, groups[which], members[which], loadings, series))
        sizes_above = sizes
    loadings, series = np.zeros((0, n_assets)), residuals[:0]
    if constants.most_weak and n_assets > 1:
        _, loadings, series = _take_from(residuals[None], np.array([n_assets]), roots, constants.most_weak, constants)
    residuals *= 1 / roots
    return found, Factors(loadings.T, series)


def _take_from(
    stack: Floats, sizes: Integers, roots: Floats, most: int, constants: Constants, selection_bias: Floats | float = 1.0
) -> tuple[Integers, Floats, Floats]:
    """Takes up to ``most`` factors from each group's residuals, in place: groups x members x dates, zero-padded.

    Gives each factor's group, loadings and series. ``selection_bias`` widens the noise band as more assets would.
    """
    size = sizes[:, None]
    allowed = np.minimum(np.maximum(size // constants.members_per_factor, 1), most)
    spread, count = np.sqrt(np.vecdot(stack, stack) + 1e-12)[:, :, None], min(int(allowed.max()), len(roots))
    start = random_series(count, len(roots)) * roots
    values, vectors, series = leading(stack * (1 / spread), None, count, start, _PASSES)
    shares = signal_share(values, (size - values[:, :1]) / (size - 1), selection_bias * size * (roots**2 @ roots**2))
    shares *= (shares > constants.least_signal) & (np.arange(shares.shape[1]) < allowed)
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
