"""Value at risk and expected shortfall: the size comes from the forecast, and the shape from the history."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.risk_model import RiskModel

_DEGREES = 1 / np.linspace(0.01, 0.33, 17)
"""Student's t distributions to weigh up, from almost normal to the fattest whose variance is steady enough to use."""
_HALF_LIFE, _LEAST_HALF_LIFE = 1 / 8, 12
"""Of the volatility that is divided out of the history: in years, and in rows."""
_TO_NORMAL = 0.25
"""The power of the horizon by which tails thin. Clusters of volatility make it slower than for independent days."""
_MOST_DEVIATIONS = 10
"""One return counts for no more than this many volatilities, lest a single jump set the whole shape."""


class TailRisk(NamedTuple):
    """Losses, as positive numbers."""

    value_at_risk: float
    expected_shortfall: float


def tail_risk(
    model: RiskModel, weights: Floats, level: float = 0.99, horizon: int = 1, tails: str = "history"
) -> TailRisk:
    """For an array of weights in the order of the model's assets, over ``horizon`` periods, with a mean of zero."""
    require_level(level)
    require_count("horizon", horizon)
    require_choice("tails", tails, ("history", "normal"))
    if tails == "normal":
        multiples = normal_multiples(level)
    else:
        data = model.standardised
        history = data.quoted.per_period(data.portfolio_returns(weights)[data.quoted.rows])
        [multiples] = tail_multiples(history, model.periods_per_year, [level])
    normal, variance = np.array(normal_multiples(level)), model.for_horizon(horizon).structure.variance(weights)
    losses = (normal + (multiples - normal) * horizon**-_TO_NORMAL) * np.sqrt(variance * horizon)
    # Losses compound on a long book's capital, and against a short one. A hedged book's add up.
    tilt = 0 if model.history.additive else weights.sum() / (np.abs(weights).sum() or 1)
    if abs(tilt) > 1e-6:
        capital = np.abs(weights).sum() / tilt
        # A mean of zero has its median below zero.
        each = (losses + variance * (horizon - 1) / 2 / capital) / capital / horizon
        losses = capital * (1 - np.maximum(1 - each, 0) ** horizon)
    return TailRisk(*losses.tolist())


def normal_multiples(level: float) -> TailRisk:
    quantile = float(special.ndtri(level))
    return TailRisk(quantile, float(np.exp(-(quantile**2) / 2) / np.sqrt(2 * np.pi) / (1 - level)))


def tail_multiples(returns: Floats, periods_per_year: float, levels: Sequence[float]) -> list[TailRisk]:
    """The losses at each level in units of forecast volatility, from one portfolio's past ``returns``, oldest first.

    Each return is divided by the volatility known before it. The worse half of the outcome is fitted with half a
    Student's t, so skew counts too. Degrees of freedom are averaged by likelihood, which steadies short histories.
    """
    shocks = _devolatilised(returns, max(_HALF_LIFE * periods_per_year, _LEAST_HALF_LIFE))
    middle = np.median(shocks)
    losses = middle - shocks[shocks < middle]
    if not len(losses):
        return [normal_multiples(level) for level in levels]
    degrees = _DEGREES
    scale = np.sqrt(np.mean(losses**2) * (degrees - 2) / degrees)
    belief = special.softmax((_log_density(losses[:, None] / scale, degrees) - np.log(scale)).sum(axis=0))
    return [TailRisk(*(_student_tails(level) * scale @ belief - middle).tolist()) for level in levels]


@lru_cache(maxsize=16)
def _student_tails(level: float) -> Floats:
    """The quantile of each of the t distributions, and its mean beyond that."""
    quantile = special.stdtrit(_DEGREES, level)
    beyond = np.exp(_log_density(quantile, _DEGREES)) * (_DEGREES + quantile**2) / (_DEGREES - 1) / (1 - level)
    return np.array([quantile, beyond])


def require_level(level: Hashable) -> None:
    if not (isinstance(level, Real) and 0.5 < float(level) < 1):
        raise SettingError(f"level must be a confidence between 0.5 and 1, such as 0.99, not {level!r}.")


def _devolatilised(returns: Floats, half_life: float) -> Floats:
    """With mean 0 and variance 1, unless the returns never vary."""
    centred = returns - returns.mean()
    overall = np.mean(centred**2)
    if overall == 0:
        return np.zeros(len(returns))
    recent = pd.Series(np.r_[overall, centred[:-1] ** 2]).ewm(halflife=half_life, adjust=False).mean().to_numpy()
    shocks = np.clip(centred / np.sqrt(recent + 1e-6 * overall), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return np.asarray((shocks - shocks.mean()) / shocks.std())


def _log_density(x: Floats, degrees: Floats) -> Floats:
    constant = -special.betaln(degrees / 2, 0.5) - np.log(degrees) / 2
    return np.asarray(constant - (degrees + 1) / 2 * np.log1p(x**2 / degrees))
