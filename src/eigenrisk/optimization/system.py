"""Linear constraints as the solvers take them, and what the solvers give back."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from eigenrisk.linalg.arrays import Floats, Integers


class Solution(NamedTuple):
    variables: Floats
    prices: Floats
    """For each row of the system: by how much half the variance rises with the bound that holds it."""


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

    def homogeneous(self, gains: Floats) -> Self:
        """The system in ``k * v`` and a last variable ``k``, scaled so that the weights' gain is one.

        Its least variance is the highest ratio of gain to volatility.
        """
        count = len(self.lower)
        matrix = sparse.vstack([self.matrix, sparse.eye_array(count)], format="csr")
        # A bound of zero stays a bound, and any other becomes a row.
        low = np.r_[self.low, np.where(self.lower == 0, -np.inf, self.lower)]
        high = np.r_[self.high, np.where(self.upper == 0, np.inf, self.upper)]
        equal = low == high
        above, below = np.flatnonzero(low > -np.inf), np.flatnonzero((high < np.inf) & ~equal)
        gain = sparse.csr_array(np.r_[gains, np.zeros(count - len(gains))][None])
        scale = sparse.csr_array(np.r_[0, -low[above], high[below]][:, None])
        return type(self)(
            sparse.hstack([sparse.vstack([gain, matrix[above], -matrix[below]]), scale], format="csr"),
            np.r_[1, np.zeros(len(above) + len(below))],
            np.r_[1, np.where(equal[above], 0, np.inf), np.full(len(below), np.inf)],
            np.r_[np.where(self.lower == 0, 0, -np.inf), 0],
            np.r_[np.where(self.upper == 0, 0, np.inf), np.inf],
            np.zeros(0),
        )
