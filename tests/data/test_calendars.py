"""Each asset has its own calendar and each return its span, from prices and from frames of returns alike."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.data.examination import examine
from eigenrisk.data.spans import overdue, spans, standing_in, weights_of

ESTIMATORS = [er.NestedFactors(), er.HPCA(), er.OrthogonalFactors(), er.LedoitWolf(), er.NonlinearShrinkage()]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
both_ways = pytest.mark.parametrize("returns_of", [er.to_returns, pd.DataFrame.pct_change])


def walk(dates, n_assets=30, seed=0):
    """Each asset moves 1.41% a row, and has a correlation of a half with every other."""
    rng = np.random.default_rng(seed)
    moves = 0.01 * (rng.normal(size=(len(dates), 1)) + rng.normal(size=(len(dates), n_assets)))
    return pd.DataFrame(100 * (1 + moves).cumprod(axis=0), dates, [f"S{at:02}" for at in range(n_assets)])


@pytest.fixture
def prices():
    return walk(pd.bdate_range(end="2023-06-30", periods=756))


def last_of(prices, period):
    return prices.groupby(prices.index.to_period(period)).tail(1)


def marked(prices, period, count=15):
    return prices.assign(**last_of(prices.iloc[:, :count], period).reindex(prices.index).ffill())


def beside_a_coin(prices):
    filled = prices.resample("D").ffill()
    return filled.assign(COIN=walk(filled.index, 1, seed=9))


def weekly_tail(prices):
    return pd.concat([prices[:-130], last_of(prices[-130:], "W")])


CASES = {
    "weekly tail": (weekly_tail, "skipped_dates"),
    "monthly head": (lambda prices: pd.concat([last_of(prices[:500], "M"), prices[500:]]), "skipped_dates"),
    "old hole": (lambda prices: prices.drop(prices.index[200:330]), "skipped_dates"),
    "recent hole": (lambda prices: prices.drop(prices.index[-95:-5]), "skipped_dates"),
    "scattered holes": (lambda prices: prices[np.random.default_rng(0).random(756) > 0.3], "skipped_dates"),
    "half weekly": (lambda prices: marked(prices, "W"), "filled_forward"),
    "half monthly": (lambda prices: marked(prices, "M"), "filled_forward"),
    "most weekly of late": (
        lambda prices: pd.concat([prices[:-130], marked(prices[-130:], "W", 29)]),
        "filled_forward",
    ),
    "weekends": (beside_a_coin, "filled_forward"),
}


def note_of(result, code):
    (note,) = [note for note in result.notes if note.code == code]
    return note


@both_ways
@every_estimator
@pytest.mark.parametrize("case", CASES)
def test_risk_is_that_of_the_clean_file(prices, case, estimator, returns_of):
    spoil, code = CASES[case]
    book = pd.Series(1 / 30, prices.columns)
    model, clean = estimator.fit(returns_of(spoil(prices))), estimator.fit(returns_of(prices))
    assert model.periods_per_year == 252
    assert model.volatility(book) == pytest.approx(clean.volatility(book), rel=0.15)
    assert model.volatilities[book.index].median() == pytest.approx(clean.volatilities.median(), rel=0.1)
    assert er.risk(model, book).value_at_risk == pytest.approx(er.risk(clean, book).value_at_risk, rel=0.2)
    assert note_of(model, code).dates


@both_ways
def test_filled_weekends_and_holidays_give_back_the_stocks_own_returns(prices, returns_of):
    prices = prices.drop(prices.index[20::40])
    panel = examine(returns_of(beside_a_coin(prices)))
    pd.testing.assert_frame_equal(panel.frame()[prices.columns], prices.pct_change()[1:], check_freq=False)
    assert note_of(panel, "filled_forward").assets == tuple(prices.columns)


@both_ways
def test_filled_weekends_without_a_coin_are_holidays(prices, returns_of):
    np.testing.assert_allclose(examine(returns_of(prices.resample("D").ffill())).values, prices.pct_change()[1:])


@both_ways
def test_a_market_open_from_sunday_to_thursday_keeps_its_week(returns_of):
    prices = walk(pd.bdate_range("2021-01-03", periods=400, freq="C", weekmask="Sun Mon Tue Wed Thu"))
    for table in (beside_a_coin(prices), prices.drop(prices.index[100:160]), marked(prices, "W-SAT")):
        panel = examine(returns_of(table))
        assert (panel.dates.tolist(), panel.periods_per_year) == (prices.index[1:].tolist(), 252)


def test_the_note_names_the_assets_and_dates(prices):
    note = note_of(er.fit(weekly_tail(prices).pct_change()), "long_spans")
    assert (note.assets, note.dates) == (tuple(prices.columns), ("2023-01-02", "2023-06-30"))
    assert note_of(er.pca(marked(prices, "W").pct_change()), "long_spans").assets == tuple(prices.columns[:15])


@pytest.mark.parametrize("case", ["weekly tail", "monthly head", "old hole", "scattered holes"])
def test_rows_dropped_from_one_day_returns_span_nothing(prices, case):
    returns = CASES[case][0](prices.pct_change()[1:].reindex(prices.index).fillna(0.01))
    panel = examine(returns, 252)
    np.testing.assert_array_equal(panel.values, returns)
    assert note_of(panel, "dropped_rows").dates


@both_ways
def test_a_first_return_across_a_hole_is_left_out(prices, returns_of):
    panel = examine(returns_of(prices.drop(prices.index[1:100])))
    np.testing.assert_allclose(panel.values, prices[100:].pct_change()[1:])


@both_ways
def test_closures_thin_trading_and_pegs_are_left_alone(prices, returns_of):
    rng = np.random.default_rng(4)
    for name, share in {"S00": 0.2, "S01": 0.5, "S02": 0.05}.items():
        prices[name] = prices[name].where(rng.random(len(prices)) < share).ffill().bfill()
    prices["PEG"] = 7.8 + 0.01 * (rng.random(len(prices)) < 0.1)
    prices = prices.drop(prices.index[[*range(100, 104), *range(300, 306), *range(400, 700, 30)]])
    np.testing.assert_allclose(examine(returns_of(prices)).values, prices.pct_change()[1:])


def test_a_given_frequency_is_not_overruled(prices):
    returns = CASES["scattered holes"][0](prices).pct_change()
    assert len(examine(returns, 176).dates) == len(returns) - 1


def test_a_panel_of_monthly_marks_ends_with_its_last_whole_month(prices):
    model = er.Sample().fit(marked(prices, "M", 28)[:-8].pct_change())
    assert (model.periods_per_year, len(model.assets), model.as_of) == (12, 30, pd.Timestamp("2023-05-31"))


def test_eigenportfolios_earn_the_move_across_a_hole(prices):
    components = er.pca(er.to_returns(prices.drop(prices.index[200:330])), 1)
    move = (prices.iloc[330] / prices.iloc[199] - 1) @ components.portfolios.iloc[:, 0]
    np.testing.assert_array_equal(components.returns.iloc[199:329], 0)
    assert components.returns.iloc[329, 0] == pytest.approx(move, abs=0.005)


def test_the_default_model_measures_betas_across_gaps():
    prices = walk(pd.bdate_range(end="2023-06-30", periods=1500))
    model = er.NestedFactors(slow_months=100, fast_months=100).fit(marked(prices, "W", 5).pct_change())
    assert model.correlation().iloc[:5, 5:].mean(axis=None) == pytest.approx(0.5, abs=0.05)


def test_a_week_among_weeks_stands_for_its_days_and_a_halt_does_not():
    observed = np.array([[0, 0, 1, 0, 0, 1, 0, 0, 1], [1, 1, 0, 0, 0, 1, 1, 1, 0]], dtype=bool).T
    assert spans(observed).T.tolist() == [[0, 0, 3, 0, 0, 3, 0, 0, 3], [1, 1, 0, 0, 0, 4, 1, 1, 0]]
    rows = standing_in(weights_of(spans(observed)))
    assert rows.T.tolist() == [[2, 2, 2, 5, 5, 5, 8, 8, 8], [0, 1, -1, -1, -1, 5, 6, 7, -1]]


def test_an_asset_is_overdue_on_its_own_calendar():
    values = np.full((120, 4), np.nan)
    values[:105, 0] = values[20:105:21, 1] = values[20:84:21, 2] = 0.01
    assert overdue(values, 10).tolist() == [True, False, True, True]
