"""The default model in one call."""

from eigenrisk.data.panel import Returns
from eigenrisk.errors import SettingError
from eigenrisk.estimators.base import Estimator
from eigenrisk.estimators.catalogue import MODELS
from eigenrisk.estimators.funds.known import Funds
from eigenrisk.estimators.nested.estimator import NestedFactors
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.model.risk_model import RiskModel


def fit(
    returns: Returns,
    groups: Groups | None = None,
    *,
    funds: Funds | None = None,
    periods_per_year: float | None = None,
    previous: RiskModel | None = None,
) -> RiskModel:
    """Fit the default model, ``NestedFactors()``. The arguments are those of `Estimator.fit`.

    Returns
    -------
    RiskModel
        The covariance per period over the coming month. Its ``notes`` name whatever was left out or assumed.

    Examples
    --------
    >>> returns, groups = er.simulate(60, 400, ragged=False)
    >>> model = er.fit(returns.assign(INDEX=returns.iloc[:, :20].mean(axis=1)), groups)
    >>> model.covariance().shape
    (61, 61)
    >>> len(model.funds["INDEX"])
    20
    """
    if isinstance(groups, Estimator) or (isinstance(groups, str) and groups in MODELS):
        raise SettingError(
            "The second argument is the groups. For another model, use its own fit: HPCA().fit(returns)."
        )
    return NestedFactors().fit(returns, groups, funds=funds, periods_per_year=periods_per_year, previous=previous)
