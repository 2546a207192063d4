import bz2
import csv
import gzip
import io
import lzma
import zipfile
from compression import zstd

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import eigenrisk as er
from eigenrisk.data.record import how_read
from eigenrisk.io import sources

CLEAN = "Date,A,B\n2024-01-15,10.5,2000\n2024-01-16,11,2010.25\n2024-01-17,12,1990\n"
DAYS = ["2024-01-15", "2024-01-16", "2024-01-17"]
A, B = [10.5, 11, 12], [2000, 2010.25, 1990]


def rows(template, header=""):
    return header + "".join(template.format(d=d, a=a, b=b) + "\n" for d, a, b in zip(DAYS, A, B, strict=True))


def assert_is_clean(table):
    assert table.to_dict("list") == {"A": A, "B": B}
    assert table.index.astype(str).tolist() == DAYS


LAYOUTS = {
    "clean": CLEAN,
    "titles and footer": "My prices\nAs of,2024-02-01\n\n" + CLEAN + "\nAverage,11.2,2000\nSource: us, 2024\n",
    "a date as title": "2024-02-01\n" + CLEAN,
    "empty rows and columns": ",,,\n" + rows(",{d},{a},{b},\n,,,", ",Date,A,B,\n"),
    "dates last": rows("{a},{b},{d}", "A,B,Date\n"),
    "numbered rows": rows("7,{d},{a},{b}", ",Date,A,B\n"),
    "no heading over row names": rows('"{d}" {a} {b}', '"A" "B"\n'),
    "aligned with spaces": rows("{d}    {a}   {b}", "Date     A    B\n"),
    "row of units": rows("{d},{a},{b}", "Date,A,B\n,USD,EUR\n"),
    "names over codes": rows("{d},{a},{b}", "Name,Alpha,Beta\nTicker,A,B\nCurrency,USD,USD\n"),
    "repeated header": CLEAN.replace("2024-01-17", "Date,A,B\n2024-01-17"),
    "comment between rows": CLEAN.replace("2024-01-17", "# checked\n2024-01-17"),
    "repeated row": CLEAN + "2024-01-16,11,2010.25\n",
    "column of remarks": rows("{d},{a},{b},fine", "Date,A,B,Remark\n"),
    "fields over tickers": rows("{d},1,1,{a},{b}", "Price,Close,Close,Adj Close,Adj Close\nTicker,A,B,A,B\nDate,,,,\n"),
    "tickers over fields": rows("{d},1,{a},1,{b}", "Start,2024-01-01\n,A,,B,\nDates,PX_OPEN,PX_LAST,PX_OPEN,PX_LAST\n"),
    "one field": rows("{d},{a},{b}", ",A,B\n,Last Price,Last Price\nDates,PX_LAST,PX_LAST\n"),
    "joined headings": rows("{d},1,{a},1,{b}", "Index,A.Close,A.Adjusted,B.Close,B.Adjusted\n"),
    "field first": rows("{d},{a},{b},1,1", "Date,Adj Close_A,Adj Close_B,Volume_A,Volume_B\n"),
    "own dates": rows("{d},{a},,{d},{b}", "A,,,B,\nDate,PX_LAST,,Date,PX_LAST\n"),
    "long": rows("B,{d},{b},5\nA,{d},{a},5", "symbol,date,close,volume\n"),
    "long, any headings": rows("{d},A,{a}\n{d},B,{b}", "jour,titre,cours\n"),
    "long, closing at different hours": rows("{d} 16:00,A,{a}\n{d} 17:30,B,{b}", "time,ticker,price\n"),
    "indicators beside the close": rows("A,{d},{a},1,2,3\nB,{d},{b},1,2,3", "Ticker,Date,Close,RSI,MACD,SMA\n"),
    "angle brackets": rows("A,D,{d},000000,{a}\nB,D,{d},000000,{b}", "<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>\n"),
    "wide, closing at different hours": rows("{d} 16:00,{a},\n{d} 17:30,,{b}", "Date,A,B\n"),
    "year, month and day": "Year,Month,Day,A,B\n2024,1,15,10.5,2000\n2024,1,16,11,2010.25\n2024,1,17,12,1990\n",
    "dates across": "Ticker,2024-01-15,2024-01-16,2024-01-17\nA,10.5,11,12\nB,2000,2010.25,1990\n",
    "currency signs": 'Date,A,B\n2024-01-15,$10.50,"$2,000"\n2024-01-16,$11,"$2,010.25"\n2024-01-17,$12,"$1,990"\n',
    "offsets": rows("{d} 00:00:00+09:00,{a},{b}", "Date,A,B\n"),
    "day counts": "Date,A,B\n45306,10.5,2000\n45307,11,2010.25\n45308,12,1990\n",
    "unix time": "timestamp,A,B\n1705276800,10.5,2000\n1705363200,11,2010.25\n1705449600,12,1990\n",
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_table(file, layout):
    assert_is_clean(er.read_table(file(LAYOUTS[layout])))


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 10**6),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([".", ",", ".,", ",.", ", ", ".'"]),
    form=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%y", "%B %d, %Y", "%a %d %b %Y", "%d%b%Y"]
    ),
    missing=st.sampled_from(["", "NA", "#N/A N/A", "null", ".", "-", "NaN", "n/a", "#VALUE!"]),
    flags=st.tuples(*[st.booleans()] * 4),
)
def test_random_tables_in_random_dialects_read_back(file, seed, separator, marks, form, missing, flags):
    titled, newest_first, long, crlf = flags
    rng = np.random.default_rng(seed)
    dates = pd.bdate_range(pd.Timestamp("1995-01-01") + pd.Timedelta(days=seed % 9000), periods=25)
    names = sorted(rng.choice(["NA", "BRK.B", "7203", "LOW", "M&M, Inc", "0005.HK"], rng.integers(2, 6), replace=False))
    table = pd.DataFrame(rng.normal(500, 3000, (25, len(names))).round(2), dates, names)
    table.iloc[:, 1:] = table.iloc[:, 1:].mask(rng.random((25, len(names) - 1)) < 0.1)

    def spell(value):
        return missing if np.isnan(value) else f"{value:,.2f}".translate({46: marks[0], 44: marks[1:]})

    body = [[f"{date:{form}}", *map(spell, row)] for date, row in table.iterrows()][:: -1 if newest_first else 1]
    cells = [["Date", *names], *body]
    if long:
        cells = [["Date", "Ticker", "Close"]]
        cells += [[row[0], name, cell] for row in body for name, cell in zip(names, row[1:], strict=True)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n" if crlf else "\n")
    writer.writerows([["Prices; daily, adjusted"], [], *cells, [], ["End of report"]] if titled else cells)
    read = er.read_table(file(text.getvalue()))
    assert read.columns.tolist() == names
    assert read.index.tolist() == dates.tolist()
    np.testing.assert_array_equal(read, table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("Date,A\n", "no table"),
        ("<!DOCTYPE html><html>", "HTML"),
        (b"PAR1 cut short", "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Cannot read"),
        (CLEAN.replace("A,B", "A,A"), "More than one column is named A"),
        (CLEAN + "2024-01-16,11,2011\n", "B has two different values on 2024-01-16"),
        ("date,ticker,close\n2024-01-15,A,1\n2024-01-15,A,2\n2024-01-15,B,2\n", "A has two different values"),
        (CLEAN.replace(",11,", ",eleven,"), "A on 2024-01-16 is 'eleven'"),
        (CLEAN.replace(",11,", ",inf,"), "A on 2024-01-16"),
        (CLEAN.replace("2024-01-16", "2024-13-16"), "'2024-13-16' after 2024-01-15 is not a date"),
        (CLEAN.replace("2024-01-17", "2024-01-1x"), "'2024-01-1x'"),
        (CLEAN.replace("2024-01-16", ""), "has values but no date"),
        (CLEAN.replace("2010.25", "2,010.25"), "no name"),
        (CLEAN.replace(",11,", ',"11,'), "quotation mark"),
        (CLEAN.replace(",11,", ",11%,"), "percent sign"),
        (CLEAN[:-7], "stops in the middle of the row for 2024-01-17"),
        (CLEAN.replace("2024", "24"), "year first"),
        ("Date,A\n01/02/2024,1\n02/02/2024,2\n", "dayfirst=True"),
        ("Date,A\n13/02/2024,1\n02/14/2024,2\n", "mix day first"),
        ("Date;A\n2024-01-15;1,234\n2024-01-16;1,250\n", "--decimal"),
    ],
)
def test_bad_files_are_refused_with_the_cause(file, content, message):
    with pytest.raises(er.DataError, match=message):
        er.read_table(file(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(er.DataError, match=r"nowhere\.csv does not exist"):
        er.read_returns(tmp_path / "nowhere.csv")


def test_options_settle_what_is_ambiguous(file):
    path = file("Date;A\n01/02/2024;1,234\n02/02/2024;1,250\n")
    assert er.read_table(path, dayfirst=True, decimal=",").A["2024-02-01"] == 1.234
    assert er.read_table(path, dayfirst=False, decimal=".").A["2024-01-02"] == 1234


@pytest.mark.parametrize("form", ["%Y%m", "%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%YM%m"])
def test_months_are_month_ends(file, form):
    months = pd.date_range("1965-01-31", periods=14, freq="ME")
    table = er.read_table(file(",A\n" + "".join(f"{month:{form}},1.5\n" for month in months)))
    assert table.index.tolist() == months.tolist()


def test_an_even_calendar_settles_day_first(file):
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        table = er.read_table(file("Date,A\n" + "".join(f"{month:{form}},1\n" for month in months)))
        assert table.index.tolist() == months.tolist()


def test_the_field_is_stated_and_can_be_chosen(file):
    path = file(rows("{d},1,{b},{a},9", "Date,Open,Close,Adj Close,Volume\n"), "XYZ.csv")
    assert er.read_table(path).XYZ.tolist() == A
    assert "Adj Close" in " ".join(how_read(er.read_table(path)))
    assert er.read_table(path, field="close").XYZ.tolist() == B
    with pytest.raises(er.DataError, match="Choose from Open, Close"):
        er.read_table(path, field="bid")


def test_tickers_that_are_also_fields_stay_assets(file):
    assert er.read_table(file(CLEAN.replace("A,B", "LOW,NAV"))).columns.tolist() == ["LOW", "NAV"]
    assert er.read_table(file(CLEAN.replace("A,B", "Value,Growth"))).columns.tolist() == ["Value", "Growth"]


def test_bars_in_another_language_are_never_several_assets(file, prices):
    close, opening = prices.A, prices.A.shift().bfill()
    bars = {
        "Avaus": opening,
        "Ylin": np.fmax(opening, close) + 0.3,
        "Alin": np.fmin(opening, close) - 0.3,
        "Loppu": close,
    }
    path = file(pd.DataFrame(bars).to_csv())
    with pytest.raises(er.DataError, match="--field"):
        er.read_returns(path)
    np.testing.assert_allclose(er.read_table(path, field="Loppu").iloc[:, 0], close)


def test_stacked_tables_go_by_title(file):
    path = file(
        "Notes.\n\n Monthly\n,A\n202001,1\n202002,2\n\n Annual Returns\n,A\n 2020,3\n 2021,4\n\nCopyright 2024\n"
    )
    assert er.read_table(path).A.tolist() == [1, 2]
    assert er.read_table(path, table="annual").A.to_dict() == {
        pd.Timestamp("2020-12-31"): 3,
        pd.Timestamp("2021-12-31"): 4,
    }
    assert er.read_table(path, table=2).A.tolist() == [3, 4]
    with pytest.raises(er.DataError, match="Annual Returns"):
        er.read_table(path, table="weekly")


def test_workbooks_and_parquet(file, tmp_path):
    table = er.read_table(file(CLEAN))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["text"]}).to_excel(book, sheet_name="Cover")
        table.to_excel(book, sheet_name="Prices", startrow=2, startcol=1)
        (table * 2).to_excel(book, sheet_name="Doubled")
    assert_is_clean(er.read_table(tmp_path / "book.xlsx"))
    assert_is_clean(er.read_table(tmp_path / "book.xlsx", table="Doubled") / 2)
    long = table.stack().rename("close").rename_axis(["date", "ticker"]).to_frame()
    nested = pd.concat({"Open": table * 2, "Close": table}, axis=1)
    for frame in (table, table.reset_index(), table.tz_localize("Asia/Tokyo"), long, long.reset_index(), nested):
        frame.to_parquet(tmp_path / "table.parquet")
        assert_is_clean(er.read_table(tmp_path / "table.parquet"))


@pytest.mark.parametrize("heading", ["Close", "Kurs"])
def test_one_asset_a_file(file, tmp_path, heading):
    paths = [file(rows("{d},{a}", f"Date,{heading}\n"), "A.csv"), file(rows("{d},{b}", f"Date,{heading}\n"), "B.csv")]
    file("ticker,sector\nA,Tech\n", "sectors.csv")
    assert_is_clean(er.read_table(paths))
    assert_is_clean(er.read_table(tmp_path))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in paths:
            archive.write(path, f"inside/{path.name}")
    assert_is_clean(er.read_table(tmp_path / "all.zip"))


def test_files_of_different_dates_are_joined_if_they_agree(file):
    header, *lines = CLEAN.splitlines(keepends=True)
    early, late = file(header + lines[0] + lines[1], "early.csv"), file(header + lines[1] + lines[2], "late.csv")
    assert_is_clean(er.read_table([late, early]))
    with pytest.raises(er.DataError, match="two different values"):
        er.read_table([early, file(CLEAN.replace(",11,", ",13,"))])


def test_start_and_end_select_returns(file, prices, returns):
    read = er.read_returns(file(prices.to_csv()), start="2020-03", end=2020)
    np.testing.assert_allclose(read, returns["2020-03":"2020"], atol=1e-12)
    with pytest.raises(er.DataError, match="data run from 2020-01-01"):
        er.read_returns(file(prices.to_csv()), start="2030")
    with pytest.raises(er.SettingError, match="year first"):
        er.read_returns(file(prices.to_csv()), end="1/2/2020")


def test_excluded_columns_are_not_even_parsed(file):
    path = file(CLEAN.replace(",11,", ",oops,"))
    assert er.read_table(path, exclude="a").columns.tolist() == ["B"]
    with pytest.raises(er.SettingError, match="Cannot exclude C"):
        er.read_table(path, exclude=["A", "C"])
    with pytest.raises(er.DataError):
        er.read_table(path, exclude=["A", "B"])


def test_size_limits_hold_when_unpacked(file, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "Date", 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(er.DataError, match="over the limit"):
        er.read_table(tmp_path / "sparse.xlsx")
    monkeypatch.setattr(sources, "MOST_BYTES", 1000)
    large = CLEAN.encode() * 100
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large.csv", large)
    for path in (file(large), file(gzip.compress(large), "a.gz"), file(bz2.compress(large), "a.bz2"), archive.filename):
        with pytest.raises(er.DataError, match="over the limit"):
            er.read_table(path)


def test_real_downloads(shared):
    folder = shared / "data" / "files"
    for expected in pd.read_csv(folder / "expected.csv").itertuples():
        table = er.read_table(folder / expected.file)
        column = (table.iloc[:, 0] if expected.column == "*" else table[expected.column]).dropna()
        assert table.shape == (expected.rows, expected.columns), expected.file
        assert table.index[[0, -1]].astype(str).tolist() == [expected.first_date, expected.last_date]
        assert column.iloc[[0, -1]].tolist() == pytest.approx([expected.first_value, expected.last_value])
    for name, option in (("stooq_aapl_us_d.csv", "--field"), ("fred_DGS10_dot_missing.csv", "--kind levels")):
        with pytest.raises(er.DataError, match=option):
            er.read_returns(folder / name)


def test_clean_real_data_is_not_altered(shared):
    path = shared / "data" / "files" / "sp500_prices_2017_2019.csv.gz"
    np.testing.assert_allclose(er.read_returns(path), pd.read_csv(path, index_col=0).pct_change()[1:], atol=1e-14)
    french = er.read_returns(shared / "data" / "files" / "french_48_Industry_Portfolios_201807.csv")
    np.testing.assert_allclose(french, pd.read_parquet(shared / "data/panels/industries_monthly/returns.parquet"))
