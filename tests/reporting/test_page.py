import re
from base64 import b64decode
from html import unescape
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er


def left_out(page):
    return [section.title for section in page.sections if not section.blocks]


def download(page, name):
    [text] = re.findall(rf'download="{name}" href="data:text/csv;base64,([^"]*)"', page.html)
    return pd.read_csv(BytesIO(b64decode(text)), index_col=0)


def words(page):
    return unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page.html, flags=re.DOTALL))


def test_the_answers_are_the_librarys_numbers():
    returns, groups = er.simulate(30, 400, ragged=False)
    holdings, benchmark = pd.Series(0.1, returns.columns[:10]), pd.Series(1 / 30, returns.columns)
    page = er.report(returns, groups, holdings, benchmark, window=150, hold=50)
    risk = er.risk(er.fit(returns.iloc[-150:], groups), holdings, benchmark)
    assert not left_out(page)
    assert f"{risk.volatility:.2%}" in page.answers["Portfolio risk"]
    assert f"{risk.tracking_error:.2%}" in page.answers["Active risk"]
    shares = risk.by_asset["active_risk_share"]
    assert f"By asset: {shares.idxmax()} ({shares.max():.0%})" in page.answers["Active risk"]
    assert f"{er.pca(returns).explained.iloc[0]:.1%}" in page.answers["Market drivers"]
    assert er.backtest(returns, groups=groups, window=150, hold=50).verdict in page.answers["Best model"]
    assert download(page, "risk-by-asset.csv")["contribution"].sum() == pytest.approx(risk.volatility)
    assert f"150 days from {returns.index[-150]:%Y-%m-%d}" in words(page)
    assert "benchmark=benchmark, window=150, hold=50)" in words(page)


def test_the_winners_bias_is_among_the_answers_and_absent_models_are_explained():
    returns, _ = er.simulate(30, 200, ragged=False)
    page, result = er.report(returns, window=25, hold=25), er.backtest(returns, window=25, hold=25)
    biases, answer = result.summary()["bias"], page.answers["Accuracy"]
    for name in ("NestedFactors", result.best):
        assert f"{biases[name]:.2f} times the forecast for {name}" in answer
    assert f"{biases.max():.2f} times" in answer
    assert "HPCA is left out, as it needs given groups" in words(page)
    assert "Sample is left out" in words(page)


def test_a_short_history_is_not_halved_for_the_current_model():
    returns, _ = er.simulate(6, 120, ragged=False)
    holdings = pd.Series(1 / 6, returns.columns)
    answer = er.report(returns, holdings=holdings, backtest=False).answers["Portfolio risk"]
    assert f"{er.fit(returns).volatility(holdings):.2%}" in answer


@pytest.mark.parametrize(
    ("n_assets", "n_periods"), [(1, 60), (2, 60), (3, 60), (5, 60), (5, 3), (25, 4), (25, 8), (60, 30)]
)
@pytest.mark.parametrize("grouped", [False, True])
def test_tiny_inputs_give_a_page_without_missing_numbers(n_assets, n_periods, grouped):
    returns, groups = er.simulate(n_assets, n_periods, ragged=False)
    holdings = pd.Series(1 / n_assets, returns.columns)
    page = er.report(returns, groups if grouped else None, holdings, holdings)
    assert not re.search(r"\b(nan|inf|None)\b", words(page))
    assert ("Backtest" in left_out(page)) == (n_assets == 1 or n_periods < 6)
    assert all(section.lead.startswith("Left out") for section in page.sections if not section.blocks)


def test_the_shortest_window():
    returns, groups = er.simulate(30, 200, ragged=False)
    page = er.report(returns, groups, pd.Series(1 / 30, returns.columns), window=3, hold=50)
    assert not re.search(r"\b(nan|inf|None)\b", words(page))


def test_an_array_without_dates():
    values = er.simulate(25, 80, ragged=False)[0].to_numpy()
    page = er.report(values, periods_per_year=52, hold=20)
    assert "80 weeks from row 0 to 79" in words(page)
    assert left_out(page) == ["Portfolio"]


def test_a_suspect_value_is_among_the_answers():
    returns, _ = er.simulate(6, 200, ragged=False)
    assert er.report(returns, backtest=False).answers["Data"] == "The audit found nothing wrong."
    returns.iloc[100, 2] = -0.75
    assert f"possible split ({returns.columns[2]})" in er.report(returns, backtest=False).answers["Data"]


def test_a_move_that_decides_the_backtest_qualifies_its_verdict():
    returns, _ = er.simulate(6, 200, ragged=False)
    assert "Take care" not in er.report(returns, hold=50).answers["Best model"]
    returns.iloc[180, 0] = 9.0
    assert "Take care: TEC01 moved +900%" in er.report(returns, hold=50).answers["Best model"]


def test_a_young_maturity_does_not_bend_the_curve():
    rng, dates = np.random.default_rng(0), pd.bdate_range("2020", periods=300)
    levels = 3 + (rng.normal(0, 0.05, (300, 1)) + rng.normal(0, 0.01, (300, 5))).cumsum(axis=0)
    levels[:250, 1] = np.nan
    changes = er.to_returns(pd.DataFrame(levels, dates, ["1 Yr", "2 Yr", "5 Yr", "10 Yr", "30 Yr"]), kind="levels")
    page = er.report(changes, holdings={"2 Yr": 30.0, "10 Yr": -20.0}, hold=50)
    assert "by maturity" in words(page)
    assert any("under half of the dates: 2 Yr" in note for note in page.notes)
    assert "in the data's units" in page.answers["Portfolio risk"]


def test_names_in_a_download_cannot_run_as_formulas():
    returns = er.simulate(4, 60, ragged=False)[0].set_axis(["=1+1", "B", "C", "D"], axis=1)
    page = er.report(returns, holdings={"=1+1": 1.0}, backtest=False)
    assert download(page, "risk-by-asset.csv").index.tolist() == ["'=1+1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benchmark": {"TEC01": 1.0}}, "needs holdings"),
        ({"window": 500}, "more than the 60 rows"),
        ({"window": 1}, "at least 3"),
        ({"hold": "fortnight"}, "must be one of"),
        ({"holdings": {"TEC01": 0.5, "XYZ": 0.5}}, "does not cover"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.report(er.simulate(4, 60, ragged=False)[0], **options)


def test_dropped_holdings_are_among_the_answers():
    returns, _ = er.simulate(4, 60, ragged=False)
    page = er.report(returns, holdings={"TEC01": 0.7, "XYZ": 0.3}, uncovered="drop", backtest=False)
    assert "1 holding, with a weight of 30.0%" in page.answers["Portfolio risk"]


@pytest.mark.parametrize(("n_assets", "megabytes"), [(500, 12), (5000, 20)])
def test_the_file_stays_small(n_assets, megabytes, tmp_path):
    returns, groups = er.simulate(n_assets, 60, ragged=False)
    weights = pd.Series(np.random.default_rng(0).dirichlet(np.ones(n_assets)), returns.columns)
    page = er.report(returns, groups, weights, weights * 0 + 1 / n_assets, hold=30, n_jobs=1)
    page.save(tmp_path / "report.html")
    assert not left_out(page)
    assert (tmp_path / "report.html").stat().st_size < megabytes * 1e6
