"""Layouts of databases, exchanges and other languages, and the quick path for clean rows."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.data.record import how_read
from eigenrisk.io import files
from eigenrisk.io.cells import sheets
from eigenrisk.io.fast_csv import clean_block
from eigenrisk.io.sources import Source

ROWS = "2024-01-15,10.5,2000\n2024-01-16,11,\n2024-01-17,12,1990\n"


def quickly(content):
    return clean_block(next(sheets(Source("data.csv", content))), None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Datum;A;B\n15.01.2024;1,234;20,5\n16.01.2024;#N/A;21\n", [[1.234, 20.5], [np.nan, 21]]),
        ("Date;A;B\n2024-01-15;1.234;20.5\n2024-01-16;-;21\n", [[1.234, 20.5], [np.nan, 21]]),
        ("Date;A;B\n2024-01-15;1.234 €;20,5\n2024-01-16;1.235 €;21\n", [[1234, 20.5], [1235, 21]]),
        ('Date,A,B\n2024-01-15,"1,25","20,5"\n2024-01-16,"1,5",21\n', [[1.25, 20.5], [1.5, 21]]),
        ("ticker,date,close\nNA,2024-01-15,1.5\nNA,2024-01-16,2\nÖ,2024-01-16,3\n", [[1.5, np.nan], [2, 3]]),
        ("PERMNO,date,PRC\n10001,20240115,1.5\n10001,20240116,2\n10002,20240116,3\n", [[1.5, np.nan], [2, 3]]),
        (
            'Prices\n\nname;day;close\n"A; B";15.01.2024;1,5\n"A; B";16.01.2024;2\nC;16.01.2024;3\nTotal;;6,5\n',
            [[1.5, np.nan], [2, 3]],
        ),
    ],
)
def test_the_quick_path_reads_what_the_careful_one_does(file, monkeypatch, text, expected):
    assert quickly(text.encode()) is not None
    quick = er.read_table(file(text))
    monkeypatch.setattr(files, "clean_block", lambda *_: None)
    careful = er.read_table(file(text))
    np.testing.assert_array_equal(quick, expected)
    pd.testing.assert_frame_equal(quick, careful)
    assert how_read(quick) == how_read(careful)


def test_thousands_far_down_a_file_are_not_taken_for_decimals(file):
    dates = pd.bdate_range("2020-01-01", periods=600).strftime("%d.%m.%Y")
    rows = "".join(f"{date};999\n" for date in dates[:-1]) + f"{dates[-1]};1.001\n"
    with pytest.raises(er.DataError, match="thousands separator"):
        er.read_table(file("Datum;A\n" + rows))
    assert er.read_table(file("Datum;A\n" + rows.replace("999", "999,5"))).iloc[-1, 0] == 1001


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("above", ["", "My prices\nAs of,2024-02-01\n\n", '"Prices, adjusted",,\n,,\nName,Acme,Bolt\n'])
@pytest.mark.parametrize("below", ["", "\n\nSource: us\n", "Average,11.2,2000\n"])
def test_titles_and_footers_keep_the_quick_path(file, above, below, newline):
    content = f"{above}Date,A,B\n{ROWS}{below}".replace("\n", newline).encode()
    assert quickly(content).body.shape == (3, 3)
    quick = er.read_table(file(content))
    slow = er.read_table(file(content.replace(b"2024-01-16", b",,\n2024-01-16")))
    np.testing.assert_array_equal(quick, [[10.5, 2000], [11, np.nan], [12, 1990]])
    pd.testing.assert_frame_equal(quick, slow)
    assert how_read(quick) == how_read(slow)


@pytest.mark.parametrize("rows", ["2024-01-1x,9,1\n" + ROWS, ROWS + "2024-01-1x,9,1\n"])
def test_a_mistyped_first_or_last_date_is_no_title_or_footer(file, rows):
    with pytest.raises(er.DataError, match="2024-01-1x"):
        er.read_table(file("Prices\nDate,A,B\n" + rows))


def long(frame, name):
    return frame.stack().rename_axis(["date", "ticker"]).rename(name).reset_index()


def test_codes_for_missing_returns(file, returns):
    rows = long(returns, "RET").astype({"RET": object}).assign(PRC=-5.0)
    rows.loc[[0, 61, 122, 183], "RET"] = ["C", "B", -66.0, -99.0]
    expected = returns.copy()
    expected.iloc[0, 0] = expected.iloc[10, 1] = expected.iloc[20, 2] = expected.iloc[30, 3] = np.nan
    np.testing.assert_allclose(er.read_returns(file(rows.to_csv(index=False))), expected)


def test_a_permanent_identifier_outranks_tickers_that_change(file, returns):
    rows = long(returns, "DlyRet").assign(DlyPrc=5.0)
    rows["PERMNO"] = 10000 + pd.factorize(rows.ticker)[0]
    assert er.read_returns(file(rows.to_csv(index=False))).columns.tolist() == list("ABCDEF")
    rows.loc[900:, "ticker"] = rows.ticker.replace({"A": "NEW", "B": "A"})
    read = er.read_returns(file(rows.to_csv(index=False)))
    assert read.columns[0] == "10000"
    np.testing.assert_allclose(read, returns)


def test_a_column_that_names_the_field(file, prices):
    fields = {"volume": prices * 0 + 7, "close": prices}
    tidy = pd.concat(long(frame, "value").assign(field=name) for name, frame in fields.items())
    wide = pd.concat(fields, names=["field"]).reset_index()
    for table in (tidy, wide):
        path = file(table.to_csv(index=False))
        np.testing.assert_allclose(er.read_table(path), prices)
        assert (er.read_table(path, field="Volume") == 7).all(axis=None)
    one = tidy[tidy.ticker == "A"].drop(columns="ticker").rename(columns={"field": "variable"})
    np.testing.assert_allclose(er.read_table(file(one.to_csv(index=False))), prices[["A"]])


def test_bars_with_times_of_opening_and_closing(file, prices):
    times = prices.index.as_unit("ms").asi8
    bars = {"open_time": times, "open": prices.B, "close": prices.A, "close_time": times + 86_399_999, "count": 7}
    read = er.read_table(file(pd.DataFrame(bars).to_csv(index=False)))
    np.testing.assert_allclose(read, prices[["A"]])
    assert read.index.tolist() == prices.index.tolist()


@pytest.mark.parametrize("names", ["Schlusskurs Erster Hoch Tief Stuecke Volumen", "Clôture Ouv. Haut Bas Titres Vol."])
def test_fields_in_other_languages(file, prices, names):
    text = prices.set_axis(names.split(), axis=1).to_csv(sep=";", decimal=",")
    np.testing.assert_allclose(er.read_table(file(text)), prices[["A"]])


@pytest.mark.parametrize("names", ["SIRI NOK LYG", "0700.HK 0005.HK 0388.HK", "USDCNY USD/SEK EURNOK=X"])
def test_cheap_shares_and_exchange_rates_are_prices(file, prices, names):
    cheap = (prices.iloc[:, :3] / 20).round(2).set_axis(names.split(), axis=1)
    np.testing.assert_allclose(er.read_returns(file(cheap.to_csv())), cheap.pct_change()[1:])


def test_rates_named_like_tickers_stay_in_doubt(file, prices):
    countries = (prices.iloc[:, :3] / 20).set_axis(["USA", "ESP", "NLD"], axis=1)
    ratings = pd.DataFrame({"AAA": prices.A / 25, "BBB": prices.A / 20 + prices.B / 200})
    for rates in (countries, ratings):
        with pytest.raises(er.DataError, match="--kind levels"):
            er.read_returns(file(rates.round(2).to_csv()))


def test_holdings_name_the_flag_for_the_decimal_mark(file):
    path = file("ticker;Kurswert\nA;1.000\nB;3.000\n")
    with pytest.raises(er.DataError, match="decimal mark") as caught:
        er.read_weights(path)
    assert "--decimal" in str(caught.value)
    assert er.read_weights(path, decimal=",").tolist() == [0.25, 0.75]
