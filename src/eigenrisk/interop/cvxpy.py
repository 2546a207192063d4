"""A model's risk as cvxpy expressions, in factor form.

``weights`` is a vector expression in the order of ``model.assets``. For tracking error, subtract the benchmark from it.
"""

import cvxpy as cp
import numpy as np

from eigenrisk.errors import SettingError
from eigenrisk.model.risk_model import RiskModel


def annual_variance(model: RiskModel, weights: cp.Expression) -> cp.Expression:
    """For objectives. It is annualised because a day's variance is as small as a solver's tolerance."""
    return cp.sum_squares(_independent_risks(model, weights))


def volatility(model: RiskModel, weights: cp.Expression) -> cp.Expression:
    """Annualised, for constraints such as ``volatility(model, weights) <= 0.12``."""
    return cp.norm2(_independent_risks(model, weights))


def _independent_risks(model: RiskModel, weights: cp.Expression) -> cp.Expression:
    if not isinstance(weights, cp.Expression) or weights.shape != model.assets.shape:
        raise SettingError(f"weights must be a vector such as cp.Variable({len(model.assets)}), one for each asset.")
    return model.structure.root().T * np.sqrt(model.periods_per_year) @ weights
