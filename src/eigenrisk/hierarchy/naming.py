"""Readable, distinct names for clusters."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from eigenrisk.hierarchy.levels import Level
from eigenrisk.hierarchy.partitions import group_sums
from eigenrisk.linalg.arrays import Floats, Integers

_MOSTLY = 0.6
"""The share of a cluster's members that a group, or two, must hold to lend it their name."""


def cluster_names(
    z: Floats, assets: Sequence[str], codes: Integers, taxonomy: Sequence[Level] = (), shown: int = 2
) -> list[str]:
    """The group that a cluster mostly is, such as "Banks"; failing that its ``shown`` most central members."""
    sizes, centres = np.bincount(codes), group_sums(z, codes)
    centrality = np.empty(len(codes))
    for start in range(0, len(codes), 1000):
        part = slice(start, start + 1000)
        centrality[part] = np.einsum("ij,ij->j", z[:, part], centres[:, codes[part]]) / len(z)
    ranked = [assets[position] for position in np.lexsort((-centrality.round(9), codes)).tolist()]
    starts = (sizes.cumsum() - sizes).tolist()
    runs = zip(starts, np.minimum(sizes, shown).tolist(), strict=True)
    central = ["/".join(ranked[start : start + count]) for start, count in runs]
    labels = _closest_groups(codes, taxonomy)
    uses, names = Counter(labels), []
    for label, members, size in zip(labels, central, sizes.tolist(), strict=True):
        if size == 1 or label is None:
            names.append(f"{members} {'alone' if size == 1 else 'cluster'}")
        else:
            names.append(label if uses[label] == 1 else f"{label} ({members})")
    return names


def _closest_groups(codes: Integers, taxonomy: Sequence[Level]) -> list[str | None]:
    """Of the groups and pairs of groups that hold most of a cluster, the one that overlaps it best (by Dice)."""
    sizes = np.bincount(codes).tolist()
    best: list[tuple[float, str | None]] = [(0.0, None)] * len(sizes)
    for level in taxonomy:
        group_sizes = np.bincount(level.codes).tolist()
        shared = sparse.csr_array((np.ones(len(codes)), (codes, level.codes)))
        for cluster, size in enumerate(sizes):
            row = slice(shared.indptr[cluster], shared.indptr[cluster + 1])
            ranked = sorted(zip((-shared.data[row]).tolist(), shared.indices[row].tolist(), strict=True))
            named = [(-count, group) for count, group in ranked if level.labelled[group]]
            for groups, brevity in ((named[:1], 1.0), (named[:2], 0.85)):
                held = sum(count for count, _ in groups)
                overlap = brevity * 2 * held / (size + sum(group_sizes[group] for _, group in groups))
                if held >= _MOSTLY * size and overlap > best[cluster][0]:
                    best[cluster] = overlap, " and ".join(level.names[group] for _, group in groups)
    return [label for _, label in best]
