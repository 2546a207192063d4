import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

QUICK = {"window": 100, "hold": 40, "n_jobs": 1}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lag": 3, "cost": 0.002, "delisting_return": -0.3, "expanding": True},
        {"hold": "quarter", "long_only": True, "portfolio": "max_sharpe", "risk_free": 0.02},
        {"max_turnover": 0.1, "lag": 2},
    ],
)
@pytest.mark.parametrize("row", [140, 141, 223])
def test_changing_the_future_changes_nothing_earlier(market, settings, row):
    returns, groups = market
    other = returns.copy()
    other.iloc[row:] = er.simulate(24, 330, seed=4, ragged=False)[0].iloc[row:]
    other.iloc[row:, 3:8] = np.nan
    estimators = [er.NestedFactors(), er.HPCA(), lambda past: past.cov()]
    one, two = (er.backtest(each, estimators, groups=groups, **QUICK | settings) for each in (returns, other))
    last = returns.index[row - 1]
    for table in (lambda r: r.returns, lambda r: r.weights(), lambda r: r.forecasts, lambda r: r.benchmarks):
        pd.testing.assert_frame_equal(table(one)[:last], table(two)[:last], check_exact=True)
    assert not one.returns.equals(two.returns)


@pytest.mark.parametrize(("expanding", "lag"), [(False, 0), (True, 0), (False, 4)])
def test_each_fit_sees_its_own_rows(clean, expanding, lag):
    result = er.backtest(clean, {"mine": er.Sample()}, expanding=expanding, lag=lag, **QUICK)
    expected = er.min_variance(er.Sample().fit(clean.iloc[0 if expanding else 40 : 140]))
    np.testing.assert_allclose(result.weights("mine").loc[clean.index[139 + lag]], expected)
    assert result.returns.index.equals(clean.index[100 + lag :])
    assert result.returns.columns.tolist() == result.summary().index.tolist() == ["mine"]


def test_calendar_refits_trade_on_the_last_date_of_a_month(clean):
    dates = er.backtest(clean, er.Sample(), window=100, hold="month").weights().index
    assert dates.tolist() == pd.date_range(clean.index[99], "2025-11-30", freq="BME").tolist()


@pytest.mark.parametrize(
    ("periods", "rows", "window", "hold"),
    [(252, 1010, 504, 21), (252, 200, 100, 21), (52, 330, 156, 4), (12, 125, 60, 1)],
)
def test_defaults_follow_the_data(periods, rows, window, hold):
    returns = er.simulate(4, rows, periods_per_year=periods)[0]
    settings = er.backtest(returns, er.Sample(), n_jobs=1).settings
    assert (settings["window"], settings["hold"], settings["lag"], settings["cost"]) == (window, hold, 0, 0)


def test_the_default_line_up(market):
    returns, groups = market
    result = er.backtest(returns, groups=groups, window=200, hold=70, n_jobs=1)
    assert result.returns.columns[0] == "NestedFactors"
    assert {"HPCA(depth=1)", "LedoitWolf", "Sample"} <= set(result.returns.columns)
    assert result.summary().notna().all(axis=None)
    assert result.verdict in repr(result)
    assert "Sample" not in er.backtest(returns.iloc[:40], n_jobs=1).returns


def test_the_order_of_the_inputs_changes_nothing(market):
    returns, groups = market
    one = er.backtest(returns, er.HPCA(), groups=groups, **QUICK)
    two = er.backtest(returns.iloc[::-1, ::-1], er.HPCA(), groups=groups.sample(frac=1, random_state=0), **QUICK)
    pd.testing.assert_frame_equal(one.summary(), two.summary())
    pd.testing.assert_frame_equal(one.bias(), two.bias())


def test_an_array_needs_only_its_frequency(clean):
    result = er.backtest(clean.to_numpy(), er.Sample(), periods_per_year=252, **QUICK)
    pd.testing.assert_frame_equal(result.summary(), er.backtest(clean, er.Sample(), **QUICK).summary())


def test_results_cannot_be_changed_through_their_tables(clean):
    result = er.backtest(clean, er.Sample(), market=clean.iloc[:, 0], **QUICK)
    before = result.summary()
    for table in (result.returns, result.benchmarks, result.turnover, result.leverage, result.weights()):
        table.iloc[:] = 9.0
    clean.iloc[:] = 0.0
    pd.testing.assert_frame_equal(result.summary(), before)


def test_every_strategy_faces_one_universe_that_comes_from_the_past(market):
    returns, seen = market[0], []

    def spy(past):
        seen.append(past)
        return past.cov()

    result = er.backtest(returns, [er.LedoitWolf(), spy], **QUICK)
    for past, (_, weights) in zip(seen, result.weights("LedoitWolf").iterrows(), strict=True):
        assert past.notna().all(axis=None)
        assert past.columns.equals(weights.index[weights != 0])
        assert past.columns.equals(er.Sample().fit(returns.loc[past.index]).assets)
    assert result.universe_size.nunique() > 1
    assert result.window_notes["note"].str.contains("Left out").any()


def test_a_move_across_a_gap_from_before_the_window_is_not_fitted(clean):
    clean.iloc[20:45, 0] = np.nan
    calm = er.backtest(clean, er.Sample(), **QUICK).weights()
    clean.iloc[45, 0] = 0.5
    wild = er.backtest(clean, er.Sample(), **QUICK).weights()
    assert not np.allclose(calm.iloc[0], wild.iloc[0])
    np.testing.assert_array_equal(calm.iloc[1], wild.iloc[1])


def test_min_history(clean):
    clean.iloc[:60, 0] = np.nan
    assert er.backtest(clean, er.Sample(), **QUICK).universe_size.tolist() == [6, 6, 6]
    assert er.backtest(clean, er.Sample(), min_history=80, **QUICK).universe_size.tolist() == [5, 6, 6]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 199}, "Too few rows"),
        ({"window": 2.5}, "window must be a whole number"),
        ({"hold": 0}, "hold must be"),
        ({"hold": "fortnight"}, "'month'"),
        ({"hold": "year"}, "wait for a new year"),
        ({"lag": -1}, "lag must be"),
        ({"cost": 10}, "10 basis points"),
        ({"delisting_return": -30}, "-0.3"),
        ({"min_history": 101}, "more than the window"),
        ({"longonly": True}, "Did you mean long_only"),
        ({"windows": 50}, "Did you mean window"),
        ({"portfolio": "best"}, "min_variance"),
        ({"max_weight": 0.01}, "Every refit failed"),
        ({"max_weight": {"NOPE": 0.1}}, "NOPE"),
        ({"current": {}}, "starting from cash"),
        ({"portfolio": "min_tracking_error"}, "go together"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"scheduler": 3}, "scheduler"),
        ({"estimators": {}}, "no estimators"),
        ({"estimators": er.Sample}, r"Sample\(\)"),
        ({"estimators": 5}, "no estimator"),
    ],
)
def test_bad_settings_are_explained(clean, settings, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.backtest(clean, **{"estimators": er.Sample(), **QUICK, **settings})


@pytest.mark.parametrize("estimator", [er.NestedFactors(), er.OrthogonalFactors(), er.LedoitWolf()], ids=repr)
def test_a_refit_holds_what_a_fit_on_its_window_would(estimator):
    returns, groups = er.simulate(60, 140, ragged=False)
    held = er.backtest(returns, {"one": estimator}, groups=groups, **QUICK).weights("one").iloc[0]
    np.testing.assert_allclose(
        held, er.min_variance(estimator.fit(returns.iloc[:100], groups).for_horizon(QUICK["hold"])), atol=1e-10
    )
