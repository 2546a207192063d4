"""Splits that no column confirms, stale spells, and absurd numbers."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main


def found(returns, fault="possible split"):
    findings = er.audit(returns)
    return findings[findings["what"].str.startswith(fault)]


def split(returns, row, columns, ratio):
    returns = returns.copy()
    returns.iloc[row, columns] = (1 + returns.iloc[row, columns]) / ratio - 1
    return returns


@pytest.mark.parametrize(("ratio", "name"), [(1.5, "3-for-2"), (2.5, "5-for-2"), (7, "7-for-1"), (2 / 3, "2-for-3")])
def test_a_split_on_top_of_the_days_move_is_flagged_and_kept(returns, ratio, name):
    returns.iloc[100] += 0.04
    raw = split(returns, 100, 0, ratio)
    (finding,) = found(raw).itertuples()
    assert (finding.asset, finding.date, finding.what[-7:]) == ("A", returns.index[100], name)
    np.testing.assert_array_equal(er.to_returns(raw), raw)


def test_a_move_that_peers_share_is_no_split():
    returns, groups = er.simulate(100, 500, ragged=False)
    sector = np.flatnonzero(groups.iloc[:, 0] == groups.iloc[0, 0])
    assert len(found(split(returns, 300, sector[:1], 1.5))) == 1
    assert found(split(returns, 300, sector, 1.5)).empty
    assert found(split(returns, 300, slice(None), 2)).empty


def test_a_move_in_an_index_is_no_split():
    returns = er.simulate(30, 500, ragged=False)[0]
    assert found(split(returns.assign(ALL=returns.mean(axis=1)), 300, -1, 1.5)).empty
    assert found(split(returns.iloc[:, :1].set_axis(["SPX Index"], axis=1), 300, 0, 1.5)).empty


def test_flag_rates_in_real_panels(shared):
    def panel(name):
        return er.read_returns(next((shared / "data/panels" / name).glob("*.parquet")))

    assert found(panel("industries_monthly")).empty
    assert found(panel("funds_2007_2025")).empty
    stocks = panel("sp500_2000_2024")
    assert len(found(stocks)) <= 60
    values = stocks.to_numpy(copy=True)
    rows, columns = np.random.default_rng(0).choice(np.argwhere(~np.isnan(values)), 300).T
    values[rows, columns] = (1 + values[rows, columns]) / 1.5 - 1
    flags = found(pd.DataFrame(values, stocks.index, stocks.columns))
    planted = set(zip(stocks.columns[columns], stocks.index[rows], strict=True))
    assert len(planted & set(zip(flags.asset, flags.date, strict=True))) >= 270


@pytest.mark.parametrize(
    "text",
    [
        "asset,date,ratio\nA,2020-05-20,3:2\nGONE,2020-05-20,2:1\nB,1999-01-04,2:1\n",
        "Splits\n\nEx-date;Symbol;Name;Split ratio\n20.05.2020;a;Acme;1,5\n",
        "A,2020-05-20,3-for-2\n",
        "Ticker,Date,Ratio\nA,2020-05-19,3 for 2\n",
        "asset,date,ratio\nA,2020-05-20,2/3\n",
        "Date,A,B\n2020-05-19,0,0\n2020-05-20,1.5,\n",
    ],
)
def test_a_file_of_splits_restores_the_returns(file, returns, text):
    path = file((100 * (1 + split(returns, 100, 0, 1.5)).cumprod()).to_csv())
    mended = er.read_returns(path, splits=file(text, "splits.csv"))
    np.testing.assert_allclose(mended, returns[1:], atol=1e-12)
    assert er.audit(mended)["what"].tolist() == ["split that was given: 3-for-2"]


def test_a_split_is_taken_out_only_once(returns):
    splits = pd.DataFrame({"asset": ["A"], "date": [returns.index[100]], "ratio": [2]})
    once = er.to_returns(er.to_returns(split(returns, 100, 0, 2)), splits=splits)
    np.testing.assert_allclose(twice := er.to_returns(once, splits=splits), returns, atol=1e-12)
    assert len(found(twice, "split that was given, but")) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asset,date,ratio\nA,2020-05-20,half\nB,2020-05-20,2\n", "A on 2020-05-20 has the ratio 'half'"),
        ("asset,date,ratio\nZ,2020-05-20,2\n", "none of those is among the assets"),
        ("asset,date,new,old\nA,2020-05-20,3,2\n", "asset, date and ratio"),
        ("asset,ratio\nA,2\n", "asset, date and ratio"),
    ],
)
def test_unusable_splits_are_refused(file, prices, text, message):
    with pytest.raises(er.DataError, match=message):
        er.to_returns(prices, splits=file(text))


def test_flagged_returns_can_be_missing(returns):
    raw = split(split(split(returns, 100, 0, 2), 200, 1, 3.5), 299, 2, 2)
    mended = er.to_returns(raw, flagged="missing")
    assert np.isnan(mended.iloc[100, 0])
    # The next return spans both days.
    assert 1 + mended.iloc[101, 0] == pytest.approx((1 + raw.iloc[101, 0]) * (1 + raw.iloc[100, 1:].median()))
    assert mended.iloc[200, 1] == raw.iloc[200, 1]
    assert mended.iloc[299, 2] == raw.iloc[299].drop("C").median()


def test_the_commands_take_both_remedies(file, returns, capsys):
    path = str(file(split(returns, 100, 0, 2).to_csv()))
    main(["check", path, "--splits", str(file("asset,date,ratio\nA,2020-05-20,2:1\n", "splits.csv"))])
    main(["check", path, "--flagged", "missing"])
    printed = " ".join(capsys.readouterr().out.split())
    assert "Split that was given, taken out" in printed
    assert "read as missing, as asked: A on 2020-05-20" in printed


def test_each_stale_spell_is_reported_with_its_dates(returns):
    for start, stop in ((20, 24), (50, 55), (60, 72), (100, 130), (200, 225)):
        returns.iloc[start:stop, 0] = 0
    spells = found(returns, "stale price")
    assert spells["date"].tolist() == returns.index[[50, 60, 100, 200]].tolist()
    assert spells["what"].str[-10:].tolist() == returns.index[[54, 71, 129, 224]].astype(str).tolist()
    assert spells["action"].tolist() == ["kept", "kept", "read as a gap", "read as a gap"]


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_a_spell_that_is_usual_for_a_thin_stock_is_not_reported(returns, share):
    returns.loc[np.random.default_rng(0).random(300) < share, "A"] = 0
    returns.iloc[50:56, 0] = 0
    assert found(returns, "stale price for under").empty


@pytest.mark.parametrize("kind", [None, "prices", "levels"])
@pytest.mark.parametrize("rows", [slice(-1, None), slice(100, None), slice(0, 1)])
@pytest.mark.parametrize("value", [1e300, 1.7e308, 1e20])
def test_an_absurd_price_or_level_is_refused(prices, kind, rows, value):
    prices.iloc[rows, 1] = value
    if (kind, rows.start, value) == ("levels", 100, 1e20):
        prices.iloc[rows, 1] *= 1e11
    with pytest.raises(er.DataError) as caught:
        er.to_returns(prices, kind)
    assert (caught.value.assets, caught.value.dates) == (("B",), (str(prices.index[rows.start].date()),))
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize("value", [1e300, 1e20, 1e-300])
def test_a_lone_absurd_price_is_a_bad_tick(prices, value):
    prices.iloc[100, 1] = np.nan
    expected = er.to_returns(prices)
    prices.iloc[100, 1] = value
    np.testing.assert_array_equal(er.to_returns(prices), expected)
    with pytest.raises(er.DataError, match="No return is of that size"):
        er.fit(prices.pct_change())


def test_absurd_returns_are_refused(returns):
    for frame in (returns.assign(B=returns.B * 1e-200), returns.assign(B=returns.B.mask(returns.B > 0.02, 1e300))):
        for call in (er.fit, er.to_returns, er.audit):
            with pytest.raises(er.DataError) as caught:
                call(frame)
            assert caught.value.assets == ("B",)
