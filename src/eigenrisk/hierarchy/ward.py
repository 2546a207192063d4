"""Ward's (1963) tree at any size: exact while that is affordable, and in time linear in the assets beyond."""

import numpy as np

from eigenrisk.hierarchy.partitions import group_sums
from eigenrisk.hierarchy.trees import apply_merges, linkage_tree, lowest_first, renumbered, with_sizes
from eigenrisk.linalg.arrays import Floats, Integers

MOST_EXACT = 6000
_PIECE = 2500
_CENTROIDS = 4000


def ward_tree(z: Floats) -> Floats:
    return linkage_tree(z) if z.shape[1] <= MOST_EXACT else piecewise_tree(z, _PIECE, _CENTROIDS)


def piecewise_tree(z: Floats, piece: int, n_centroids: int) -> Floats:
    """Ward's lowest merges inside pieces of similar assets, then exact Ward on the ``n_centroids`` clusters left."""
    size = next_node = z.shape[1]
    trees = []
    for members in _pieces(z.T, np.arange(size), piece):
        trees.append(renumbered(linkage_tree(z[:, members]), members, next_node))
        next_node += len(members) - 1
    lower = lowest_first(np.vstack(trees), size)[: size - n_centroids, :3]
    nodes, codes, sizes = np.unique(apply_merges(lower, size), return_inverse=True, return_counts=True)
    centroids = group_sums(z, codes).T / (sizes[:, None] * np.sqrt(len(z) - 1))
    merges = np.vstack([lower, renumbered(weighted_ward(centroids, sizes), nodes, size + len(lower))])
    # Clusters from two pieces can be nearer than the last merge made inside one.
    merges[:, 2] = np.maximum.accumulate(merges[:, 2])
    return with_sizes(merges)


def _pieces(series: Floats, members: Integers, most: int) -> list[Integers]:
    """Halves the rows along their main axis of difference, where that parts them best, until each piece is small."""
    if len(members) <= most:
        return [members]
    points = series[members].astype(np.float32)
    points -= points.mean(axis=0)
    position = np.random.default_rng(0).standard_normal(len(points), dtype=np.float32)
    for _ in range(8):
        position = points @ (position @ points)
        position /= np.linalg.norm(position) or 1
    del points
    order, size = np.argsort(position, stable=True), len(members)
    before = np.arange(size // 4, size - size // 4)
    split = before[np.argmax(position[order].cumsum()[before - 1] ** 2 / (before * (size - before)))]
    return [piece for half in np.split(members[order], [split]) for piece in _pieces(series, np.sort(half), most)]


def weighted_ward(centroids: Floats, sizes: Integers) -> Floats:
    """Children and height of each merge of clusters that start with ``sizes`` members, which SciPy cannot take.

    This is the nearest-neighbour chain algorithm (Murtagh, 1983), with the cost update of Lance and Williams (1967).
    """
    count, weight = len(sizes), sizes.astype(float)
    cost = centroids @ centroids.T
    lengths = cost.diagonal().copy()
    for row, products in enumerate(cost):
        squared_distances = np.maximum(lengths[row] + lengths - 2 * products, 0)
        products[:] = squared_distances * (2 * weight[row] * weight / (weight[row] + weight))
    np.fill_diagonal(cost, np.inf)
    gone, node = np.zeros(count), list(range(count))
    merges, chain = np.empty((count - 1, 3)), list[int]()
    floor = np.zeros(count)
    for step in range(count - 1):
        chain = chain or [int(gone.argmin())]
        while True:
            costs = cost[chain[-1]] + gone
            nearest = int(costs.argmin())
            if len(chain) > 1 and costs[chain[-2]] <= costs[nearest]:
                break
            chain.append(nearest)
        kept, dropped = chain.pop(), chain.pop()
        least = cost[kept, dropped]
        joined = (weight + weight[kept]) * cost[kept] + (weight + weight[dropped]) * cost[dropped] - weight * least
        cost[kept] = cost[:, kept] = joined / (weight + weight[kept] + weight[dropped])
        floor[kept] = max(least, floor[kept], floor[dropped])  # rounding must not put a merge below its children
        merges[step] = node[kept], node[dropped], np.sqrt(floor[kept])
        weight[kept] += weight[dropped]
        node[kept], gone[dropped] = count + step, np.inf
    return lowest_first(merges, count)
