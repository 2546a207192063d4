"""The accounts, against a book kept in shares and cash."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenrisk as er

PATIENCE = 10


def values_in_shares(returns, targets, cost=0.0, delisting_return=0.0):
    """Day by day and asset by asset."""
    quotes = (1 + returns).cumprod()
    price, silent = dict.fromkeys(returns, 1.0), dict.fromkeys(returns, 0)
    shares, orders, cash, values = dict.fromkeys(returns, 0.0), {}, 1.0, []

    def fill(asset):
        nonlocal cash
        trade = orders.pop(asset) - shares[asset] * price[asset]
        cash -= trade + cost * abs(trade)
        shares[asset] += trade / price[asset]

    for date, row in quotes.iterrows():
        for asset, quote in row.items():
            silent[asset] = silent[asset] + 1 if np.isnan(quote) else 0
            if not silent[asset]:
                price[asset] = quote
                if asset in orders:
                    fill(asset)
            elif silent[asset] == PATIENCE:
                price[asset] *= 1 + delisting_return
        value = cash + sum(shares[asset] * price[asset] for asset in returns)
        values.append(value)
        if date in targets.index:
            orders = (targets.loc[date] * value).to_dict()
            for asset in returns:
                if silent[asset] >= PATIENCE:
                    cash, shares[asset] = cash + shares[asset] * price[asset], 0
                    del orders[asset]
                elif not silent[asset]:
                    fill(asset)
    return pd.Series(values, returns.index)[targets.index[0] :]


@given(
    seed=st.integers(0, 1000),
    hold=st.sampled_from([1, 3, 8, 30]),
    lag=st.sampled_from([0, 2, 9]),
    cost=st.sampled_from([0, 0.004]),
    delisting_return=st.sampled_from([0, -0.3]),
)
def test_value_equals_a_book_of_shares(seed, hold, lag, cost, delisting_return):
    rng = np.random.default_rng(seed)
    returns = er.simulate(8, 90, seed, ragged=False)[0]
    for column in rng.integers(3, 8, 5):
        start = rng.integers(50, 88)
        returns.iloc[start : start + rng.choice([1, 3, 9, 12, 99]), column] = np.nan
    hold = max(hold, 3) if seed % 4 else hold
    settings = {"cost": cost, "delisting_return": delisting_return}
    result = er.backtest(returns, er.Sample(), window=55, hold=hold, lag=lag, n_jobs=1, **settings)
    expected = values_in_shares(returns, result.weights(), **settings)
    np.testing.assert_allclose(result.value_paths()["Sample"], expected, rtol=1e-11)


def test_turnover_is_measured_from_drifted_weights(clean, fixed):
    a, b = clean.columns[:2]
    result = er.backtest(clean, er.Sample(), window=100, hold=50, portfolio=fixed({a: 0.5, b: 0.5}), cost=0.01)
    grown = 0.5 * (1 + clean.iloc[100:150, :2]).prod()
    turnover = (grown / (grown.sum() - 0.01) - 0.5).abs().sum()
    assert result.turnover["Sample"].tolist() == pytest.approx([1, turnover])
    assert result.summary().loc["Sample", "turnover"] == pytest.approx(turnover)
    assert result.returns.iloc[0, 0] == pytest.approx(clean.iloc[100, :2].mean() - 0.01)


def test_the_move_across_a_halt_belongs_to_whoever_held_it_before(clean):
    a, b = clean.columns[:2]
    clean.iloc[148:153, 0], clean.iloc[153, 0] = np.nan, -0.4

    def switching(first, then):
        return lambda model: {first if model.as_of < clean.index[120] else then: 1.0}

    seller = er.backtest(clean, er.Sample(), window=100, hold=50, portfolio=switching(a, b)).returns["Sample"]
    buyer = er.backtest(clean, er.Sample(), window=100, hold=50, portfolio=switching(b, a)).returns["Sample"]
    assert seller[clean.index[153]] < -0.3
    assert buyer[clean.index[153]] == 0
    assert buyer[clean.index[154]] == pytest.approx(clean.iloc[154, 0])


@pytest.mark.parametrize("delisting_return", [0, -0.3, -1])
def test_a_delisted_holding_becomes_cash(clean, fixed, delisting_return):
    a, b = clean.columns[:2]
    clean.iloc[110:, 0] = np.nan
    rule = fixed({a: 0.5, b: 0.5})
    result = er.backtest(clean, er.Sample(), window=100, hold=100, portfolio=rule, delisting_return=delisting_return)
    grown = (1 + clean.iloc[100:, :2]).prod()
    assert result.value_paths().iloc[-1, 0] == pytest.approx((grown[a] * (1 + delisting_return) + grown[b]) / 2)
    assert any("stopped trading" in note and a in note for note in result.notes)


def test_a_ruined_book_stays_at_zero_and_does_not_look_calm(clean, fixed):
    a, b = clean.columns[:2]
    clean.iloc[110, 1] = 0.7
    result = er.backtest(clean, er.Sample(), window=100, hold=25, portfolio=fixed({a: 4, b: -3}))
    returns, figures = result.returns["Sample"], result.summary().loc["Sample"]
    assert returns.iloc[10] == returns.min() == -1
    assert returns.iloc[11] == pytest.approx(4 * clean.iloc[111, 0] - 3 * clean.iloc[111, 1])
    assert (result.value_paths()["Sample"].iloc[11:] == 0).all()
    assert (figures["return"], figures["drawdown"]) == (-1, 1)
    assert np.isnan(figures["sharpe"])
    assert any(f"lost everything on {clean.index[110]:%Y-%m-%d}" in note for note in result.notes)


def test_levels_add_up_and_have_no_performance(clean):
    changes = er.to_returns(5 + 100 * clean.cumsum(), kind="levels")
    result = er.backtest(changes, er.Sample(), window=99, hold=50)
    expected = changes.iloc[99:149] @ result.weights().iloc[0]
    np.testing.assert_allclose(result.returns["Sample"].iloc[:50], expected)
    assert result.value_paths().iloc[50, 0] == pytest.approx(expected.sum())
    assert result.summary().filter(["sharpe", "return", "drawdown", "alpha"]).empty
    assert "%" not in result.verdict
    with pytest.raises(er.SettingError, match="cost cannot apply"):
        er.backtest(changes, er.Sample(), cost=0.001)
