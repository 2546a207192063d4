"""Weights for dates, from half-lives in calendar time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenrisk.linalg.arrays import Floats

_LEAST_SLOW_ROWS = 72
_LEAST_FAST_ROWS = 14
"""Weekly and monthly data would otherwise leave too few rows to estimate from."""
_FAST_SHARE = 0.6


def normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True, eq=False)
class Recency:
    """Two sets of weights, oldest date first, each summing to one."""

    slow: Floats
    fast: Floats

    @classmethod
    def of(cls, n_periods: int, periods_per_year: float, slow_months: float, fast_months: float) -> Self:
        age = np.arange(n_periods)[::-1]

        def decay(months: float, least_rows: int) -> Floats:
            return normalised(np.maximum(0.5 ** (age / max(months * periods_per_year / 12, least_rows)), 1e-100))

        return cls(decay(slow_months, _LEAST_SLOW_ROWS), decay(fast_months, _LEAST_FAST_ROWS))

    @property
    def forecast(self) -> Floats:
        """Variances follow the recent past, and revert toward the longer one."""
        return _FAST_SHARE * self.fast + (1 - _FAST_SHARE) * self.slow

    @property
    def medium(self) -> Floats:
        return normalised(np.sqrt(self.fast * self.slow))

    def until(self, stop: int) -> Self:
        """The weights as they stood before row ``stop``."""
        return type(self)(normalised(self.slow[-stop:]), normalised(self.fast[-stop:]))
