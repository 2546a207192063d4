"""The default model, and the names that choose the others."""

from eigenrisk.estimators.hpca import HPCA
from eigenrisk.estimators.orthogonal import OrthogonalFactors
from eigenrisk.model.risk_model import RiskModel


def fit(
    returns: object, groups: object = None, *, periods_per_year: float | None = None, previous: RiskModel | None = None
) -> RiskModel:
    """Fit the default model. The arguments are those of every estimator's ``fit``."""
    estimator = OrthogonalFactors() if groups is None else HPCA()
    return estimator.fit(returns, groups, periods_per_year=periods_per_year, previous=previous)
