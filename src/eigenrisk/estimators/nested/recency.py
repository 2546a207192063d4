"""Weights for dates, from half-lives in calendar time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.linalg.arrays import Floats


def normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True, eq=False)
class Recency:
    """Two sets of weights, oldest date first, each summing to one."""

    slow: Floats
    fast: Floats
    fast_share: float

    @classmethod
    def of(
        cls, n_periods: int, periods_per_year: float, slow_months: float, fast_months: float, constants: Constants
    ) -> Self:
        age = np.arange(n_periods)[::-1]

        def decay(months: float, least_rows: float) -> Floats:
            return normalised(np.maximum(0.5 ** (age / max(months * periods_per_year / 12, least_rows)), 1e-100))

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
        return type(self)(normalised(self.slow[-stop:]), normalised(self.fast[-stop:]), self.fast_share)
