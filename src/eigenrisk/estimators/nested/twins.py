"""Twins: assets that are nearly one security, as share classes are."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.hierarchy.levels import Hierarchy, members_of
from eigenrisk.linalg.arrays import Floats, Integers

_BITS, _ORDERS, _MOST_DIFFERING_BITS = 64, 48, 18


@lru_cache(maxsize=4)
def _hyperplanes(n_periods: int) -> tuple[Floats, Floats]:
    """Their normals, and what each one's side is worth in each order."""
    rng = np.random.default_rng(0)
    return rng.standard_normal((n_periods, _BITS)), 0.5 ** rng.permuted(np.tile(np.arange(_BITS), (_ORDERS, 1)), axis=1)


def _similar_pairs(residuals: Floats, weights: Floats) -> tuple[Integers, Integers]:
    """Candidates, without all pairs: similar series fall on one side of most random hyperplanes (Charikar, 2002).

    Sorted by those sides, taken in many orders, they are neighbours in some.
    """
    planes, place_values = _hyperplanes(len(weights))
    sides = residuals @ (planes * np.sqrt(weights)[:, None]) > 0
    order = np.argsort(place_values @ sides.T, axis=1)
    signatures = np.packbits(sides, axis=1).view(np.uint64)[order, 0]
    close = np.bitwise_count(signatures[:, 1:] ^ signatures[:, :-1]) <= _MOST_DIFFERING_BITS
    one, other = order[:, 1:][close], order[:, :-1][close]
    return np.divmod(np.unique(np.minimum(one, other) * len(sides) + np.maximum(one, other)), len(sides))


def find_twins(z: Floats, residuals: Floats, weights: Floats, constants: Constants) -> list[Integers]:
    """Sets of assets that are nearly one security: alike in their returns, and in what the strong factors leave."""
    one, other = _similar_pairs(residuals, weights)
    for values, least in ((residuals, constants.twin_residual_correlation), (z, constants.twin_correlation)):
        parts = np.array_split(np.arange(len(one)), len(one) // 256 + 1)
        alike = [_correlations(values[one[part]], values[other[part]], weights) > least for part in parts]
        one, other = one[np.concatenate(alike)], other[np.concatenate(alike)]
    if not len(one):
        return []
    from scipy.sparse.csgraph import connected_components

    assets, ends = np.unique([one, other], return_inverse=True)
    links = sparse.coo_array((np.ones(len(one)), tuple(ends.reshape(2, -1))), shape=(len(assets), len(assets)))
    return [assets[positions] for positions in members_of(connected_components(links, directed=False)[1])]


def parted(hierarchy: Hierarchy, twins: list[Integers], constants: Constants) -> dict[int, int]:
    """Each share class whose labels part it from the best labelled of its twins, and that twin."""
    codes, moves = hierarchy.levels[-1].codes, dict[int, int]()
    for members in twins:
        if len(members) <= constants.most_share_classes and np.ptp(codes[members]):
            unlabelled = hierarchy.frame.take(members).isna().to_numpy().sum(axis=1)
            host = int(members[np.lexsort((codes[members], unlabelled))[0]])
            moves |= dict.fromkeys(members[codes[members] != codes[host]].tolist(), host)
    return moves


def take_shared(
    residuals: Floats, members: Integers, specific: Floats, weights: Floats, constants: Constants
) -> tuple[Floats, Floats]:
    """Moves what these twins still share out of ``residuals`` and ``specific``, into a factor of unit variance.

    Gives its loadings and its series.
    """
    spread = np.sqrt(np.square(residuals[members]) @ weights + 1e-12)
    unit = residuals[members] / spread[:, None]
    series, size = unit.mean(axis=0), len(members)
    mean_correlation = (size * (series**2 @ weights) - 1) / (size - 1)
    shared = float(np.clip(mean_correlation, 0, constants.most_twin_share))
    residuals[members] -= np.outer(spread * (1 - np.sqrt((1 - shared) / (1 + (size - 1) * shared))), series)
    loadings = np.sqrt(shared * specific[members])
    specific[members] *= 1 - shared
    return loadings, series * np.mean(spread / np.sqrt(specific[members] / (1 - shared)))


def _correlations(one: Floats, other: Floats, weights: Floats) -> Floats:
    return np.asarray((one * other) @ weights / np.sqrt((one**2 @ weights) * (other**2 @ weights) + 1e-300))
