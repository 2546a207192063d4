"""Price tables as vendors write them: each gives what the clean table gives."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main
from eigenrisk.data.record import how_read


def codes(frame):
    return [note.code for note in how_read(frame)]


@pytest.fixture
def three(prices):
    return prices.iloc[:40, :3].round(2)


def long_rows(table):
    return table.rename_axis(columns="Kod").stack().rename("Kurs").reset_index()


@pytest.mark.parametrize(
    "title",
    [
        "Level :,Price,,\nCurrency :,USD,,\n\n",
        "Field,Close,Currency,USD\n",
        "Type,,Price,\n",
        "Series,NAV\n",
        "Field,Close,Adj Close,NAV\n",
        "Show,Close,Volume,\n\n",
    ],
)
def test_a_title_that_mentions_a_field_costs_no_asset(file, three, title):
    pd.testing.assert_frame_equal(er.read_table(file(title + three.to_csv())), three, check_freq=False)


@pytest.mark.parametrize("label", ["#NAME?", "#N/A Requesting Data...", "", "n/a"])
@pytest.mark.parametrize("header", ["Date,A,B,C\n", ",A,B,C\nDates,PX_LAST,PX_LAST,PX_LAST\n", ",A,B,C\n"])
def test_a_first_row_without_a_date_is_left_out(file, three, header, label):
    rows = three.iloc[1:].to_csv(header=False)
    table = er.read_table(file(f"{header}{label},{','.join(map(str, three.iloc[1] + 0.01))}\n{rows}"))
    pd.testing.assert_frame_equal(table, three.iloc[1:], check_freq=False)
    assert "undated_row" in codes(table)


def test_a_lost_date_in_one_of_two_tables_side_by_side(file):
    rows = "Date,A,Date,B\n2024-01-15,1.5,#NAME?,7.5\n" + "".join(
        f"2024-01-{d},2,2024-01-{d},8\n" for d in (16, 17, 18)
    )
    table = er.read_table(file(rows))
    assert table.count().to_dict() == {"A": 4, "B": 3}
    assert "undated_row" in codes(table)


@pytest.mark.parametrize("header", ["Date,0005,7203\n", ",0005,7203\n", "Name,Bank,Cars\nTicker,0005,7203\n"])
def test_codes_over_the_columns_are_a_header(file, header):
    assert er.read_table(file(header + "2024-01-15,60,2800\n2024-01-16,61,2810\n")).columns.tolist() == ["0005", "7203"]


@pytest.mark.parametrize(
    "names", [["000003", "600001", "600002"], ["0005.HK", "0700.HK", "9988.HK"], ["11", "12", "13"]]
)
@pytest.mark.parametrize("order", [["Kod", "date", "Kurs"], ["date", "Kurs", "Kod"]])
@pytest.mark.parametrize("by", ["Kod", "date"])
def test_numeric_codes_name_the_assets_under_any_heading(file, prices, names, order, by):
    table = prices.iloc[:, :3].round(2).set_axis(names, axis=1)
    rows = long_rows(table).sort_values(by, ascending=False)[order].assign(Board=1, Lots=lambda rows: range(len(rows)))
    pd.testing.assert_frame_equal(er.read_table(file(rows.to_csv(index=False)), field="Kurs"), table, check_freq=False)


@pytest.mark.parametrize(
    ("header", "codes", "day"),
    [
        ("Kod,Dag,Kurs\nPapper,Handelsdag,Stängning\n-,-,kr\n", ("0001", "0002"), "2024-01-"),
        ("Kod,Dag,Kurs\n", ("200011", "200012"), "2024-01-"),
        ("Kod,Dag,Kurs\n", ("0001", "0002"), "202401"),
        ("Kod,Dag,Kurs\n", ('="0001"', '="0002"'), "2024-01-"),
    ],
)
def test_long_tables_of_codes_in_other_languages(file, header, codes, day):
    rows = "".join(f"{code},{day}{d},{d + at}.5\n" for at, code in enumerate(codes) for d in (15, 16, 17))
    table = er.read_table(file(header + rows), field="Kurs")
    assert table.loc["2024-01-17"].to_dict() == {codes[0].strip('="'): 17.5, codes[1].strip('="'): 18.5}


def test_a_previous_close_is_no_second_asset(file, three):
    with pytest.raises(er.DataError, match=r"Vortag is Kurs of the row before.*field="):
        er.read_returns(file(pd.DataFrame({"Kurs": three.A, "Vortag": three.A.shift()}).to_csv()))


def test_labels_that_are_left_out_are_a_finding(file, three):
    path = file(pd.DataFrame({"Kod": np.repeat(["A", "B"], 20), "Close": three.A}).to_csv())
    assert er.audit(er.read_returns(path))["what"].tolist() == ["text that may name several assets: Kod"]


def test_the_asset_column_can_be_chosen(file, three, capsys):
    rows = long_rows(three)
    rows["Rank"] = rows.groupby("date")["Kurs"].rank(method="first").astype(int).map("r{}".format)
    path = file(rows.to_csv(index=False))
    with pytest.raises(er.DataError, match=r"Kod, Rank .*asset_column") as caught:
        er.read_table(path)
    assert caught.value.code == "ambiguous_asset"
    assert er.read_table(path, asset_column="rank").columns.tolist() == ["r1", "r2", "r3"]
    np.testing.assert_allclose(er.to_returns(rows, asset_column="Kod"), three.pct_change()[1:])
    with pytest.raises(er.DataError, match="no column 'Isin'"):
        er.read_table(path, asset_column="Isin")
    main(["check", str(path), "--asset-column", "2", "--encoding", "utf-8"])
    assert "named in Kod" in capsys.readouterr().out


@pytest.mark.parametrize("names", [["Close", "SPY", "QQQ"], ["Price", "LOW", "OPEN"]])
def test_a_table_that_shrinks_to_one_asset_is_a_finding(file, three, names):
    path = file(three.set_axis(names, axis=1).to_csv())
    assert er.audit(er.read_returns(path))["what"].tolist() == [
        f"columns that may be other assets: {names[1]}, {names[2]}"
    ]
    assert er.audit(er.read_returns(path, field=names[0])).empty


def test_one_asset_from_several_tables_is_a_finding(file, three):
    path = file("\n".join(f"{name}\n{three[name].rename('Close').to_csv()}" for name in three))
    assert er.audit(er.read_returns(path))["what"].tolist() == ["tables that may hold other assets: 'B', 'C'"]
    assert er.audit(er.read_returns(path, table="B")).empty


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "Asia/Tokyo", "Asia/Kolkata", "Australia/Sydney"])
@pytest.mark.parametrize("shape", ["wide", "long", "folder", "frame", "unix"])
def test_midnight_in_utc_keeps_each_exchange_on_its_day(tmp_path, prices, zone, shape):
    zones = {"A": zone, "B": "America/New_York"}
    series = [prices[name].tz_localize(place).tz_convert("UTC") for name, place in zones.items()]
    joined = pd.concat(series, axis=1, sort=True)
    if shape == "unix":
        joined.index = joined.index.as_unit("s").astype(int)
    for each in series if shape == "folder" else [long_rows(joined).dropna() if shape == "long" else joined]:
        each.to_csv(tmp_path / f"{getattr(each, 'name', 'all')}.csv", index=shape != "long")
    returns = er.to_returns(joined) if shape == "frame" else er.read_returns(tmp_path)
    assert returns.index.equals(prices.index[1:])
    np.testing.assert_allclose(returns, prices[["A", "B"]].pct_change()[1:])


def test_months_in_utc_stay_together(file, three):
    months = three.set_axis(pd.date_range("2020", periods=40, freq="MS", name="date"))
    series = [months[name].tz_localize(zone).tz_convert("UTC") for name, zone in (("A", "CET"), ("B", "US/Eastern"))]
    assert er.read_table(file(pd.concat(series, axis=1, sort=True).to_csv())).index.equals(months.index)


@pytest.mark.parametrize(
    ("week", "clock"), [("Mon Tue Wed Thu Fri", " 21:00:00+00:00"), ("Sun Mon Tue Wed Thu", " 15:00:00+03:00")]
)
def test_a_time_of_closing_moves_no_date(file, three, week, clock):
    dates = pd.bdate_range("2024", periods=40, freq="C", weekmask=week)
    assert er.read_table(file(three.set_axis(dates.astype(str) + clock).to_csv())).index.equals(dates)


@pytest.mark.parametrize(
    ("frequency", "days", "change", "taken"),
    [("W-MON", 4, 1, 1), ("W-MON", 3, 1.01, 1.01), ("MS", 17, 1.02, 1.02), ("W-FRI", 3, 1, 1), ("W-WED", 2, 1.01, 1)],
)
def test_a_last_row_that_repeats_its_period_is_merged(three, frequency, days, change, taken):
    clean = three.set_axis(pd.date_range("2020", periods=40, freq=frequency))
    returns = er.to_returns(pd.concat([clean, change * clean[-1:].shift(days, freq="D")]))
    clean.iloc[-1] *= taken
    assert returns.index.equals(clean.index[1:])
    np.testing.assert_allclose(returns, clean.pct_change()[1:])
    assert "repeated_period" in codes(returns)


def test_a_month_that_is_under_way_stays(three):
    dates = pd.date_range("2020", periods=39, freq="ME")
    assert len(er.to_returns(three.set_axis([*dates, dates[-1] + pd.Timedelta(days=12)]))) == 39


@pytest.mark.parametrize("share", [0.02, 0.5])
@pytest.mark.parametrize("long", [False, True])
def test_a_minus_that_marks_a_quote_is_dropped(file, prices, share, long):
    marked = prices.mask(np.random.default_rng(0).random(prices.shape) < share, -prices)
    path = file(long_rows(marked).to_csv(index=False) if long else marked.to_csv())
    np.testing.assert_allclose(returns := er.read_returns(path), prices.pct_change()[1:], atol=1e-12)
    assert "quoted_price" in codes(returns)
    np.testing.assert_allclose(er.read_table(path), marked)


def test_a_spread_that_crosses_zero_keeps_its_sign(prices):
    with pytest.raises(er.DataError, match='kind="levels"'):
        er.to_returns(prices - prices.median())


def test_the_sample_cases(shared):
    def read(name, reader=er.read_returns, **options):
        return reader(shared / "data/cases" / f"{name}.csv", **options)

    assert read("msci_three_indexes", er.read_table).iloc[0].tolist() == [305.17, 1128.38, 2542.54]
    assert read("bloomberg_name_error", er.read_table).count().to_dict() == {"AAA Index": 12}
    assert read("utc_midnight_two_exchanges").corr().iloc[0, 1] == pytest.approx(0.979, abs=1e-3)
    assert read("tushare_bonus_issue").loc["2024-03-20", "300001.SZ"] == pytest.approx(-0.007756, abs=1e-6)
    assert len(read("weekly_extra_last_row")) == 11
    assert read("csmar_long", er.read_table, field="Clsprc")["000003"].iloc[-1] == 7.39
    assert read("crsp_negative_prc").loc["2024-03-08", "10002"] == pytest.approx(0.010025, abs=1e-6)
