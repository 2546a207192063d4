"""Each step of the default model, on data where the right answer is planted."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from eigenrisk.components.group_labels import label_inside
from eigenrisk.estimators.nested import calibration, twins, variances
from eigenrisk.estimators.nested import loadings as factors
from eigenrisk.estimators.nested.cleaning import clean, per_period, robust_volatility
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance

N, T = 120, 500
CONSTANTS = Constants()
NO_WEAK = Constants(most_weak=0)
RECENCY = Recency.of(T, 252, 10, 1.5, CONSTANTS)
FLAT = np.full(T, 1 / T)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def market(rng):
    """Assets x dates: a beta of one, and specific volatility of 1%."""
    return 0.01 * (rng.normal(size=T) + rng.normal(size=(N, T)))


def cleaned_from(values, levels=()):
    return clean(values.T, levels, RECENCY, CONSTANTS)


def levels_of(*columns):
    return Hierarchy(pd.DataFrame(np.column_stack(columns).astype(str))).levels


@pytest.mark.parametrize(
    ("periods_per_year", "slow", "fast"), [(252, 210, 42), (365, 365 / 1.2, 365 / 6), (12, 72, 14)]
)
def test_half_lives_are_in_calendar_time_with_a_floor(periods_per_year, slow, fast):
    recency = Recency.of(100, periods_per_year, 10, 2, CONSTANTS)
    assert np.log(2) / np.log(recency.slow[1] / recency.slow[0]) == pytest.approx(slow)
    assert np.log(2) / np.log(recency.fast[1] / recency.fast[0]) == pytest.approx(fast)
    np.testing.assert_allclose(recency.until(60).forecast, Recency.of(60, periods_per_year, 10, 2, CONSTANTS).forecast)


def test_only_an_unmistakable_mean_is_removed(market, rng):
    market[0] = 2e-4 + 1e-5 * rng.normal(size=T)
    market[1, 10:13] = np.nan
    returns, _ = per_period(market.T, (), CONSTANTS)
    assert returns[0].mean() == pytest.approx(0, abs=1e-12)
    np.testing.assert_array_equal(returns[2:], market[2:])
    assert returns[1, 10:14].tolist() == [0, 0, 0, market[1, 13] / 2]


def test_robust_volatility_ignores_an_outlier_and_keeps_rare_trades(market):
    market[0, 250] = 300
    market[1] *= np.arange(T) % 10 == 0
    volatility = robust_volatility(*per_period(market.T, (), CONSTANTS), FLAT, CONSTANTS)
    assert volatility[0] == pytest.approx(0.0141, rel=0.5)
    np.testing.assert_allclose(volatility[1:], np.sqrt((market[1:] ** 2).mean(axis=1)))


def test_cleaning_clips_an_outlier_but_not_a_crash(market):
    market[0, 100] = 0.09
    market[:, 200] -= 0.07
    cleaned = cleaned_from(market)
    clipped = cleaned.z * cleaned.scale[:, None]
    assert clipped[0, 100] < 0.05
    assert clipped[:, 200].mean() == pytest.approx(market[:, 200].mean(), rel=0.02)
    assert np.median(cleaned.scale) == pytest.approx(0.01, rel=0.06)


def test_turbulent_dates_count_less(market, rng):
    market[:, 300:320] += 0.02 * rng.normal(size=(N, 20))
    discount = cleaned_from(market).weights / RECENCY.slow
    assert discount[300:320].mean() < 0.4 * discount[:300].mean()


def test_a_gap_is_filled_from_the_finest_group_that_is_large_enough(market, rng):
    group = np.arange(N) % 4
    shocks = 0.02 * rng.normal(size=(4, T))
    market += shocks[group]
    market[1, :-10] = np.nan
    cleaned = cleaned_from(market, levels_of(group, np.arange(N) // 8))
    assert np.corrcoef(cleaned.z[1, :-10], shocks[1, :-10])[0, 1] > 0.8


def test_strong_factors_leave_white_noise(market):
    cleaned = cleaned_from(market)
    strong, residuals = factors.take_strong(cleaned.z, *factors.market_wide(cleaned, CONSTANTS), CONSTANTS)
    assert len(strong.series) == 1
    assert np.linalg.eigvalsh(np.corrcoef(residuals))[-1] < 1.05 * (1 + np.sqrt(N / T)) ** 2


def test_beta_drift_follows_part_of_a_change(rng):
    common = 0.01 * rng.normal(size=T)
    values = common + 0.005 * rng.normal(size=(N, T))
    values[:10, -100:] += common[-100:]
    cleaned = cleaned_from(values)
    wide, _ = factors.market_wide(cleaned, CONSTANTS)
    wide = wide._replace(vectors=wide.vectors[:, :1], series=wide.series[:1])
    change = CONSTANTS.beta_drift * factors.beta_change(cleaned, wide) / wide.vectors[:, 0]
    assert change[:10].min() > 0.04
    assert np.abs(change[10:]).mean() < 0.02


def test_only_a_group_with_something_in_common_gets_a_factor(rng):
    residuals = rng.normal(size=(60, T))
    residuals[:20] += rng.normal(size=T)
    found, _ = factors.take_minor(residuals, FLAT, levels_of(np.arange(60) // 20), False, NO_WEAK)
    ((_, groups, _, loadings, series),) = found
    assert groups.tolist() == [0]
    assert np.mean(loadings**2 * series.var()) == pytest.approx(1, rel=0.15)
    assert np.abs(np.corrcoef(residuals[:20])[np.triu_indices(20, 1)].mean()) < 0.02


def test_a_weak_theme_across_groups_is_found(rng):
    theme = rng.normal(size=N)
    residuals = rng.normal(size=(N, T)) + 0.2 * np.outer(theme, rng.normal(size=T))
    _, (loadings, _) = factors.take_minor(residuals, FLAT, (), False, CONSTANTS)
    assert abs(np.corrcoef(loadings[:, 0], theme)[0, 1]) > 0.9


def test_volatility_rises_more_after_falls(rng):
    series = rng.normal(size=(1, T))
    series[0, -5:] = 4

    def variance(sign):
        return variances.strong_covariance(factors.Factors(np.ones((3, 1)), sign * series), RECENCY, T, CONSTANTS)[
            0
        ].item()

    assert variance(-1) > 1.4 * variance(1) > 1.4


def test_jumps_are_put_back_and_partly_shared(rng):
    unclipped = rng.normal(size=(N, T))
    unclipped[:60, ::100] = 7
    expected = (unclipped**2).mean()
    gaps = per_period(unclipped.T, (), CONSTANTS)[1]
    ratio = variances.jump_ratio(unclipped, np.ones(N), gaps, FLAT, np.ones(N, dtype=bool), CONSTANTS)
    assert ratio.mean() == pytest.approx(expected, rel=0.01)
    assert 1.03 < ratio[60:].mean() < ratio[:60].mean() < 1.46


def test_twins_are_found_among_thousands(rng):
    residuals = rng.normal(size=(3000, T))
    residuals[2000:2020] = residuals[:20] + 0.25 * rng.normal(size=(20, T))
    residuals[2500] = residuals[0]
    found = sorted(members.tolist() for members in twins.find_twins(residuals, residuals, FLAT, CONSTANTS))
    assert found == [[0, 2000, 2500], *([i, 2000 + i] for i in range(1, 20))]


def test_what_twins_share_becomes_a_factor(rng):
    residuals = 3 * rng.normal(size=T) + rng.normal(size=(2, T))
    specific = np.full(2, 10.0)
    loadings, _ = twins.take_shared(residuals, np.arange(2), specific, FLAT, CONSTANTS)
    np.testing.assert_allclose(np.outer(loadings, loadings) + np.diag(specific), [[10, 9], [9, 10]], rtol=0.02)
    assert abs(np.corrcoef(residuals)[0, 1]) < 0.01


def test_residual_correlations_are_kept_only_if_real(rng):
    residuals = rng.normal(size=(10, T))
    assert (
        abs(variances.linked_remainder(residuals, FLAT, np.ones(10), CONSTANTS).blocks[0].matrix - np.eye(10)).max()
        < 0.04
    )
    residuals[1] += residuals[0]
    assert variances.linked_remainder(residuals, FLAT, np.ones(10), CONSTANTS).blocks[0].matrix[0, 1] == pytest.approx(
        0.5**0.5, abs=0.05
    )


def test_the_replay_finds_more_risk_only_when_betas_drift(rng):
    def ratio(drift):
        betas = 1 + 0.4 * rng.normal(size=(N, 1)) * np.linspace(1, 1 - drift, T)
        cleaned = cleaned_from(0.01 * (betas * rng.normal(size=T) + rng.normal(size=(N, T))))
        return calibration.variance_ratio(
            cleaned, factors.market_wide(cleaned, CONSTANTS)[0], np.ones(N, bool), CONSTANTS
        )

    assert ratio(0) < 1.35 < 1.8 < ratio(0.8)


def test_the_common_beta_lifts_the_least_variance_and_spares_outsiders(rng):
    betas = np.r_[0, rng.uniform(0.4, 1.6, N - 1)][:, None]
    before = FactorCovariance.of(betas, np.eye(1), BlockDiagonal(np.ones(N)))
    members = np.arange(N) > 0
    after = calibration.with_common_beta(before, members * 1.0, 2, False, CONSTANTS)[0].dense()

    def least(matrix):
        return 1 / np.linalg.inv(matrix[1:, 1:]).sum()

    assert least(after) == pytest.approx(2 * least(before.dense()), rel=0.02)
    assert after[0, 0] == 1
    assert after.mean() == pytest.approx(before.dense().mean(), rel=0.05)


@pytest.mark.parametrize(
    ("loadings", "label"),
    [
        ([1, 2, 1, 1, 2, 1, 1, 1], "G"),
        ([1, 1, 1, 1, -1, -1, -1, -1], "G: Banks vs Insurers"),
        ([3, -3, 0, 0, 0, 0, 0, 0.1], "G: A vs B"),
    ],
)
def test_group_factors_are_named(loadings, label):
    levels = levels_of(["G"] * 8, ["Banks"] * 4 + ["Insurers"] * 4)
    both_signs = sparse.csc_array(np.outer(loadings, [1.0, -1.0]))
    names, signs = label_inside(both_signs, np.zeros((2, 2), dtype=int), levels, list("ABCDEFGH"))
    assert (names, signs.tolist()) == ([label, label], [1, -1])


def test_a_scattered_group_factor_is_called_mixed(rng):
    loadings, assets = sparse.csc_array(rng.normal(size=(60, 1))), [f"S{i}" for i in range(60)]
    assert label_inside(loadings, np.zeros((1, 2), dtype=int), levels_of(["G"] * 60), assets)[0] == ["G: mixed"]


def test_a_group_gets_the_same_factor_alone_or_padded_in_a_batch(rng):
    group = np.repeat([0, 1], [9, 11])
    residuals = rng.normal(size=(2, T))[group] + rng.normal(size=(20, T))
    alone = residuals[:9].copy()
    factors.take_minor(residuals, FLAT, levels_of(group), False, NO_WEAK)
    factors.take_minor(alone, FLAT, (), False, CONSTANTS)
    np.testing.assert_allclose(residuals[:9], alone, atol=1e-9)
