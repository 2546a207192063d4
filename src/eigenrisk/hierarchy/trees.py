"""Dendrograms of standardised returns, in SciPy's linkage format, on the distance sqrt(2 (1 - correlation)).

The distance is that of Mantegna (1999).
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.random_matrix import count_above_edge

Linkage = Literal["ward", "average", "complete", "single"]
_ROWS_AT_ONCE = 256
_SAME_SERIES = 1e-6
"""Assets this near differ by rounding alone, and no cut parts them."""

Adjustment = Callable[[Floats, int], None]
"""Changes, in place, the correlations of some assets from a given one on with all the assets from that one on."""


def linkage_tree(z: Floats, method: str = "ward", adjust: Adjustment | None = None) -> Floats:
    """The exact tree of the columns of ``z``, from one triangle of their correlation matrix."""
    from scipy.cluster.hierarchy import linkage

    size = z.shape[1]
    if size == 1:
        return np.zeros((0, 4))
    require_room(size**2, f"The distances between {size:,} assets", "Ward clustering without a tilt needs none.")
    distances, filled = np.empty(size * (size - 1) // 2), 0
    for start in range(0, size, _ROWS_AT_ONCE):
        block = (z[:, start : start + _ROWS_AT_ONCE].T / (len(z) - 1)) @ z[:, start:]
        if adjust:
            adjust(block, start)
        above = block[np.arange(len(block))[:, None] < np.arange(size - start)]
        distances[filled : filled + len(above)] = np.sqrt(np.maximum(2 - 2 * above, (_SAME_SERIES / 2) ** 2))
        filled += len(above)
    return np.asarray(linkage(distances, method))


def apply_merges(merges: Floats, size: int) -> Integers:
    """The node of the tree that holds each of ``size`` leaves, once its first rows ``merges`` are made."""
    parent = np.arange(size + len(merges))
    parent[merges[:, :2].astype(np.intp)] = size + np.arange(len(merges))[:, None]
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return parent[:size]


def cut(tree: Floats, count: int) -> Integers:
    """Each leaf's cluster, when the last ``count - 1`` merges are left out. Duplicates stay together."""
    size = len(tree) + 1
    duplicates = int(np.cumprod(tree[:, 2] < _SAME_SERIES).sum())
    return np.unique(apply_merges(tree[: max(size - count, duplicates)], size), return_inverse=True)[1]


def most_clusters(n_assets: int, n_periods: int) -> int:
    """The limit on a number of clusters chosen from the data."""
    return min(n_assets // 2, round(2 * n_assets**0.5), n_periods // 2)


def natural_count(ward: Floats, n_periods: int) -> int:
    """How many clusters stand out from noise.

    Half a Ward merge's squared height is the variance of the unit contrast between its two sides. The contrasts are
    orthonormal, so noise cannot take one above the Marchenko-Pastur edge.
    """
    variances, size = ward[::-1, 2] ** 2 / 2, len(ward) + 1
    most = most_clusters(size, n_periods)
    if most <= 1:
        return 1
    return 1 + count_above_edge(variances[: most - 1], float(variances.sum()), size - 1, n_periods - 1)


def renumbered(tree: Floats, leaves: Integers, first_node: int) -> Floats:
    """``tree`` as part of a larger one, where its leaves are the nodes ``leaves`` and its merges start at a node."""
    nodes = np.concatenate([leaves, first_node + np.arange(len(tree))])
    return np.column_stack([nodes[tree[:, :2].astype(np.intp)], tree[:, 2:]])


def lowest_first(merges: Floats, first_node: int) -> Floats:
    """The merges of several trees, which make the nodes from ``first_node`` on, in order of height."""
    order = np.argsort(merges[:, 2], stable=True)
    nodes = np.concatenate([np.arange(first_node), first_node + order.argsort()])
    return np.column_stack([nodes[merges[order, :2].astype(np.intp)], merges[order, 2:]])


def with_sizes(merges: Floats) -> Floats:
    """A whole tree from its merges' children and heights: the last column counts the leaves under each."""
    sizes = [1] * (len(merges) + 1)
    for left, right in merges[:, :2].astype(np.intp).tolist():
        sizes.append(sizes[left] + sizes[right])
    return np.column_stack([np.sort(merges[:, :2], axis=1), merges[:, 2], sizes[len(merges) + 1 :]])
