"""Weights for dates, from half-lives in calendar time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenrisk.data.spans import Quoted
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.linalg.arrays import Floats

_LEAST_WEIGHT = 1e-100
"""Weights are divided by, so none is zero."""


def normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True, eq=False)
class Recency:
    """Two sets of weights, oldest date first, each summing to one."""

    slow: Floats
    fast: Floats
    fast_share: float
    even: bool = True
    """False where some rows have no returns, and so no weight."""

    @classmethod
    def of(
        cls, n_periods: int, periods_per_year: float, slow_months: float, fast_months: float, constants: Constants
    ) -> Self:
        age = np.arange(n_periods)[::-1]

        def decay(months: float, least_rows: float) -> Floats:
            return normalised(np.maximum(0.5 ** (age / max(months * periods_per_year / 12, least_rows)), _LEAST_WEIGHT))

        slow, fast = decay(slow_months, constants.least_slow_rows), decay(fast_months, constants.least_fast_rows)
        return cls(slow, fast if constants.follows_fast_weights else slow, constants.fast_share)

    @property
    def forecast(self) -> Floats:
        """Variances follow the recent past, and revert toward the longer one."""
        return self.fast_share * self.fast + (1 - self.fast_share) * self.slow

    @property
    def medium(self) -> Floats:
        return normalised(np.sqrt(self.fast * self.slow))

    def until(self, stop: int) -> Self:
        """The weights as they stood before row ``stop``."""
        rows = slice(-stop, None) if self.even else slice(stop)
        return replace(self, slow=normalised(self.slow[rows]), fast=normalised(self.fast[rows]))

    def on(self, quoted: Quoted) -> Self:
        """With all the weight on the rows that have returns. A hole ages nothing.

        A weekly row covers the time of five daily ones but is the evidence of one, so it counts as the root of five.
        """
        if len(quoted.rows) == len(self.slow):
            return self
        counts = np.sqrt(quoted.weights)
        ages = (counts[::-1].cumsum()[::-1] - counts).astype(np.intp)

        def moved(weights: Floats) -> Floats:
            placed = np.full(len(weights), _LEAST_WEIGHT)
            placed[quoted.rows] = weights[-1 - ages] * counts
            return normalised(placed)

        return replace(self, slow=moved(self.slow), fast=moved(self.fast), even=False)
