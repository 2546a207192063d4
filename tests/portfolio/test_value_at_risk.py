from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import eigenrisk as er
from eigenrisk.portfolio.value_at_risk import tail_multiples


def test_normal_tails(calibrated, book):
    risk = er.risk(calibrated, book, level=0.975, tails="normal")
    losses = stats.norm(scale=risk.volatility / np.sqrt(252))
    assert risk.value_at_risk == pytest.approx(losses.ppf(0.975))
    assert risk.expected_shortfall == pytest.approx(losses.expect(lb=risk.value_at_risk, conditional=True))


def test_losses_scale_with_the_book_and_are_continuous_in_it(calibrated, index):
    index.iloc[0] = 0
    base = er.risk(calibrated, index, horizon=252).value_at_risk
    index.iloc[0] = -1e-9
    assert er.risk(calibrated, 2 * index, horizon=252).value_at_risk == pytest.approx(2 * base)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("horizon", [10, 252])
def test_losses_compound_as_simulated_paths_do(calibrated, index, horizon, side):
    risk = er.risk(calibrated, side * index, level=0.975, horizon=horizon, tails="normal")
    days = np.random.default_rng(0).normal(0, risk.volatility / np.sqrt(252), (40_000, horizon))
    losses = side * (1 - (1 + days).prod(axis=1))
    assert risk.value_at_risk == pytest.approx(np.quantile(losses, 0.975), rel=0.02)
    assert risk.expected_shortfall == pytest.approx(losses[losses > np.quantile(losses, 0.975)].mean(), rel=0.02)


@pytest.mark.parametrize("level", [0.95, 0.99])
@pytest.mark.parametrize("shape", [stats.norm(), stats.t(5), stats.nct(7, -1)], ids=["normal", "fat", "skewed"])
def test_recovers_the_tail_of_a_known_distribution(shape, level):
    quantile = shape.ppf(1 - level)
    expected = (shape.mean() - np.array([quantile, shape.expect(ub=quantile, conditional=True)])) / shape.std()
    assert tail_multiples(shape.rvs(30_000, random_state=0), 252, [level])[0] == pytest.approx(expected, rel=0.05)


def test_changing_volatility_is_not_taken_for_fat_tails():
    returns = np.random.default_rng(0).normal(size=20_000) * np.exp(np.sin(np.arange(20_000) / 400))
    assert -np.quantile(returns, 0.01) / returns.std() > 2.8
    assert tail_multiples(returns, 252, [0.99])[0].value_at_risk == pytest.approx(2.326, rel=0.04)


def test_the_scale_is_the_forecasts(calibrated, book):
    doubled = replace(calibrated, structure=calibrated.structure.scaled(np.full(60, 2.0)))
    assert er.risk(doubled, book).value_at_risk == pytest.approx(2 * er.risk(calibrated, book).value_at_risk)


def test_a_long_only_book_cannot_lose_more_than_it_holds(calibrated):
    assert 0.499 < er.risk(calibrated, {"ENE01": 0.5, "Cash": 0.5}, horizon=25_200).expected_shortfall <= 0.5


@pytest.mark.parametrize("setting", [{"level": 99}, {"level": 0.01}, {"horizon": 0}, {"tails": "t"}])
def test_bad_settings(calibrated, book, setting):
    with pytest.raises(er.SettingError, match=next(iter(setting))):
        er.risk(calibrated, book, **setting)
