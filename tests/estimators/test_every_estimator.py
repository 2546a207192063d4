"""What holds for any estimator and the model that it gives."""

import pickle

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.estimators.catalogue import MODELS, estimator_named


@pytest.fixture(params=MODELS)
def estimator(request):
    return estimator_named(request.param)


@pytest.fixture(scope="module")
def market():
    return er.simulate(160, 420, seed=5)


def test_the_parts_add_up_to_the_covariance(estimator, market):
    model = estimator.fit(*market)
    covariance = model.covariance()
    remainder = covariance - model.loadings @ model.factor_covariance @ model.loadings.T
    np.testing.assert_allclose(np.diag(remainder), model.specific_variance, atol=1e-15)
    assert np.linalg.eigvalsh(remainder)[0] > -1e-15
    assert np.linalg.eigvalsh(model.factor_covariance)[0] > -1e-15
    assert model.factors.is_unique
    rebuilt = model.factor_returns @ model.loadings.T + model.residuals
    returns = market[0][model.assets]
    np.testing.assert_allclose(rebuilt, returns - returns.mean(), atol=1e-12)
    assert model.residuals.var().sum() < 0.8 * returns.var().sum()


def test_weights_volatility_and_components_match_dense_algebra(estimator, market):
    model = estimator.fit(*market)
    covariance = model.covariance().to_numpy()
    expected = np.linalg.solve(covariance, np.ones(len(covariance)))
    weights = er.min_variance(model)
    np.testing.assert_allclose(weights, expected / expected.sum(), atol=1e-9)
    assert model.volatility(weights[::-1]) == pytest.approx(np.sqrt(252 / expected.sum()))
    components, correlation = model.components(), model.correlation()
    np.testing.assert_allclose(components.eigenvalues, np.linalg.eigvalsh(correlation)[::-1], atol=1e-9)
    np.testing.assert_allclose(correlation @ components.vectors, components.vectors * components.eigenvalues, atol=1e-9)


@pytest.mark.parametrize("with_groups", [True, False])
def test_order_and_a_common_scale_change_nothing(estimator, market, with_groups):
    returns, groups = market
    model = estimator.fit(returns, groups if with_groups else None)
    shuffled = returns.sample(frac=1, axis=1, random_state=0).iloc[::-1] * 0.25
    other = estimator.fit(shuffled, groups.iloc[::-1] if with_groups else None)
    np.testing.assert_allclose(er.min_variance(other)[model.assets], er.min_variance(model), atol=1e-8)
    assert list(other.factors) == list(model.factors)
    assert ((other.loadings * model.loadings).sum().iloc[:20] > 0).all()


@pytest.mark.parametrize("n_assets", [1, 2, 3, 5])
def test_tiny_universes(estimator, n_assets):
    rng = np.random.default_rng(n_assets)
    returns = 0.01 * (rng.normal(size=(1000, 1)) + rng.normal(size=(1000, n_assets)))
    model = estimator.fit(returns, periods_per_year=252)
    np.testing.assert_allclose(model.volatilities, 0.01 * np.sqrt(2 * 252), rtol=0.15)
    assert er.min_variance(model).sum() == pytest.approx(1)
    assert model.correlation().to_numpy().min() > 0.25


def test_far_more_assets_than_dates(estimator):
    model = estimator.fit(*er.simulate(400, 30, ragged=False))
    if isinstance(estimator, er.Sample):
        with pytest.raises(er.NumericalError, match=r"30 dates cannot pin down 400 assets.*LedoitWolf"):
            er.min_variance(model)
    else:
        assert 0.005 < model.volatility(er.min_variance(model)) < 0.2


def test_a_subset_is_the_same_model(estimator, market):
    model = estimator.fit(*market)
    names = list(model.assets[[7, 3, 50]])
    pd.testing.assert_frame_equal(model.subset(names).covariance(), model.covariance().loc[names, names])
    with pytest.raises(er.DataError, match="NOPE"):
        model.subset(["NOPE"])


def test_a_model_pickles_and_prints(estimator, market):
    model = pickle.loads(pickle.dumps(estimator.fit(*market)))
    assert repr(model).startswith(f"{type(estimator).__name__} model of 152 assets")
    assert model.as_of == market[0].index[-1]


def test_factor_paths_run_at_the_stated_volatility(market):
    paths = er.OrthogonalFactors(3).fit(*market).factor_paths(0.15)
    np.testing.assert_allclose(paths.pct_change().std() * np.sqrt(252), 0.15, rtol=0.02)


def test_prices_passed_as_returns_are_refused(estimator, market):
    with pytest.raises(er.DataError, match="prices"):
        estimator.fit(100 * (1 + market[0]).cumprod())


def test_a_covariance_matrix_passed_as_returns_is_refused(estimator, market):
    with pytest.raises(er.DataError, match="assets x assets"):
        estimator.fit(market[0].dropna(axis=1).cov(), periods_per_year=252)


def test_a_duplicate_is_named_when_it_makes_the_matrix_singular(market):
    returns = market[0].dropna(axis=1).iloc[:, :10]
    with pytest.raises(er.NumericalError, match=f"{returns.columns[3]}, COPY has no risk"):
        er.min_variance(er.Sample().fit(returns.assign(COPY=returns.iloc[:, 3])))


def test_the_summary_gives_each_factors_mean_share_of_variance():
    model = er.fit(*er.simulate(60, 300))
    parts = model.loadings**2 * np.diag(model.factor_covariance)
    expected = parts.div(np.diag(model.covariance()), axis=0).mean()
    expected["Market"] += expected.pop("Market (beta of one)")
    shares = model.summary()["share of variance"]
    np.testing.assert_allclose(shares, expected[shares.index])
    assert shares.is_monotonic_decreasing and len(shares) == (expected > 0).sum()
