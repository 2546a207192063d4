import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

QUICK = {"window": 100, "hold": 50, "n_jobs": 1}


def test_constraints_mean_what_they_do_for_one_model(clean):
    limits = {"long_only": True, "max_weight": 0.3}
    weights = er.backtest(clean, er.Sample(), **QUICK, **limits).weights().iloc[1]
    np.testing.assert_allclose(weights, er.min_variance(er.Sample().fit(clean.iloc[50:150]), **limits), atol=1e-9)


def test_max_sharpe_uses_the_windows_means_over_cash(clean):
    clean += 0.002
    cash = pd.Series(0.0004, clean.index)
    result = er.backtest(clean, er.Sample(), portfolio="max_sharpe", long_only=True, risk_free=cash, **QUICK)
    past = clean.iloc[50:150]
    expected = er.max_sharpe(er.Sample().fit(past), past.mean() - 0.0004, long_only=True)
    np.testing.assert_allclose(result.weights().iloc[1], expected, atol=1e-7)


def test_bounds_on_assets_and_groups_that_are_absent_do_no_harm(clean):
    late, groups = clean.columns[0], pd.Series(list("ABBBCC"), clean.columns)
    clean.iloc[:110, 0] = np.nan
    bounds = {"max_weight": {late.lower(): 0.01}, "group_bounds": {"A": (0, 0.5), "B": (0.7, None)}}
    result = er.backtest(clean, er.Sample(), groups=groups, **QUICK, **bounds)
    assert result.failures.empty
    assert result.weights()[late].max() <= 0.01
    assert (result.weights().iloc[:, 1:4].sum(axis=1) > 0.7 - 1e-8).all()
    with pytest.raises(er.SettingError, match='no group "D"'):
        er.backtest(clean, er.Sample(), groups=groups, group_bounds={"D": (0, 1)}, **QUICK)


def test_turnover_is_limited_from_the_drifted_holdings(clean):
    turnover = er.backtest(clean, er.Sample(), window=40, hold=20, max_turnover=0.05, n_jobs=1).turnover["Sample"]
    np.testing.assert_allclose(turnover[1:], 0.05, atol=1e-6)


def test_a_forced_sale_is_outside_the_turnover_limit(clean):
    members = pd.DataFrame(True, clean.index[[0, 120]], clean.columns)
    members.iloc[1, :3] = False
    result = er.backtest(clean, er.Sample(), members=members, max_turnover=0.01, long_only=True, **QUICK)
    assert result.failures.empty
    assert result.weights().iloc[1, 3:].sum() == pytest.approx(1)


def test_drift_past_a_cap_is_repaired_with_the_least_turnover(clean):
    clean.iloc[120, 0] = 0.8
    result = er.backtest(clean, er.Sample(), max_turnover=0.01, min_weight=0.1, max_weight=0.2, **QUICK)
    drifted = result.weights().iloc[0] * (1 + clean.iloc[100:150]).prod()
    drifted /= drifted.sum()
    needed = 2 * max((drifted - 0.2).clip(lower=0).sum(), (0.1 - drifted).clip(lower=0).sum())
    assert result.failures.empty
    assert result.turnover.iloc[1, 0] == pytest.approx(needed, abs=1e-4)
    assert any("more than max_turnover at 1 refit" in note for note in result.notes)


def test_following_a_benchmark_is_judged_on_tracking_error(clean):
    index = pd.Series([0.5, 0.1, 0.1, 0.1, 0.1, 0.1], clean.columns)
    estimators = [er.Sample(), er.OrthogonalFactors(1)]
    result = er.backtest(clean, estimators, portfolio="min_tracking_error", benchmark=index, max_weight=0.3, **QUICK)
    model = er.Sample().fit(clean.iloc[:100])
    weights = er.min_tracking_error(model, index, max_weight=0.3)
    np.testing.assert_allclose(result.weights().iloc[0], weights, atol=1e-8)
    assert result.forecasts.iloc[0, 0] == pytest.approx(model.volatility(weights - index))
    assert result.benchmarks["benchmark"].iloc[0] == pytest.approx(clean.iloc[100] @ index)
    active = result.returns["Sample"] - result.benchmarks["benchmark"]
    assert result.summary().loc["Sample", "tracking_error"] == pytest.approx(active.std() * 252**0.5)
    assert "tracking error" in result.verdict


def test_a_dated_benchmark_is_taken_as_of_each_refit(clean):
    table = pd.DataFrame(np.eye(6)[:3], clean.index[[0, 149, 150]], clean.columns)
    result = er.backtest(clean, er.Sample(), portfolio=er.min_tracking_error, benchmark=table, **QUICK)
    np.testing.assert_allclose(result.weights(), np.eye(6)[:2], atol=1e-12)
    assert result.summary().loc["Sample", "tracking_error"] == pytest.approx(0, abs=1e-12)


def test_a_benchmarks_members_without_returns_are_dropped_only_on_request(clean):
    index = pd.Series(0.15, clean.columns)
    options = {"portfolio": "min_tracking_error", "benchmark": {**index, "GONE": 0.1}, **QUICK}
    with pytest.raises(er.DataError, match=r'GONE \(10.00%\).*uncovered="drop"'):
        er.backtest(clean, er.Sample(), **options)
    result = er.backtest(clean, er.Sample(), uncovered="drop", **options)
    assert result.benchmarks["benchmark"].iloc[0] == pytest.approx(clean.iloc[100].mean())
    assert any("GONE" in note for note in result.notes)
