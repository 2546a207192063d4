"""Linear constraints as the solvers take them, and what the solvers give back."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from eigenrisk.linalg.arrays import Floats, Integers


class Solution(NamedTuple):
    variables: Floats
    duals: Floats
    """The Lagrange multiplier of each row of the system: the rise in half the variance per unit of its bound."""


class System(NamedTuple):
    """``low <= matrix @ v <= high`` and ``lower <= v <= upper``, where ``v`` starts with the weights.

    The first row is the budget. The named quantities follow, each less its ``offset``.
    """

    matrix: sparse.csr_array
    low: Floats
    high: Floats
    lower: Floats
    upper: Floats
    offsets: Floats

    def on(self, variables: Integers) -> Self:
        """With all other variables at zero."""
        return self._replace(matrix=self.matrix[:, variables], lower=self.lower[variables], upper=self.upper[variables])

    def homogeneous(self, expected_returns: Floats) -> Self:
        """The system in ``k * v`` and a last variable ``k``, scaled so that the expected return is one.

        Its least variance is the highest Sharpe ratio. This is the transformation of Charnes and Cooper (1962).
        """
        count = len(self.lower)
        matrix = sparse.vstack([self.matrix, sparse.eye_array(count)], format="csr")
        # A bound of zero stays a bound, and any other becomes a row.
        low = np.r_[self.low, np.where(self.lower == 0, -np.inf, self.lower)]
        high = np.r_[self.high, np.where(self.upper == 0, np.inf, self.upper)]
        equal = low == high
        above, below = np.flatnonzero(low > -np.inf), np.flatnonzero((high < np.inf) & ~equal)
        unit_return = sparse.csr_array(np.r_[expected_returns, np.zeros(count - len(expected_returns))][None])
        scale = sparse.csr_array(np.r_[0, -low[above], high[below]][:, None])
        return type(self)(
            sparse.hstack([sparse.vstack([unit_return, matrix[above], -matrix[below]]), scale], format="csr"),
            np.r_[1, np.zeros(len(above) + len(below))],
            np.r_[1, np.where(equal[above], 0, np.inf), np.full(len(below), np.inf)],
            np.r_[np.where(self.lower == 0, 0, -np.inf), 0],
            np.r_[np.where(self.upper == 0, 0, np.inf), np.inf],
            np.zeros(0),
        )
