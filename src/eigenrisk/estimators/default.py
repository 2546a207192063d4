"""The default model in one call."""

from eigenrisk.estimators.nested.estimator import NestedFactors
from eigenrisk.model.risk_model import RiskModel


def fit(
    returns: object, groups: object = None, *, periods_per_year: float | None = None, previous: RiskModel | None = None
) -> RiskModel:
    """Fit the default model, ``NestedFactors()``. The arguments are those of every estimator's ``fit``."""
    return NestedFactors().fit(returns, groups, periods_per_year=periods_per_year, previous=previous)
