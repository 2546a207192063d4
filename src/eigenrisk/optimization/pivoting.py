"""Long-only minimum variance by block principal pivoting (Judice and Pires, 1994), in a few small factorisations."""

import numpy as np
from scipy.linalg import lapack

from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.optimization.system import Solution

_MOST_PIVOTS = 30
_ROUNDING = 1e-10
_SINGULAR = 1e-7
"""The share of an asset's variance that the others leave, below which a factorisation loses too many digits."""


def pivoted(matrix: Floats, caps: Floats, free: Flags, capped: Flags) -> Solution | None:
    """Weights between zero and ``caps`` that sum to one, from a guess at which are inside and which at their caps.

    None where the pivots do not settle, as happens when nearly every holding is at its cap.
    """
    for _ in range(_MOST_PIVOTS):
        weights, inside = np.where(capped, caps, 0), free.nonzero()[0]
        if not len(inside):
            return None
        rows = matrix[inside]
        root, solved, failed = lapack.dposv(rows[:, inside], np.array([np.ones(len(inside)), rows @ weights]).T)
        if failed or (root.diagonal() ** 2 < _SINGULAR * matrix.diagonal()[inside]).any():
            return None
        dual = float((1 - weights.sum() + solved[:, 1].sum()) / solved[:, 0].sum())
        weights[inside] = dual * solved[:, 0] - solved[:, 1]
        reduced_costs = matrix @ weights - dual
        low, high = weights < 0, weights > caps
        released = ~free & (np.where(capped, reduced_costs, -reduced_costs) > _ROUNDING * abs(dual))
        if not (low | high | released).any():
            return Solution(weights, np.array([dual]))
        high &= not low.any()  # short positions inflate the long ones, so caps wait until there are none
        free, capped = (free & ~low & ~high) | released, (capped & ~released) | high
    return None
