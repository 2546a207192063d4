import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.data.examination import examine
from eigenrisk.data.record import how_read, record_of


def series(*values):
    return pd.DataFrame({"X": values}, pd.bdate_range("2024-01-15", periods=len(values)))


def said(frame):
    return " ".join(how_read(frame))


def yearly_volatility(returns):
    """Each asset's, counting a return after a gap as spanning it."""
    panel = examine(returns)
    return np.sqrt(np.nansum(panel.values**2, axis=0) / len(panel.values) * panel.periods_per_year)


def test_each_kind_gives_the_same_returns(prices, returns):
    for frame, kind in ((prices, "prices"), (prices / 1e4, "prices"), (returns, "returns"), (returns * 100, "percent")):
        read = er.to_returns(frame)
        assert record_of(read).kind == kind
        np.testing.assert_allclose(read[-299:], returns[1:], atol=1e-12)
    np.testing.assert_allclose(er.to_returns(np.log1p(returns), "log"), returns)
    np.testing.assert_allclose(er.to_returns(prices.to_numpy()), returns[1:], atol=1e-12)


def test_frames_of_fields_and_long_frames(prices, returns):
    nested = pd.concat({"Close": prices, "Volume": prices * 0 + 5}, axis=1)
    long = prices.stack().rename("close").rename_axis(["date", "ticker"]).reset_index()
    for frame in (nested, long):
        np.testing.assert_allclose(er.to_returns(frame), returns[1:], atol=1e-12)


def test_the_move_across_a_gap_is_kept():
    returns = er.to_returns(series(100, 101, np.nan, np.nan, np.nan, 111.1, 110))
    np.testing.assert_allclose(returns.X, [0.01, np.nan, np.nan, np.nan, 0.1, 110 / 111.1 - 1])


def test_a_hole_in_the_dates_is_not_one_day(prices):
    returns = er.to_returns(prices.drop(prices.index[100:140]))
    assert returns.index.equals(prices.index[1:])
    assert returns.A.isna().sum() == 40
    assert returns.A.iloc[139] == pytest.approx(prices.A.iloc[140] / prices.A.iloc[99] - 1)


def test_different_holidays_invent_no_zeros(prices):
    whole = yearly_volatility(er.to_returns(prices))
    prices.iloc[10::30, :3] = np.nan
    prices.iloc[20::30, 3:] = np.nan
    returns = er.to_returns(prices)
    assert not (returns == 0).any(axis=None)
    np.testing.assert_allclose(yearly_volatility(returns), whole, rtol=0.05)


@pytest.mark.parametrize("coins", [1, 5])
def test_seven_day_assets_beside_stocks(coins):
    dates = pd.date_range("2001-01-01", periods=7 * 700 + 1)
    prices = pd.DataFrame(100 * np.exp(np.random.default_rng(1).normal(0, 0.01, (len(dates), 6)).cumsum(0)), dates)
    stocks = pd.DataFrame(
        100 * np.exp(np.random.default_rng(2).normal(0, 0.01, (3501, 6)).cumsum(0)), dates[dates.day_of_week < 5]
    )
    prices.iloc[:, coins:] = stocks.reindex(dates).iloc[:, coins:]
    returns = er.to_returns(prices)
    assert not returns.isna().any(axis=None)
    assert (1 + returns[0]).prod() == pytest.approx(prices[0].iloc[-1] / prices[0].iloc[0])
    np.testing.assert_allclose(yearly_volatility(returns)[[0, -1]], 0.01 * np.sqrt([365, 252]), rtol=0.04)
    raw = (prices / prices.ffill().shift() - 1)[1:]
    np.testing.assert_allclose(examine(raw).values, returns, atol=1e-12)
    assert "folded" in said(returns)


def test_month_ends_that_differ_share_a_row(prices):
    months = pd.date_range("2000-01-31", periods=60, freq="ME")
    calendar, business = (
        prices.iloc[:60, :3].set_axis(months),
        prices.iloc[:60, 3:].set_axis(pd.date_range("2000", periods=60, freq="BME")),
    )
    returns = er.to_returns(pd.concat([calendar, business], axis=1, sort=True))
    np.testing.assert_allclose(returns, prices[:60].pct_change()[1:])
    assert examine(returns).periods_per_year == 12


def test_filled_holidays_are_left_out(prices):
    prices.iloc[50] = prices.iloc[49]
    assert prices.index[50] not in er.to_returns(prices).index


def test_a_bad_tick_is_dropped():
    returns = er.to_returns(series(492, 48754, 504))
    assert returns.X.dropna().tolist() == pytest.approx([504 / 492 - 1])
    assert "Bad tick, dropped: X on 2024-01-16" in said(returns)


@pytest.mark.parametrize(("factor", "days"), [(0.5, 1), (0.01, 3), (10, 1)])
def test_bad_ticks_count_as_missing_prices(prices, factor, days):
    wrong, missing = prices.copy(), prices.copy()
    wrong.iloc[50 : 50 + days, 0] *= factor
    missing.iloc[50 : 50 + days, 0] = np.nan
    np.testing.assert_allclose(er.to_returns(wrong), er.to_returns(missing))
    np.testing.assert_allclose(examine(wrong.pct_change()).values, er.to_returns(missing))


def test_a_lone_zero_is_missing():
    returns = er.to_returns(series(100, 101, 0, 102))
    assert returns.X.dropna().tolist() == pytest.approx([0.01, 1 / 101])
    assert "Price of zero" in said(returns)


def test_a_negative_price_points_to_levels():
    futures = series(20, 19, -37, 10, 17, 18)
    with pytest.raises(er.DataError, match=r'X on 2024-01-17 is -37.*kind="levels"'):
        er.to_returns(futures)
    assert er.to_returns(futures, "levels").X.tolist() == [-1, -56, 47, 7, 1]


def test_exchange_rates_are_prices(prices):
    assert er.to_returns(series(0.85, 0.86, 0.84)).X.tolist() == pytest.approx([1 / 85, -2 / 86])
    assert record_of(er.to_returns((prices**0.4 / 6).round(4))).kind == "prices"


@pytest.mark.parametrize(
    ("values", "kind", "cause"),
    [
        ((1.2, -2.5, 0.8), "returns", "percent"),
        ((0.01, -0.02), "prices", "look like returns"),
        ((100, 101, 99), "returns", "look like prices"),
        ((30, 31, 29), "percent", "look like prices"),
        ((0.01, 0.03, 0.002), None, "Cannot tell"),
        ((100,), None, "Too few rows"),
    ],
)
def test_the_wrong_kind_is_refused(values, kind, cause):
    with pytest.raises(er.DataError, match=cause):
        er.to_returns(series(*values), kind)


def test_doubt_names_the_option_that_settles_it(returns):
    with pytest.raises(er.DataError, match="--kind percent"):
        er.to_returns(returns * 8)
    np.testing.assert_allclose(examine(er.to_returns(returns * 8, "returns")).values, returns * 8)
    with pytest.raises(er.DataError, match="subtract 1"):
        er.to_returns(1 + returns)


def test_codes_for_missing_values():
    returns = er.to_returns(series(1.2, -99.99, -2.5, -999, 0.8))
    assert returns.X.dropna().tolist() == pytest.approx([0.012, -0.025, 0.008])


def test_yields_are_levels(returns):
    yields = (4 + 5 * returns.cumsum()).round(2)
    with pytest.raises(er.DataError, match="--kind levels"):
        er.to_returns(yields)
    changes = er.to_returns(yields.set_axis(["3 Mo", "6 Mo", "1 Yr", "2Y", "5Y", "10Y"], axis=1))
    np.testing.assert_allclose(changes, yields.diff()[1:])
    assert examine(changes[50:] * 100).additive
    np.testing.assert_array_equal(er.to_returns(changes[50:]), changes[50:])
    with pytest.raises(er.DataError, match="look like levels"):
        examine(changes.cumsum() + 10)


def test_percent_signs_settle_the_unit(file):
    path = file("Date,A\n2024-01-15,0.02%\n2024-01-16,-0.01%\n2024-01-17,0.03%\n")
    for returns in (
        er.read_returns(path),
        er.to_returns(er.read_table(path)),
        er.to_returns(er.read_table(path) / 100),
    ):
        assert returns.A.tolist() == pytest.approx([2e-4, -1e-4, 3e-4])


def test_a_stale_record_switches_off_no_check(prices, tmp_path):
    returns = er.to_returns(prices)
    with pytest.raises(er.DataError, match="percent"):
        examine(returns * 100)
    with pytest.raises(er.DataError, match="look like prices"):
        examine((1 + returns).cumprod())
    np.testing.assert_allclose(er.to_returns(returns * 100), returns)
    assert examine(returns.resample("ME").sum()).periods_per_year == 12
    returns.to_parquet(tmp_path / "returns.parquet")
    assert how_read(pd.read_parquet(tmp_path / "returns.parquet")) == how_read(returns)


def test_a_mistyped_year_is_refused(prices):
    with pytest.raises(er.DataError, match="2102-03-02 lies years from"):
        er.to_returns(prices.rename({pd.Timestamp("2020-03-02"): pd.Timestamp("2102-03-02")}))
