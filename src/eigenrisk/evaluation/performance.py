"""What a series of returns earned, and at what risk."""

import numpy as np

from eigenrisk.data.panel import value_paths
from eigenrisk.linalg.arrays import Floats

_ROUNDING = 1e-12


def volatility(returns: Floats, periods_per_year: float) -> float:
    return float(returns.std(ddof=1) * np.sqrt(periods_per_year))


def performance(
    returns: Floats, market: Floats, followed: Floats, risk_free: Floats, periods_per_year: float
) -> dict[str, float]:
    """Annualised figures. A book that lost everything has no ratios: its mean return would say nothing of that."""
    path, root = value_paths(returns, False), np.sqrt(periods_per_year)
    excess, premium, active = returns - risk_free, market - risk_free, returns - followed
    beta = _ratio(np.cov(excess, premium)[0, 1], premium.var(ddof=1), _ROUNDING**2)
    ratios = {
        "sharpe": root * _ratio(excess.mean(), excess.std(ddof=1)),
        "sortino": root * _ratio(excess.mean(), np.sqrt(np.mean(np.minimum(excess, 0) ** 2))),
        "information_ratio": root * _ratio(active.mean(), active.std(ddof=1)),
        "alpha": periods_per_year * (excess.mean() - beta * premium.mean()),
    }
    return {
        "return": path[-1] ** (periods_per_year / len(path)) - 1,
        **(dict.fromkeys(ratios, np.nan) if path[-1] == 0 else ratios),
        "beta": beta,
        "drawdown": (1 - path / np.maximum.accumulate(np.maximum(path, 1))).max(),
    }


def _ratio(numerator: float, denominator: float, least: float = _ROUNDING) -> float:
    return numerator / denominator if denominator > least else np.nan
