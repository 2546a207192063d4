"""Raw closes beside a column that adjusts them, under a heading that says nothing."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

COLUMNS = {
    "previous close": lambda raw, true, shares: (raw / (1 + true)).round(4),
    "change": lambda raw, true, shares: (raw - raw / (1 + true)).round(4),
    "multiplier": lambda raw, true, shares: 3.7 * shares,
    "divisor": lambda raw, true, shares: shares.iloc[-1] / shares,
    "count of shares": lambda raw, true, shares: shares * (1e6 + 5000 * (np.arange(len(raw)) // 7)[:, None]),
    "ratio on the day": lambda raw, true, shares: (shares / shares.shift()).fillna(1),
    "ratio or zero": lambda raw, true, shares: (shares / shares.shift()).replace(1, 0),
    "return": lambda raw, true, shares: true.round(6),
    "percent": lambda raw, true, shares: (100 * true).map("{:.3f}%".format).replace("nan%", ""),
    "log return": lambda raw, true, shares: np.log1p(true),
}


@pytest.fixture
def history(prices):
    """A splits 3-for-2, B 1-for-10, and C crashes."""
    prices = prices.iloc[:60, :3].copy()
    prices.iloc[30:, 2] /= 2
    shares = pd.DataFrame(1.0, prices.index, prices.columns)
    shares.iloc[20:, 0], shares.iloc[40:, 1] = 1.5, 0.1
    return (prices / shares).round(4), prices.pct_change(), shares


def written(folder, shape, **fields):
    wide = pd.concat(fields, axis=1, names=["field", "ticker"])
    if shape == "wide":
        wide.to_csv(folder / "all.csv")
        return folder
    rows = wide.stack().reset_index()
    parts = {"long": rows.groupby(lambda _: "all"), "by asset": rows.groupby("ticker"), "by day": rows.groupby("date")}
    for name, part in parts[shape]:
        part = part.drop(columns="ticker") if shape == "by asset" else part
        part.to_csv(folder / f"{str(name)[:10]}.csv", index=False)
    return folder


@pytest.mark.parametrize("shape", ["wide", "long", "by asset"])
@pytest.mark.parametrize("column", COLUMNS)
def test_the_split_goes_and_the_crash_stays(tmp_path, history, column, shape):
    raw, true, _ = history
    written(tmp_path, shape, Kurs=raw, Xyz=COLUMNS[column](*history))
    returns = er.read_returns(tmp_path, field="Kurs")
    np.testing.assert_allclose(returns, true[1:], atol=2e-5)
    assert er.audit(returns).query("action == 'taken out of the return'")["asset"].tolist() == ["A", "B"]
    np.testing.assert_allclose(er.read_table(tmp_path, field="Kurs"), raw)


def test_files_of_one_day_each(tmp_path, history):
    written(tmp_path, "by day", close=history[0], prev=COLUMNS["previous close"](*history))
    np.testing.assert_allclose(er.read_returns(tmp_path), history[1][1:], atol=2e-5)


def test_the_raw_close_beside_an_adjusted_one_loses_only_its_splits(tmp_path, history):
    raw, true, shares = history
    with_dividend = raw * shares * np.where(np.arange(60) < 10, 0.98, 1)[:, None]
    written(tmp_path, "long", Close=raw, **{"Adj Close": with_dividend})
    np.testing.assert_allclose(er.read_returns(tmp_path, field="Close"), true[1:], atol=2e-5)


@pytest.mark.parametrize("column", COLUMNS)
def test_adjusted_closes_are_not_adjusted_again(tmp_path, history, column):
    raw, true, shares = history
    written(tmp_path, "long", close=raw * shares, other=COLUMNS[column](*history))
    np.testing.assert_allclose(er.read_returns(tmp_path), true[1:], atol=2e-5)


def test_a_factor_with_only_a_small_bonus_issue(prices):
    factor = pd.Series(np.where(np.arange(300) < 100, 1, 1.1), prices.index)
    returns = er.to_returns(pd.DataFrame({"close": prices.A / factor, "f": factor}))
    np.testing.assert_allclose(returns["asset"], prices.A.pct_change()[1:])


@pytest.mark.parametrize(
    "other",
    [
        lambda close: close.cummin(),
        lambda close: close.shift(),
        lambda close: close.pct_change(),
        lambda close: close * 1e6,
        lambda close: np.repeat([4, 3, 4, 2, 3, 5], 10),
        lambda close: np.repeat([1e6, 2.2e6], 30),
    ],
)
def test_other_columns_that_step_with_a_crash_leave_it(history, other):
    close = history[0].C
    returns = er.to_returns(pd.DataFrame({"close": close, "other": other(close)}))
    np.testing.assert_allclose(returns["asset"], close.pct_change()[1:])


def test_a_crash_on_a_row_that_is_left_out_stays(history):
    close = history[0].A * np.where(np.arange(60) < 30, 1, 0.42) * history[2].A
    frame = pd.DataFrame({"close": close, "previous": close.shift()})
    frame.iloc[30, 0] = np.nan
    assert er.to_returns(frame)["asset"].min() == pytest.approx(close.iloc[31] / close.iloc[29] - 1)
