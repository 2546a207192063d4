"""Orders of the assets that bring out the blocks in a correlation matrix."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from eigenrisk.data.frames import as_frame, is_square
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.errors import DataError, SettingError, require_choice
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.clustering import TreeMethod, grow_tree, require_tilt
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.shrinkage import unit_diagonal

Order = Literal["dendrogram", "taxonomy", "given"]
_MOST_OPTIMAL = 600
"""The optimal leaf order takes time cubic in the assets."""


@dataclass(frozen=True, eq=False, repr=False)
class Dendrogram:
    """``linkage`` is in SciPy's format, and its leaf ``i`` is ``assets[i]``. ``order`` is the leaves, left to right."""

    linkage: Floats
    assets: pd.Index
    order: pd.Index
    method: str
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        return f"Dendrogram ({self.method}) of {counted(len(self.assets), 'asset')}: {listing(self.order)}"


def dendrogram(
    returns: Returns, *, method: TreeMethod = "ward", groups: Groups | None = None, tilt: float = 0.0
) -> Dendrogram:
    """The tree that ``cluster`` cuts, from returns or from a correlation or covariance matrix.

    Up to 600 assets, its branches are turned so that neighbouring leaves are as near as can be
    (Bar-Joseph, Gifford and Jaakkola, 2001).
    """
    from scipy.cluster.hierarchy import leaves_list, optimal_leaf_ordering
    from scipy.spatial.distance import pdist

    require_choice("method", method, get_args(TreeMethod))
    require_tilt(tilt, method, groups)
    sample = _sample(returns)
    taxonomy = sample.taxonomy(groups)
    tree = grow_tree(sample.z, method, taxonomy.levels if taxonomy else (), tilt)
    if 2 < len(sample.assets) <= _MOST_OPTIMAL:
        tree = optimal_leaf_ordering(tree, pdist(sample.z.T).round(6))  # so that duplicates tie, and go by name
    order = sample.assets[leaves_list(tree)] if len(tree) else sample.assets
    return Dendrogram(tree, sample.assets, order, method, sample.notes)


def order_assets(
    returns: Returns, by: Order = "dendrogram", *, groups: Groups | None = None, method: TreeMethod = "ward"
) -> pd.Index:
    """The assets that can be modelled, in an order for ``correlation.loc[order, order]``.

    Parameters
    ----------
    returns
        Dates x assets, or a correlation or covariance matrix.
    by
        ``"dendrogram"`` follows the leaves of the tree that ``method`` grows, ``"taxonomy"`` sorts by ``groups``
        from coarse to fine and then by name, and ``"given"`` keeps the order of the columns.

    Returns
    -------
    Index
        The names of the assets.

    Examples
    --------
    >>> returns, groups = er.simulate(6, 100)
    >>> er.order_assets(returns, "taxonomy", groups=groups).tolist()
    ['FIN01', 'FIN02', 'FIN03', 'TEC03', 'TEC01', 'TEC02']
    """
    require_choice("by", by, get_args(Order))
    if by == "dendrogram":
        return dendrogram(returns, method=method, groups=groups).order
    sample = _sample(returns)
    if by == "given":
        return sample.assets[sample.restore]
    taxonomy = sample.taxonomy(groups)
    if taxonomy is None:
        raise SettingError("An order by taxonomy needs one. Give groups.")
    return sample.assets[np.argsort(taxonomy.levels[-1].codes, stable=True)]


def _sample(table: Returns) -> SortedReturns:
    """A matrix stands for the series that have its correlations."""
    if isinstance(table, Panel) or not is_square(table):
        return SortedReturns.read(table)
    table = as_frame(table)
    matrix = table.loc[table.columns].to_numpy(dtype=float)
    unusable = ~(matrix.diagonal() > 0)
    if unusable.any() or (unusable := ~np.isfinite(matrix).all(axis=0)).any():
        raise DataError(
            t"The matrix has no correlations for {table.columns[unusable]:assets}. Drop them, or give the returns.",
            code="bad_covariance",
        )
    values, vectors = np.linalg.eigh(unit_diagonal(matrix))
    root = np.vstack([(vectors * np.sqrt(np.maximum(values, 0))).T, np.zeros(len(values))])
    return SortedReturns.of(root * np.sqrt(len(values)) / np.linalg.norm(root, axis=0), table.columns)
