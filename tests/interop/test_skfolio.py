import numpy as np
import pytest

import eigenrisk as er

pytest.importorskip("skfolio", reason="needs skfolio, whose cvxpy-base has no build for Python 3.15")

from skfolio import RiskMeasure
from skfolio.model_selection import WalkForward, cross_val_predict
from skfolio.moments import EWMu, ShrunkMu
from skfolio.optimization import MeanRisk
from skfolio.prior import EmpiricalPrior

from eigenrisk.interop.skfolio import RiskCovariance, RiskPrior

ESTIMATORS = [None, er.OrthogonalFactors(3), er.HPCA(), er.LedoitWolf()]


@pytest.fixture(scope="module")
def market():
    return er.simulate(60, 300, seed=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_mean_risk_finds_our_weights_on_ragged_histories(market, estimator):
    returns, groups = market
    model = (estimator.fit if estimator else er.fit)(returns, groups)
    assert len(model.assets) < 60
    expected = er.min_variance(model, long_only=True).reindex(returns.columns, fill_value=0)
    for prior in (
        RiskPrior(estimator, groups),
        EmpiricalPrior(EWMu(min_observations=1), RiskCovariance(estimator, groups)),
    ):
        np.testing.assert_allclose(MeanRisk(prior_estimator=prior).fit(returns).weights_, expected, atol=5e-4)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_the_factor_model_is_the_whole_covariance(market, estimator):
    prior = RiskPrior(estimator, market[1]).fit(market[0])
    distribution = prior.return_distribution_.investable_subset()
    root = distribution.covariance_sqrt
    assert (root.diagonal is None) == bool(prior.model_.structure.remainder.blocks)
    specific = 0 if root.diagonal is None else np.diag(root.diagonal**2)
    np.testing.assert_allclose(
        sum(part @ part.T for part in root.components) + specific, prior.model_.covariance(), atol=1e-11
    )


def test_constraints_by_factor_name_hold_the_exposure_that_risk_reports(market):
    returns, groups = market
    model = er.fit(returns, groups)
    name, returns = model.factors[0], returns[model.assets]
    least = er.risk(model, dict.fromkeys(model.assets, 1 / len(model.assets))).by_factor["exposure"][name]
    prior = RiskPrior(groups=groups, factor_prefix="Factor ")
    fitted = MeanRisk(prior_estimator=prior, linear_constraints=[f"Factor {name} >= {least}"]).fit(returns)
    weights = dict(zip(returns.columns, fitted.weights_, strict=True))
    assert er.risk(model, weights).by_factor["exposure"][name] == pytest.approx(least, rel=1e-4)


def test_walk_forward_with_scenarios_and_another_mean():
    returns, groups = er.simulate(20, 200, ragged=False)
    prior = RiskPrior(er.HPCA(), groups, mu_estimator=ShrunkMu())
    np.testing.assert_allclose(prior.fit(returns).return_distribution_.mu, ShrunkMu().fit(returns).mu_)
    ours, theirs = (
        cross_val_predict(
            MeanRisk(risk_measure=RiskMeasure.CVAR, prior_estimator=each), returns, cv=WalkForward(50, 100)
        )
        for each in (prior, None)
    )
    np.testing.assert_allclose(ours.returns, theirs.returns, atol=1e-6)
