import numpy as np
import pandas as pd
import polars as pl
import pytest

import eigenrisk as er
from eigenrisk.data.examination import examine


def test_clean_values_are_not_copied(returns):
    panel = examine(returns)
    assert np.shares_memory(panel.values, returns.to_numpy())
    assert (panel.periods_per_year, panel.notes) == (252, ())
    assert examine(panel) is panel


def test_every_form_of_frame_gives_the_same_panel(returns):
    forms = [
        returns[::-1],
        returns.reset_index(),
        pl.from_pandas(returns.reset_index()),
        returns.set_axis(returns.index.strftime("%d/%m/%Y")),
        returns.set_axis(returns.index.date),
        returns.to_period("D"),
        returns.astype("Float64"),
        returns.astype(object),
        pd.concat([returns, returns[:3]]),
        returns.reindex(pd.date_range("2019-12-31", returns.index[-1])),
    ]
    for form in forms:
        panel = examine(form)
        np.testing.assert_allclose(panel.values, returns)
        assert panel.dates.tolist() == returns.index.tolist()
        assert panel.assets.tolist() == list("ABCDEF")
    assert examine(returns.A).assets.tolist() == ["A"]


@pytest.mark.parametrize(
    ("freq", "periods"), [("B", 252), ("D", 365), ("W-FRI", 52), ("BME", 12), ("QE", 4), ("YS", 1)]
)
def test_the_frequency_is_told_from_the_dates(returns, freq, periods):
    dates = pd.date_range("1980", periods=36, freq=freq, tz="America/New_York")
    assert examine(returns[:36].set_axis(dates)).periods_per_year == periods


def test_month_ends_are_annualised_as_months(file):
    values = np.resize([0.04, -0.04], 36) * np.sqrt(35 / 36)
    returns = er.read_returns(file(pd.Series(values, pd.date_range("2020", periods=36, freq="ME"), name="A").to_csv()))
    assert returns.A.std() * np.sqrt(examine(returns).periods_per_year) == pytest.approx(0.139, abs=5e-4)
    assert returns.attrs["eigenrisk"]["frequency"] == "monthly"


def test_an_unknown_frequency_must_be_given(returns):
    mixed = pd.date_range("2010", periods=60, freq="ME").append(returns.index[60:])
    for frame in (returns.to_numpy(), returns[::10], returns[::2], returns.set_axis(mixed)):
        with pytest.raises(er.DataError, match="periods_per_year"):
            examine(frame)
        assert examine(frame, 26).periods_per_year == 26
    assert examine(returns.to_numpy(), undated=1).periods_per_year == 1
    with pytest.raises(er.SettingError):
        examine(returns, 0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda r: r[:2], "Too few rows"),
        (lambda r: r[:0], "no values"),
        (lambda r: r * np.nan, "Every value is missing"),
        (lambda r: r.rename(columns={"B": "A"}), "named A"),
        (lambda r: pd.concat([r, r[:1] * 2]), "two different values on 2020-01-01"),
        (lambda r: r.assign(C="abc"), "C on 2020-01-01 is 'abc'"),
        (lambda r: r.assign(C=np.inf), "C on 2020-01-01 is inf"),
        (lambda r: r * 100, "percent"),
        (lambda r: (r * 40).clip(-0.99), "percent"),
        (lambda r: (1 + r).cumprod() * 50, "look like prices"),
        (lambda r: (1 + r).cumprod() / 120, "look like prices"),
        (lambda r: r.assign(C=(1 + r.C).cumprod()), "C look like prices"),
        (lambda r: "prices.csv", "read_returns"),
    ],
)
def test_what_cannot_be_returns_is_refused(returns, spoil, message):
    with pytest.raises(er.DataError, match=message):
        examine(spoil(returns))


def test_real_extremes_and_cash_pass_unchanged(returns):
    returns.iloc[10, 0], returns.iloc[90, 0], returns.iloc[-1, 1], returns["RF"] = 257, -0.94, -1, 1e-4
    np.testing.assert_array_equal(examine(returns).values, returns)


def test_a_stray_row_is_folded_and_the_input_left_alone(returns):
    returns.iloc[50, 1:] = np.nan
    before = returns.copy()
    panel = examine(returns)
    assert len(panel.dates) == 299
    assert panel.values[50, 0] == pytest.approx((1 + returns.A.iloc[50:52]).prod() - 1)
    pd.testing.assert_frame_equal(returns, before)


def test_one_date_on_several_rows_is_refused(returns):
    zones = {"A": "America/New_York", "B": "Europe/Berlin"}
    joined = pd.concat(
        [returns[name].tz_localize(zone).tz_convert("UTC") for name, zone in zones.items()], axis=1, sort=True
    )
    with pytest.raises(er.DataError, match="different times of day"):
        examine(joined, 252)


def test_periods_given_to_a_reader_hold_until_resampling(file, returns):
    path = file(returns.set_axis(pd.date_range("2010-01-01", periods=300, freq="2W")).to_csv())
    with pytest.raises(er.DataError, match="--periods-per-year"):
        examine(er.read_returns(path))
    read = er.read_returns(path, periods_per_year=26)
    assert examine(read[100:]).periods_per_year == 26
    assert examine(read, 25).periods_per_year == 25
    assert examine(read.resample("QE").sum()).periods_per_year == 4
    with pytest.raises(er.DataError, match="not evenly"):
        examine(read[::3])
    with pytest.raises(er.SettingError, match="positive"):
        er.read_returns(path, periods_per_year=0)


@pytest.mark.parametrize(("move", "words"), [(257.33, "splice"), (-0.75, "4-for-1"), (1.4, "+140%")])
def test_leaps_that_are_kept_reach_the_notes(returns, move, words):
    returns.loc["2020-03-02", "C"] = move
    panel = examine(returns)
    [note] = panel.notes
    assert words in note
    assert "C on 2020-03-02" in note
    np.testing.assert_array_equal(panel.values, returns)
    assert not examine(returns["2020-04":]).notes


def test_a_three_for_two_split_is_noted_in_a_fit():
    returns = er.simulate(5, 200, ragged=False)[0]
    returns.iloc[150, 0] = -1 / 3
    assert any("like 3-for-2" in note for note in er.fit(returns).notes)
