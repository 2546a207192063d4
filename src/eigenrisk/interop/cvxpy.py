"""A model's risk as cvxpy expressions, in factor form.

``weights`` is a vector expression in the order of ``model.assets``. For tracking error, subtract the benchmark from it.
"""

import cvxpy as cp
import numpy as np

from eigenrisk.errors import SettingError
from eigenrisk.model.risk_model import RiskModel


def annual_variance(model: RiskModel, weights: cp.Expression) -> cp.Expression:
    """The variance of the portfolio's decimal returns over a year, as a convex scalar expression for objectives.

    It is annualised because a day's variance is as small as a solver's tolerance.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> weights = cp.Variable(6)
    >>> _ = cp.Problem(cp.Minimize(annual_variance(model, weights)), [cp.sum(weights) == 1]).solve()
    >>> np.allclose(weights.value, er.min_variance(model), atol=1e-4)
    True
    """
    return cp.sum_squares(_independent_risks(model, weights))


def volatility(model: RiskModel, weights: cp.Expression) -> cp.Expression:
    """The annualised volatility as a decimal: a convex scalar expression, for constraints such as ``... <= 0.12``.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> first_alone = cp.Constant(np.eye(6)[0])
    >>> bool(np.isclose(volatility(model, first_alone).value, model.volatilities.iloc[0]))
    True
    """
    return cp.norm2(_independent_risks(model, weights))


def _independent_risks(model: RiskModel, weights: cp.Expression) -> cp.Expression:
    if not isinstance(weights, cp.Expression) or weights.shape != model.assets.shape:
        raise SettingError(f"weights must be a vector such as cp.Variable({len(model.assets)}), one for each asset.")
    return model.structure.root().T * np.sqrt(model.periods_per_year) @ weights
