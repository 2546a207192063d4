"""The default model on the books that people hold: horizons, styles and pinned prices, with the answer planted."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main


def frame(values):
    return pd.DataFrame(values, pd.bdate_range("2020", periods=len(values))).add_prefix("S")


def garch_market(seed, n_periods=1000, n_assets=30):
    """Returns, and the market's true variance for each next day."""
    rng, variances, market = np.random.default_rng(seed), [1e-4], []
    for shock in rng.normal(size=n_periods):
        market.append(shock * variances[-1] ** 0.5)
        variances.append(3e-6 + (0.03 + 0.18 * (shock < 0)) * market[-1] ** 2 + 0.85 * variances[-1])
    return frame(np.c_[market] + rng.normal(0, 0.01, (n_periods, n_assets))), np.array(variances[1:])


def test_tomorrows_forecast_follows_a_garch_market_more_closely_with_timing():
    (returns, truth), errors = garch_market(0), []
    for estimator in (er.NestedFactors(), er.NestedFactors(without="timing")):
        models = {row: estimator.fit(returns.iloc[:row]).for_horizon(1) for row in range(600, 1000, 16)}
        ratios = [model.covariance().to_numpy().mean() / (truth[row - 1] + 1e-4 / 30) for row, model in models.items()]
        errors.append(np.mean(np.log(ratios) ** 2))
    assert errors[0] < 0.5 * errors[1]


def test_a_market_without_clusters_is_not_chased():
    rng = np.random.default_rng(0)
    returns = frame(0.01 * (rng.normal(size=(1500, 1)) + rng.normal(size=(1500, 10))))
    tomorrow = [
        er.fit(returns.iloc[:row]).for_horizon(1).covariance().to_numpy().mean() for row in range(1200, 1500, 15)
    ]
    assert np.std(np.log(tomorrow)) / 2 < 0.08


@pytest.fixture(scope="module")
def crash():
    returns = garch_market(1)[0]
    returns.iloc[-6:] += np.c_[[-0.04, 0.03, -0.06, 0.04, -0.07, -0.05]]
    return er.fit(returns)


def test_a_crash_fades_with_the_horizon_and_the_loadings_stay(crash):
    equal = pd.Series(1 / 30, crash.assets)
    volatilities = [crash.for_horizon(rows).volatility(equal) for rows in (1, 5, 21, 252, 2520)]
    assert volatilities == sorted(volatilities, reverse=True) and volatilities[0] > 2 * volatilities[-1]
    assert volatilities[2] == pytest.approx(crash.volatility(equal))
    pd.testing.assert_frame_equal(crash.for_horizon(252).loadings, crash.loadings)
    np.testing.assert_allclose(crash.for_horizon(1).for_horizon(63).covariance(), crash.for_horizon(63).covariance())
    day, year = (er.risk(crash, equal, horizon=rows) for rows in (1, 252))
    assert year.volatility == day.volatility and year.value_at_risk < 0.4 * day.value_at_risk * 252**0.5


def test_horizons_survive_the_file_and_the_command(crash, tmp_path):
    crash.save(tmp_path / "model.zip")
    assert er.load(tmp_path / "model.zip").for_horizon(5).covariance().equals(crash.for_horizon(5).covariance())
    er.write_csv(crash.history.frame(), tmp_path / "returns.csv")
    main(["fit", str(tmp_path / "returns.csv"), "--horizon", "5", "-o", str(tmp_path / "week.zip")])
    np.testing.assert_allclose(er.load(tmp_path / "week.zip").covariance(), crash.for_horizon(5).covariance(), 1e-6)


def test_a_model_without_dynamics_is_its_own_at_every_horizon(market):
    model = er.HPCA().fit(*market)
    assert model.for_horizon(252) is model
    with pytest.raises(er.SettingError, match="horizon"):
        model.for_horizon(0)


def test_a_momentum_book_is_told_its_risk_and_its_name():
    rng, values = np.random.default_rng(0), np.zeros((756, 200))
    for start in range(0, 756, 21):
        ranks = pd.Series(values[max(start - 252, 0) : max(start - 21, 0)].sum(axis=0)).rank(pct=True) - 0.5
        values[start : start + 21] = rng.normal(0, 0.01, (21, 1)) + rng.normal(0, 0.015, (21, 200))
        values[start : start + 21] += np.outer(rng.normal(0, 0.012, 21), ranks)
    returns = frame(values)
    ranks = returns.iloc[-252:-21].sum().rank(pct=True) - 0.5
    book = ranks / ranks.abs().sum() * 2
    truth = np.sqrt(252 * ((0.012 * book @ ranks) ** 2 + 0.015**2 * book @ book))
    risk, blind = er.risk(er.fit(returns), book), er.NestedFactors(without="styles").fit(returns).volatility(book)
    assert risk.volatility == pytest.approx(truth, rel=0.15) and abs(blind - truth) > abs(risk.volatility - truth)
    assert risk.by_factor["risk_share"].idxmax() == "Momentum" and risk.by_factor.loc["Momentum", "risk_share"] > 0.7


def test_styles_leave_minimum_variance_alone():
    market = er.simulate(120, 600, ragged=False)
    both = (er.NestedFactors(without=("timing", *more)).fit(*market) for more in ((), ("styles",)))
    np.testing.assert_allclose(*map(er.min_variance, both), atol=2e-3)


def test_pinned_prices_get_the_risk_of_a_jump_and_safe_assets_stay_quiet():
    (returns, groups), rng = er.simulate(80, 504, ragged=False), np.random.default_rng(0)

    def ticks(start, noise, drift=0.0):
        return pd.Series(np.round(start * np.exp(drift * np.arange(505) + noise), 2)).pct_change().to_numpy()[1:]

    rates = rng.normal(0, 0.002, 505).cumsum()
    safe = {
        "BILL": ticks(91, rng.normal(0, 1e-4, 505), 1e-4),
        "PEG": ticks(78, rng.normal(0, 2e-4, 505)),
        "BOND": ticks(10, 0.8 * rates + rng.normal(0, 3e-4, 505)),
        "NOTE": ticks(12, 0.7 * rates + rng.normal(0, 3e-4, 505)),
    }
    returns = returns.assign(SHELL=ticks(10, rng.normal(0, 0.0015, 505)), **safe)
    returns.iloc[-40:, 0] = rng.normal(0, 0.001, 40)
    model = er.fit(returns, groups)
    (note,) = [note for note in model.notes if note.code == "pinned"]
    assert set(note.assets) == {"SHELL", "TEC01"} and model.volatilities[["SHELL", "TEC01"]].min() > 0.2
    np.testing.assert_allclose(model.volatilities[list(safe)], returns[list(safe)].std() * 252**0.5, rtol=0.35)


def test_a_name_is_carried_over_only_for_the_same_factor():
    returns, groups = er.simulate(150, 900, ragged=False)
    earlier = er.fit(returns.iloc[:600], groups)
    later = er.fit(returns.iloc[300:], groups, previous=earlier)
    table = later.factor_table
    kept = (
        table.index[table["role"].isin(["statistical", "group"])]
        .intersection(earlier.factors)
        .difference(groups.stack())
    )
    assert len(kept) > 3 and later.factor_returns[kept].corrwith(earlier.factor_returns[kept]).min() > 0.7
    plain = er.fit(returns.iloc[300:], groups).factors
    assert {"Momentum", *plain[plain.isin(groups["industry"])]} <= set(later.factors)
