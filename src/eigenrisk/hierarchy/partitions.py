"""What a partition of standardised returns explains, and two ways to find one without a tree."""

import numpy as np
from scipy import sparse

from eigenrisk.hierarchy.levels import members_of
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.eigen import gram_eigenpairs
from eigenrisk.linalg.threads import one_thread

_MOST_PASSES = 50
_CELLS_AT_ONCE = 4_000_000
_MOST_SIGNS = 30


def group_sums(columns: Floats, codes: Integers) -> Floats:
    """Rows x groups: the sum of each group's columns."""
    membership = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return np.asarray(membership @ columns.T).T


@one_thread()
def first_components(z: Floats, groups: list[Integers]) -> tuple[Floats, Floats]:
    """Each group's first eigenvalue, and its factor of unit variance, as dates x groups."""
    values, factors = np.empty(len(groups)), np.empty((len(z), len(groups)), order="F")
    for group, members in enumerate(groups):
        part = z[:, members]
        value, vector = gram_eigenpairs(part, 1)
        values[group] = value[0] / (len(z) - 1)
        factors[:, group] = part @ vector[:, 0] / np.sqrt(values[group])
    return values, factors


def reassigned(z: Floats, codes: Integers) -> Integers:
    """Moves assets between groups while the sum of the groups' first eigenvalues rises. No group is left empty."""
    values, factors = first_components(z, members_of(codes))
    for _ in range(_MOST_PASSES):
        movers, targets = _promising_moves(z, codes, values, factors)
        # Each move is judged alone, so together they may undo each other. Then the better half is tried.
        while len(movers):
            trial, groups = codes.copy(), np.union1d(codes[movers], targets)
            trial[movers] = targets
            members = members_of(trial)
            new_values, new_factors = first_components(z, [members[group] for group in groups])
            if new_values.sum() > values[groups].sum() + 1e-9:
                codes, values[groups], factors[:, groups] = trial, new_values, new_factors
                break
            movers, targets = movers[: len(movers) // 2], targets[: len(movers) // 2]
        if not len(movers):
            break
    return codes


def _promising_moves(z: Floats, codes: Integers, values: Floats, factors: Floats) -> tuple[Integers, Integers]:
    """Assets that are sure to add more to another group than they take from theirs, best first, and those groups."""
    gain, own, target = np.empty(len(codes)), np.empty(len(codes)), np.empty_like(codes)
    for rows in np.array_split(np.arange(len(codes)), 1 + len(codes) * len(values) // _CELLS_AT_ONCE):
        squared, home = (z[:, rows].T @ factors / (len(z) - 1)) ** 2, (np.arange(len(rows)), codes[rows])
        # The top eigenvalue of the 2 x 2 matrix of the group's component and the newcomer, less the group's.
        rise = np.sqrt((values - 1) ** 2 / 4 + values * squared) - (values - 1) / 2
        rise[home] = -np.inf
        gain[rows], target[rows], own[rows] = rise.max(axis=1), rise.argmax(axis=1), squared[home]
    gain -= own * (values[codes] - 1) / np.maximum(values[codes] - own, 1e-12)
    by_fit = np.lexsort((-own.round(10), codes))
    gain[by_fit[np.searchsorted(codes[by_fit], np.arange(len(values)))]] = 0  # each group's best member stays
    movers = np.argsort(gain, stable=True, descending=True)[: np.count_nonzero(gain > 1e-9)]
    return movers, target[movers]


def sign_clusters(z: Floats, counts: tuple[int, ...]) -> list[Integers]:
    """Assets that share their signs in the second, third, ... eigenvectors (Avellaneda and Serur, 2020).

    Each eigenvector splits every cluster in turn, the largest first, until there are as many as were asked for.
    """
    vectors = gram_eigenpairs(z, 1 + min(max(counts), _MOST_SIGNS))[1][:, 1:]
    cuts, codes, used = [], np.zeros(z.shape[1], dtype=np.intp), 0
    for count in counts:
        while (room := count - codes.max() - 1) > 0 and used < vectors.shape[1]:
            vector, sizes = vectors[:, used], np.bincount(codes)
            long = vector * np.sign(vector[np.abs(vector).round(10).argmax()]) > 1e-10
            longs = np.bincount(codes, long)
            divided = np.flatnonzero((longs > 0) & (longs < sizes))
            chosen = divided[np.argsort(sizes[divided], stable=True, descending=True)[:room]]
            codes = np.unique(2 * codes + (long & np.isin(codes, chosen)), return_inverse=True)[1]
            used += len(chosen) == len(divided)
        cuts.append(codes)
    return cuts
