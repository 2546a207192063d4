"""The default model as a whole: how it forecasts, and what real universes do to it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.estimators.nested.constants import STEPS


@pytest.fixture
def market():
    return er.simulate(150, 504, seed=2, ragged=False)


def annual(returns):
    return returns.std() * np.sqrt(252)


def test_it_beats_shrinkage_and_knows_its_own_risk():
    returns, groups = er.simulate(200, 1300, seed=1)
    lineup = {"nested": er.NestedFactors(), "shrunk": er.NonlinearShrinkage()}
    summary = er.backtest(returns, lineup, groups=groups, window=252, hold=42, n_jobs=1).summary()
    assert summary.loc["nested", "volatility"] < 0.97 * summary.loc["shrunk", "volatility"]
    assert 0.85 < summary.loc["nested", "bias"] < 1.2


def test_the_market_factor_reads_as_a_beta(market):
    model = er.fit(*market)
    assert model.estimator == "NestedFactors"
    assert model.loadings["Market"].mean() == pytest.approx(1)
    average = market[0].mean(axis=1)
    assert model.factor_returns["Market"].corr(average) > 0.97
    assert model.factor_returns["Market"].std() == pytest.approx(average.std(), rel=0.1)


@pytest.mark.parametrize("days", [2, 5, 21])
def test_a_new_listing_borrows_from_its_group(market, days):
    returns, groups = market
    seasoned = er.fit(returns, groups)
    returns.loc[returns.index[:-days], "ENE01"] = np.nan
    model = er.fit(returns, groups)
    peers = groups["sector"] == "Energy"
    assert model.volatilities["ENE01"] == pytest.approx(model.volatilities[peers].median(), rel=0.35)
    correlation = model.correlation()["ENE01"].drop("ENE01")
    assert correlation[peers].mean() > correlation[~peers].mean() + 0.1
    np.testing.assert_allclose(model.volatilities.drop("ENE01"), seasoned.volatilities.drop("ENE01"), rtol=0.08)


@pytest.mark.parametrize("move", [-0.5, -0.9, 1.0, 50.0])
@pytest.mark.parametrize("row", [-1, -200])
def test_one_wild_return_hardly_moves_the_forecast(market, move, row):
    returns, groups = market
    before = er.fit(returns, groups)
    returns.iloc[row, 7] = move
    after = er.fit(returns, groups)
    assert any(note.startswith("Clipped") and returns.columns[7] in note for note in after.notes)
    np.testing.assert_allclose(after.volatilities, before.volatilities, rtol=0.16)
    assert (after.correlation() - before.correlation()).abs().to_numpy().max() < 0.12


def test_splits_missed_on_one_day_do_not_become_a_factor(market):
    returns, groups = market
    victims = returns.columns[:6]
    before = er.fit(returns, groups).correlation().loc[victims, victims]
    returns.loc[returns.index[-30], victims] = -0.5
    assert (er.fit(returns, groups).correlation().loc[victims, victims] - before).abs().to_numpy().max() < 0.08


@pytest.mark.parametrize("noise", [0, 0.002])
def test_share_classes_stay_close_even_without_a_label(market, noise):
    returns, groups = market
    returns = returns.assign(TWIN=returns["FIN03"] + np.random.default_rng(0).normal(0, noise, len(returns)))
    model = er.fit(returns, groups)
    assert 0.95 < model.correlation().loc["TWIN", "FIN03"] < 0.999
    assert "Shared by FIN03, TWIN" in model.factors
    assert "Modelled in the group of a near-identical asset: TWIN." in model.notes


@pytest.mark.parametrize(("volatility", "beta"), [(0.001, 0), (0.05, -0.08), (0.08, 0.05)])
def test_a_bond_or_cash_keeps_its_own_risk(market, volatility, beta):
    returns, groups = market
    own = np.random.default_rng(1).normal(0.04 / 252, volatility / np.sqrt(252), len(returns))
    mixed = returns.assign(BOND=own + beta * returns.mean(axis=1))
    model, stocks = er.fit(mixed, groups), er.fit(returns, groups)
    assert model.volatilities["BOND"] == pytest.approx(annual(mixed["BOND"]), rel=0.15)
    weights = er.min_variance(stocks)
    assert model.volatility(weights) == pytest.approx(stocks.volatility(weights), rel=0.05)


@pytest.mark.parametrize("periods_per_year", [52, 12])
def test_weekly_and_monthly_data(periods_per_year):
    returns, groups = er.simulate(60, 120, periods_per_year=periods_per_year, ragged=False)
    ratio = er.fit(returns, groups).volatilities / (returns.std() * np.sqrt(periods_per_year))
    assert ratio.median() == pytest.approx(1, abs=0.15)


def test_a_yield_curve_keeps_its_spreads():
    rng = np.random.default_rng(0)
    years = np.array([1, 2, 3, 5, 7, 10, 20, 30])
    place = np.linspace(-1, 1, len(years))
    shapes = np.array([np.ones(len(years)), 0.4 * place, 0.2 * (place**2 - 0.4)])
    changes = 0.05 * rng.normal(size=(600, 3)) @ shapes + 0.004 * rng.normal(size=(600, len(years)))
    yields = pd.DataFrame(4 + changes.cumsum(axis=0), pd.bdate_range("2020", periods=600), [f"{y} Yr" for y in years])
    changes = er.to_returns(yields, "levels")
    model = er.fit(changes)
    assert list(model.factors[:2]) == ["Level", "Slope"]
    for book in ({"10 Yr": 1}, {"10 Yr": 1, "2 Yr": -1}, {"7 Yr": 1, "5 Yr": -1}, {"5 Yr": 2, "2 Yr": -1, "10 Yr": -1}):
        assert model.volatility(book) == pytest.approx(annual(changes[list(book)] @ pd.Series(book)), rel=0.2)


def test_calibration_leaves_the_weights_of_levels_in_mixed_units_alone():
    returns = er.simulate(60, 504, ragged=False)[0]
    changes = er.to_returns(((5 + returns.cumsum()) * np.repeat([50, 2, 0.1], 20)), "levels")
    model, plain = er.fit(changes), er.NestedFactors(without=("calibration",)).fit(changes)
    weights = er.min_variance(plain)
    np.testing.assert_allclose(er.min_variance(model), weights, atol=1e-9)
    assert model.volatility(weights) > 1.01 * plain.volatility(weights)


def test_a_shock_to_the_front_of_a_futures_curve_is_not_clipped_into_noise():
    rng = np.random.default_rng(0)
    months = np.arange(24)
    shapes = np.array([np.ones(24), np.exp(-months / 8), np.exp(-months / 2)])
    shocks = rng.standard_t(3, (500, 3)) * [0.008, 0.005, 0.003]
    returns = pd.DataFrame(shocks @ shapes + 2e-4 * rng.normal(size=(500, 24)), pd.bdate_range("2020", periods=500))
    model = er.fit(returns)
    for near in (0, 1, 12):
        assert model.volatility({near: 1, near + 1: -1}) == pytest.approx(
            annual(returns[near] - returns[near + 1]), rel=0.5
        )


def test_factors_keep_their_names_and_signs(market):
    returns, groups = market
    earlier = er.fit(returns.iloc[:-21], groups)
    flipped = earlier.structure.rescaled_factors(np.full(len(earlier.factors), -1.0))
    renamed = type(earlier)(
        **{**vars(earlier), "structure": flipped, "scores": -earlier.scores, "factors": "Old " + earlier.factors}
    )
    fresh, model = er.fit(returns, groups), er.fit(returns, groups, previous=renamed)
    kept = model.factors[model.factors.str.startswith("Old ")]
    assert len(kept) > 0.7 * len(model.factors)
    assert ((model.loadings[kept] * renamed.loadings[kept]).sum() > 0).all()
    np.testing.assert_allclose(model.covariance(), fresh.covariance(), atol=1e-16)
    np.testing.assert_allclose(model.residuals, fresh.residuals, atol=1e-14)


@pytest.mark.parametrize("step", STEPS)
def test_every_step_can_be_left_out(step):
    returns, groups = er.simulate(90, 504, seed=4, ragged=False)
    theme = np.random.default_rng(0).normal(0, 0.004, (504, 1)) * np.linspace(-1, 1, 90)
    returns = (returns + theme).assign(TWIN=lambda frame: frame["TEC01"])
    returns["SHELL"] = np.random.default_rng(1).choice([-0.002, 0, 0.002], 504)
    full, without = er.fit(returns, groups), er.NestedFactors(without=(step,)).fit(returns, groups)
    assert 1e-6 < (without.correlation() - full.correlation()).abs().to_numpy().max() < 0.5


@pytest.mark.parametrize("settings", [{"fast_months": 0}, {"slow_months": 1}, {"without": "calibrate"}, {"depth": 0}])
def test_bad_settings(settings):
    with pytest.raises(er.SettingError):
        er.NestedFactors(**settings)


def test_no_assets_by_assets_matrix():
    returns, groups = er.simulate(6000, 60, ragged=False)
    tracemalloc.start()
    er.min_variance(er.fit(returns, groups))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.25 * 8 * 6000**2


@pytest.mark.parametrize("seed", range(25))
def test_any_small_ragged_panel_gives_a_positive_definite_model(seed):
    rng = np.random.default_rng(seed)
    returns, groups = er.simulate(int(rng.integers(1, 80)), int(rng.integers(5, 90)), seed=seed)
    returns = returns.mask(rng.random(returns.shape) < 0.1).mask(rng.random(returns.shape) < 0.1, 0.0)
    model = er.fit(returns, groups if seed % 2 else None)
    assert np.linalg.eigvalsh(model.correlation())[0] > 1e-5
    assert np.isfinite(model.factor_returns.to_numpy()).all()
