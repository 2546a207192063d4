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
    quoted: Quoted | None = None
    """Where some rows have no returns, and so no weight: the others."""

    @classmethod
    def of(
        cls, n_periods: int, periods_per_year: float, slow_months: float, fast_months: float, constants: Constants
    ) -> Self:
        slow = _decay(n_periods, max(slow_months * periods_per_year / 12, constants.least_slow_rows))
        fast = _decay(n_periods, max(fast_months * periods_per_year / 12, constants.least_fast_rows))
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
        rows = slice(-stop, None) if self.quoted is None else slice(stop)
        return replace(self, slow=normalised(self.slow[rows]), fast=normalised(self.fast[rows]))

    def on(self, quoted: Quoted) -> Self:
        """With all the weight on the rows that have returns. A hole ages nothing.

        A weekly row covers the time of five daily ones but is the evidence of one, so it counts as the root of five.
        """
        if len(quoted.rows) == len(self.slow):
            return self
        return replace(self, slow=_placed(self.slow, quoted), fast=_placed(self.fast, quoted), quoted=quoted)

    def decay(self, half_life: float) -> Floats:
        """Further weights on the same rows."""
        weights = _decay(len(self.slow), half_life)
        return weights if self.quoted is None else _placed(weights, self.quoted)


def _decay(n_periods: int, half_life: float) -> Floats:
    return normalised(np.maximum(0.5 ** (np.arange(n_periods)[::-1] / half_life), _LEAST_WEIGHT))


def _placed(weights: Floats, quoted: Quoted) -> Floats:
    counts = np.sqrt(quoted.weights)
    ages = (counts[::-1].cumsum()[::-1] - counts).astype(np.intp)
    placed = np.full(len(weights), _LEAST_WEIGHT)
    placed[quoted.rows] = weights[-1 - ages] * counts
    return normalised(placed)
