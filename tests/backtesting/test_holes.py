"""Backtests over holes, weekly stretches and assets that are quoted less often than the rows."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.data.examination import examine
from eigenrisk.portfolio.accounting import Period

LINEUP = {"nested": er.NestedFactors(), "shrunk": er.LedoitWolf()}


@pytest.fixture
def prices():
    rng = np.random.default_rng(1)
    moves = 0.0005 + 0.01 * (rng.normal(size=(900, 1)) + rng.normal(size=(900, 12)))
    return pd.DataFrame(100 * (1 + moves).cumprod(axis=0), pd.bdate_range("2020", periods=900), list("ABCDEFGHIJKL"))


def thinned(prices, case):
    rows = {"hole": np.r_[:400, 600:900], "weekly": np.r_[:500, 504:900:5], "monthly": np.r_[:420:21, 420:900]}
    return prices.iloc[rows[case]]


@pytest.mark.parametrize("settings", [{}, {"hold": "month", "lag": 2, "delisting_return": -0.5, "max_turnover": 0.5}])
@pytest.mark.parametrize("case", ["hole", "weekly", "monthly"])
def test_missing_rows_neither_stop_a_run_nor_distort_its_figures(prices, case, settings):
    returns = thinned(prices, case).pct_change()
    result = er.backtest(returns, LINEUP, window=126, n_jobs=1, **settings)
    assert result.failures.empty
    assert result.returns.index.isin(returns.index).all()
    assert any(note.code == "long_spans" for note in result.notes)
    equal = result.benchmark_summary().loc["equal weight"]
    assert equal["volatility"] == pytest.approx(0.01 * np.sqrt(252 * 13 / 12), rel=0.08)
    path = result.value_paths(benchmarks=True)["equal weight"]
    span = prices[path.index[0] : path.index[-1]]
    assert path.iloc[-1] == pytest.approx((1 + span.pct_change().mean(axis=1)).prod(), rel=0.03)
    assert equal["return"] == pytest.approx(path.iloc[-1] ** (252 / (len(span) - 1)) - 1)
    assert result.bias()["bias"].xs("equal weight", level="portfolio").between(0.85, 1.2).all()


@pytest.mark.parametrize("case", ["hole", "weekly"])
def test_the_market_and_cash_are_compounded_across_missing_rows(prices, case):
    returns = thinned(prices, case).pct_change()
    cash = pd.Series(0.0002, prices.index)
    for market in (prices["A"].pct_change(), returns["A"]):
        result = er.backtest(returns, er.Sample(), window=126, market=market, risk_free=cash)
        np.testing.assert_allclose(result.benchmarks["market"], returns["A"][result.returns.index], atol=1e-12)
    excess = returns["A"][result.returns.index].sum() / (len(prices[result.returns.index[0] : returns.index[-1]]))
    figures = result.benchmark_summary().loc["market"]
    assert figures["sharpe"] == pytest.approx(252 * (excess - 0.0002) / figures["volatility"], abs=0.01)


def test_weekly_quotes_are_scored_as_daily_risk(prices):
    prices.iloc[:, :6] = prices.iloc[::5, :6].reindex(prices.index).ffill()
    result = er.backtest(prices.pct_change(), LINEUP, window=252, n_jobs=1)
    assert (result.universe_size == 12).all()
    volatility = result.benchmark_summary().loc["equal weight", "volatility"]
    assert volatility == pytest.approx(0.01 * np.sqrt(252 * 13 / 12), rel=0.08)
    assert result.bias()["bias"].xs("equal weight", level="portfolio").between(0.9, 1.1).all()


def test_a_holding_is_not_written_off_between_its_monthly_marks(prices):
    prices["A"] = prices["A"][::21]
    panel = examine(er.to_returns(prices))
    period = Period.of(panel, 435, 500, -0.5)
    assert not period.gone.any()
    assert period.gains[-1, 0] == pytest.approx(prices["A"].iloc[483] / prices["A"].iloc[441] - 1)
