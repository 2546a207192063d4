"""How a model's variances change with the horizon. Its loadings do not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.covariance import FactorCovariance


@dataclass(frozen=True)
class TermStructure:
    """Two variances, of the market and of all else. Each is a lasting level, plus parts that fade.

    As in a component GARCH model (Engle and Lee, 1999), ``k`` days ahead a part is ``persistence**k`` of its size.
    """

    market: tuple[float, ...]
    rest: tuple[float, ...]
    """The lasting level, and then the parts, which may be negative."""
    persistence: tuple[float, ...]
    days: float
    """The horizon, in trading days, that the model's covariance is for."""

    def levels(self, days: float) -> Floats:
        """The two mean variances over the next ``days``."""
        persistence = np.array(self.persistence)
        return np.asarray(
            np.array([self.market, self.rest]) @ np.r_[1, (1 - persistence**days) / (1 - persistence) / days]
        )

    def moved(self, structure: FactorCovariance, market: Flags, days: float) -> tuple[FactorCovariance, Self]:
        """The covariance for another horizon. ``market`` flags the factors that follow the market's variance."""
        return retimed(structure, market, self.levels(days) / self.levels(self.days)), replace(self, days=days)


def retimed(structure: FactorCovariance, market: Flags, ratios: Floats) -> FactorCovariance:
    """With the variances of the market and of all else multiplied by two ``ratios``."""
    scale = np.sqrt(np.where(market[: structure.n_core], *ratios))
    return replace(
        structure,
        core_covariance=structure.core_covariance * np.outer(scale, scale),
        local_variances=structure.local_variances * ratios[1],
        remainder=structure.remainder.scaled(np.full(structure.size, np.sqrt(ratios[1]))),
    )


def trading_days(rows: float, periods_per_year: float) -> float:
    return rows * 252 / periods_per_year
