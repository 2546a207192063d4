import numpy as np
import pandas as pd
import pytest

pytest.importorskip("cvxpy", reason="needs cvxpy and PyPortfolioOpt, which have no build for Python 3.15")

import cvxpy as cp
from pypfopt import EfficientFrontier

import eigenrisk as er
from eigenrisk.interop.cvxpy import annual_variance, volatility


@pytest.fixture(scope="module", params=["NestedFactors", "HPCA", "LedoitWolf"])
def model(request):
    return getattr(er, request.param)().fit(*er.simulate(40, 300))


def test_expressions_give_the_models_risk_and_weights(model):
    weights = cp.Variable(len(model.assets), nonneg=True)
    problem = cp.Problem(cp.Minimize(annual_variance(model, weights)), [cp.sum(weights) == 1])
    problem.solve(cp.CLARABEL)
    np.testing.assert_allclose(weights.value, er.min_variance(model, long_only=True), atol=2e-4)
    expected = model.volatility(pd.Series(weights.value, model.assets))
    assert (problem.value, volatility(model, weights).value) == pytest.approx((expected**2, expected))
    with pytest.raises(er.SettingError, match="one for each asset"):
        volatility(model, cp.Variable(3))


def test_pyportfolioopt_takes_the_covariance(model):
    frontier = EfficientFrontier(None, model.covariance() * model.periods_per_year, solver="CLARABEL")
    np.testing.assert_allclose(pd.Series(frontier.min_volatility()), er.min_variance(model, long_only=True), atol=2e-4)
