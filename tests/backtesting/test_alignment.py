import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

QUICK = {"window": 100, "hold": 50, "n_jobs": 1}


def held(returns, members):
    return (er.backtest(returns, er.Sample(), members=members, **QUICK).weights() != 0).to_numpy().tolist()


def test_membership_is_read_as_of_the_refit_in_either_form(clean):
    names, dates = clean.columns, clean.index
    expected = [[True, True, True, False, False, False], [False, True, True, True, False, False]]
    wide = pd.DataFrame([*expected, [True] * 6], dates[[0, 149, 150]], names.str.lower())
    spells = pd.DataFrame(
        {
            "ticker": names[:5],
            "Start": [None, dates[0], dates[99], dates[149], dates[150]],
            "End": [dates[148], None, dates[149], None, None],
        }
    )
    for table in (wide, wide.astype(int), wide.where(wide), wide.iloc[::-1, ::-1], spells, spells.set_index("ticker")):
        assert held(clean, table) == expected


def test_members_without_returns_are_noted(clean):
    table = pd.DataFrame(1, clean.index[:1], [*clean.columns, "LEH"])
    assert any("LEH" in note for note in er.backtest(clean, er.Sample(), members=table, **QUICK).notes)


def test_bad_membership_tables(clean):
    table = pd.DataFrame(1, clean.index[[0, 120]], clean.columns)
    backward = pd.DataFrame({"start": ["2025-09-01"], "end": ["2025-06-01"]}, clean.columns[:1])
    for members, message in [
        (table.iloc[1:], "after the first refit"),
        (table.add_prefix("X"), "none of the assets"),
        (table.mul([1, 0], axis=0), "no member"),
        (backward, "ends before it starts"),
    ]:
        with pytest.raises(er.DataError, match=message):
            held(clean, members)


def test_a_market_on_another_calendar_is_compounded_into_ours(clean):
    index = clean.mean(axis=1)
    result = er.backtest(clean.drop(clean.index[120]), er.Sample(), market=index.drop(clean.index[130]), **QUICK)
    market = result.benchmarks["market"]
    assert market[clean.index[121]] == pytest.approx((1 + index.iloc[120:122]).prod() - 1)
    assert market[clean.index[130]] == 0


@pytest.mark.parametrize("offset", [pd.offsets.MonthEnd(0), -pd.offsets.MonthBegin(1)])
def test_months_match_however_they_are_stamped(offset):
    returns = er.simulate(4, 60, periods_per_year=12, ragged=False)[0]
    index = returns.mean(axis=1).set_axis(returns.index + offset)
    returns.index = returns.index.map(pd.offsets.BMonthEnd().rollback)
    result = er.backtest(returns, er.Sample(), market=index, window=50, n_jobs=1)
    np.testing.assert_allclose(result.benchmarks["market"], index.iloc[50:])


def test_a_named_column_is_not_held(clean):
    wider = clean.assign(SPX=clean.mean(axis=1), RF=1e-4)
    named = er.backtest(wider, er.Sample(), market="spx", risk_free="RF", **QUICK)
    given = er.backtest(clean, er.Sample(), market=wider["SPX"], risk_free=1.0001**252 - 1, **QUICK)
    pd.testing.assert_frame_equal(named.summary(), given.summary())


@pytest.mark.parametrize("labels", [range(200), [f"row {number}" for number in range(200)]])
def test_undated_rows_match_by_label(clean, labels):
    def figures(returns):
        members = pd.DataFrame([[1] * 6, [1, 1, 1, 0, 0, 0]], returns.index[[5, 120]], returns.columns)
        extras = {"members": members, "market": returns.mean(axis=1).iloc[50:], "periods_per_year": 252}
        return er.backtest(returns, er.Sample(), **extras, **QUICK).summary()

    pd.testing.assert_frame_equal(figures(clean.set_axis(labels)), figures(clean))


def test_bad_series(clean):
    index = clean.mean(axis=1)
    for settings, message in [
        ({"market": index.iloc[:150]}, f"no values from {clean.index[150]:%Y-%m-%d}"),
        ({"market": index.drop(index.index[120:140])}, "no values from"),
        ({"market": 100 * (1 + index).cumprod()}, "look like prices"),
        ({"market": index.resample("W").sum()}, "weekly"),
        ({"market": clean}, "one series"),
        ({"market": index.to_numpy()}, "only one has dates"),
        ({"market": "SPX"}, "no column"),
        ({"risk_free": 3}, "0.03 for 3%"),
        ({"risk_free": pd.Series(0.03, clean.index)}, "not a yearly rate"),
    ]:
        with pytest.raises(er.EigenriskError, match=message):
            er.backtest(clean, er.Sample(), **QUICK, **settings)


def test_repairs_of_the_market_are_noted(clean):
    index = clean.mean(axis=1).rename("Index")
    index.iloc[150:152] = -0.5, 1
    notes = er.backtest(clean, er.Sample(), market=index, **QUICK).notes
    assert any(note.startswith("In the market series: Bad tick") for note in notes)


def test_a_rate_that_was_read_as_a_price_is_refused(clean):
    rate = pd.Series(5.25, clean.index).mask(clean.index > clean.index[150], 4.75)
    with pytest.raises(er.DataError, match=r"moves -9\.5%"):
        er.backtest(clean, er.Sample(), risk_free=rate.pct_change(), **QUICK)


def test_beta_is_to_the_market_even_beside_a_benchmark(clean):
    index, followed = clean.iloc[:, 0], pd.Series(0.5, clean.columns[1:3])
    result = er.backtest(
        clean, er.Sample(), market=index, portfolio="min_tracking_error", benchmark=followed, max_weight=0.3, **QUICK
    )
    own, row = result.returns["Sample"], result.summary().iloc[0]
    active = own - result.benchmarks["benchmark"]
    assert row["beta"] == pytest.approx(own.cov(index) / index[own.index].var())
    assert row["information_ratio"] == pytest.approx(active.mean() / active.std() * 252**0.5)
