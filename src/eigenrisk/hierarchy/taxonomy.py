"""Trees that lean on a taxonomy: a little, by a tilt, or wholly, as in theory-implied correlation."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from eigenrisk.hierarchy.levels import Level, members_of
from eigenrisk.hierarchy.partitions import group_sums
from eigenrisk.hierarchy.trees import Adjustment, lowest_first, renumbered, with_sizes
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.memory import require_room


def tilted_toward(z: Floats, levels: Sequence[Level], tilt: float) -> Adjustment:
    """Blends each correlation with the share of levels at which the two assets have the same label.

    That share is itself a correlation matrix, so the distance stays Euclidean. Its weight is the square of ``tilt``,
    because its gaps are several times those between real correlations.
    """
    labels = [_filled(z, level) for level in levels]

    def adjust(block: Floats, start: int) -> None:
        block *= 1 - tilt**2
        for codes in labels:
            block += tilt**2 / len(labels) * (codes[start : start + len(block), None] == codes[start:])

    return adjust


def _filled(z: Floats, level: Level) -> Integers:
    """Each asset's group. Unlabelled assets have nothing in common, so each takes the group it moves most like."""
    named = np.flatnonzero(level.labelled)
    codes, unlabelled = level.codes.copy(), ~np.isin(level.codes, named)
    if len(named) and unlabelled.any():
        centres = group_sums(z, codes)[:, named]
        similarity = z[:, unlabelled].T @ centres / np.maximum(np.linalg.norm(centres, axis=0), 1e-12)
        codes[unlabelled] = named[similarity.argmax(axis=1)]
    return codes


def theory_tree(z: Floats, levels: Sequence[Level]) -> Floats:
    """The dendrogram that respects a taxonomy (Lopez de Prado, 2019), on the distance sqrt(2 (1 - correlation)).

    Level by level from the finest, the children of each parent are joined by single linkage, and the distance between
    two groups is the mean over their assets. Merges come in that order, so heights may fall from a level to the next.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    size = z.shape[1]
    require_room(size**2, f"The theory-implied tree of {size:,} assets", "HPCA and the default model need none.")
    distances = z.T @ z
    distances *= -2 / (len(z) - 1)
    distances += 2
    np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
    weights: Floats = np.ones(size)
    merges, nodes, made = [np.zeros((0, 4))], np.arange(size), size
    for parents in [levels[-1].codes, *(level.parents for level in reversed(levels))]:
        families, first = [family for family in members_of(parents) if len(family) > 1], made
        heads = np.empty(parents.max() + 1, dtype=np.intp)
        heads[parents] = nodes
        trees = [np.zeros((0, 4))]
        for family in families:
            means = distances[np.ix_(family, family)] / np.outer(weights[family], weights[family])
            trees.append(renumbered(linkage(squareform(means, checks=False), "single"), nodes[family], made))
            made += len(family) - 1
            heads[parents[family[0]]] = made - 1
        level_merges = np.vstack(trees)
        merges.append(lowest_first(level_merges, first))
        nodes = np.r_[np.arange(first), first + np.argsort(level_merges[:, 2], stable=True).argsort()][heads]
        distances = group_sums(group_sums(distances.T, parents).T, parents)
        weights = np.bincount(parents, weights).astype(float)
    return with_sizes(np.vstack(merges))


def implied_correlation(tree: Floats) -> Callable[[Floats], Floats]:
    """Multiplies by the matrix in which each pair has the correlation whose distance is the height of its first join.

    That matrix is a sum of one constant block for each node, worth the node's correlation less its parent's. In the
    order of the leaves every block is a run, so a product takes two running sums.
    """
    size, children = len(tree) + 1, tree[:, :2].astype(np.intp)
    counts, starts = np.r_[np.ones(size), tree[:, 3]].astype(np.intp), np.zeros(2 * size - 1, dtype=np.intp)
    for node, (left, right) in reversed(list(enumerate(children.tolist(), size))):
        starts[left], starts[right] = starts[node], starts[node] + counts[left]
    steps = np.r_[np.ones(size), 1 - tree[:, 2] ** 2 / 2]
    steps[children] -= steps[size:, None].copy()
    nodes, order = np.tile(np.arange(len(steps)), 2), starts[:size].argsort()
    ends = sparse.csr_array((np.repeat([-1.0, 1.0], len(steps)), (nodes, np.r_[starts, starts + counts])))
    between_sums = -(ends.T * steps @ ends)[:size, 1:].tocsr()
    return lambda x: (between_sums @ x[order].cumsum(axis=0)).cumsum(axis=0)[starts[:size]]
