"""Pairs the factors or components of two fits, one to one."""

import numpy as np
from scipy import sparse

from eigenrisk.linalg.arrays import Floats, Integers


def cosines_between[Columns: (Floats, sparse.csc_array)](first: Columns, second: Columns) -> Columns:
    """Between each column of one and each of the other; 0 for an empty column."""
    one, other = (side * np.maximum((side * side).sum(axis=0), 1e-300) ** -0.5 for side in (first, second))
    cosines: Columns = one.T @ other
    return cosines


def best_partners(cosines: Floats | sparse.sparray, least: float = 0.0) -> tuple[Integers, Integers]:
    """Rows and columns, paired one to one, with the largest sum of squared cosines. None is paired below ``least``."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    (n_rows, n_columns), costs = cosines.shape, sparse.csr_array(cosines if least else abs(cosines) + 1e-100, copy=True)
    costs.data = np.where(np.abs(costs.data) < least, 0, 10 - costs.data**2)
    costs.eliminate_zeros()
    # Every row may also go alone, at a little more than the cost of its weakest possible partner.
    alone = (10.001 - least**2) * sparse.eye_array(n_rows)
    rows, columns = min_weight_full_bipartite_matching(sparse.hstack([costs, alone], "csr"))
    return rows[columns < n_columns], columns[columns < n_columns]
