import zipfile
from datetime import date

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import eigenrisk as er

DAYS = [date(2024, 1, 15), date(2024, 1, 16), date(2024, 1, 17)]


@pytest.fixture
def workbook(tmp_path):
    """The table starts at B3, so that places in the XML differ from those in the table."""

    def write(rows, formats=None, merged=(), mac=False, **others):
        book = openpyxl.Workbook()
        if mac:
            book.epoch = CALENDAR_MAC_1904
        for at, row in enumerate(rows, 3):
            for column, value in enumerate(row, 2):
                book.active.cell(at, column, value)
        for place, code in (formats or {}).items():
            for row in book.active[place]:
                for cell in row:
                    cell.number_format = code
        for place in merged:
            book.active.merge_cells(place)
        for name, more in others.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
            for row in more:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


@pytest.mark.parametrize(
    ("formats", "numbers"),
    [
        ({"C4:C5": "0%"}, (0.07, 0.5)),
        ({"C4:C5": "0.0%;[Red]-0.0%"}, (0.07, 0.5)),
        ({"C4:C4": "0.00%"}, (0.07, 0.5)),
        ({"C4:C5": '0.0"%"'}, (7, 50)),
        ({"C4:C5": r"0\%"}, (7, 50)),
    ],
)
def test_a_percent_format_is_read_as_it_shows(workbook, formats, numbers):
    path = workbook([["Ticker", "Weight (%)"], *zip("AB", numbers, strict=True)], formats)
    assert er.read_weights(path).tolist() == [0.07, 0.5]


@pytest.mark.parametrize("formatted", ["C4:D6", "C4:C6"])
def test_calm_returns_in_percent_need_no_kind(workbook, formatted):
    rows = [["Date", "A", "B"], *zip(DAYS, (0.001, -0.002, 1e-5), (0.0, 0.001, -0.003), strict=True)]
    returns = er.read_returns(workbook(rows, {formatted: "0.00%"}))
    assert returns.to_numpy().ravel() == pytest.approx([0.001, 0, -0.002, 0.001, 1e-5, -0.003])


def test_an_error_cell_is_not_an_empty_one(workbook):
    with pytest.raises(er.DataError, match="#DIV/0!") as caught:
        er.read_weights(workbook([["Name", "Weight"], ["Oak plc", 0.5], ["Elm plc", "#DIV/0!"]]))
    assert caught.value.assets == ("Elm plc",)
    prices = er.read_table(workbook([["Date", "A", "B"], *zip(DAYS, (1, "#N/A", 3), (4, 5, 6), strict=True)]))
    assert prices["A"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("labels", [("Oil", "Banks"), (10, 40)])
def test_a_merged_label_covers_its_rows_but_a_merged_title_is_no_header(workbook, labels):
    rows = [["Stock sectors"], ["Sector", "Ticker"], [labels[0], "A"], [None, "B"], [labels[1], "C"], [None, "D"]]
    groups = er.read_groups(workbook(rows, merged=["B3:C3", "B5:B6"]))
    assert groups["Sector"].dropna().to_dict() == {"A": str(labels[0]), "B": str(labels[0]), "C": str(labels[1])}


def test_a_merged_amount_is_not_counted_twice(workbook):
    path = workbook([["Ticker", "Value"], ["A", 500], ["B", None], ["C", 500]], merged=["C4:C5"])
    with pytest.raises(er.DataError, match="Value of B"):
        er.read_weights(path)


def test_a_header_merged_over_two_rows(workbook):
    rows = [["Ticker", "Market value"], [None, "Local", "Base"], ["A", 9000, 60], ["B", 40, 40]]
    assert er.read_weights(workbook(rows, merged=["B3:B4", "C3:D3"])).tolist() == [0.6, 0.4]


def test_merged_dates_of_a_long_table(workbook):
    rows = [["Date", "Ticker", "Close"], [DAYS[0], 5, 1], [None, 7, 2], [DAYS[1], 5, 3], [None, 7, 4]]
    table = er.read_table(workbook(rows, {"C4:C7": "0000"}, ["B4:B5", "B6:B7"]))
    assert table.to_dict("list") == {"0005": [1, 3], "0007": [2, 4]}


@pytest.mark.parametrize("days", [DAYS, [43844, 43845, 43846]])
def test_the_calendar_of_1904(workbook, days):
    table = er.read_table(workbook([["Date", "A"], *zip(days, (41000, 42000, 43000), strict=True)], mac=True))
    assert (table.index.date.tolist(), table["A"].tolist()) == (DAYS, [41000, 42000, 43000])


def test_sheets_of_holdings_are_chosen_or_added_only_when_asked(workbook):
    first, second = ([["Ticker", "Value"], [name, value]] for name, value in (("A", 750), ("B", 250)))
    assert er.read_weights(workbook(first, Hidden=second)).to_dict() == {"A": 1}
    path = workbook(first, Pension=second)
    with pytest.raises(er.DataError, match=r"Pension.*--table"):
        er.read_weights(path)
    assert er.read_weights(path, table="pension").to_dict() == {"B": 1}
    assert er.read_weights(path, table=[1, 2]).to_dict() == {"A": 0.75, "B": 0.25}


def test_open_document(tmp_path):
    def text(words, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{words}</text:p></table:table-cell>'

    share = '<table:table-cell office:value-type="percentage" office:value="0.4"/>'
    rows = [
        text("Sector") + text("Ticker") + text("Weight %"),
        text("Oil", 'table:number-rows-spanned="2"') + text("A") + share,
        "<table:covered-table-cell/>" + text("B") + share,
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="S">{body}</table:table>'
            "</office:document-content>",
        )
    assert er.read_weights(path).tolist() == [0.4, 0.4]
    assert er.read_groups(path)["Sector"].tolist() == ["Oil", "Oil"]


@pytest.mark.parametrize("dollars", ['"$"#,##0', '"$"#,##0_);("$"#,##0)', "[$$-409]#,##0", "[$USD] #,##0"])
@pytest.mark.parametrize("other", ["[$¥-411]#,##0", r"#,##0\ [$€-407]", '#,##0 "CHF"'])
def test_currencies_that_only_the_format_shows_are_not_added(workbook, dollars, other):
    path = workbook([["Ticker", "Value"], ["A", 5000], ["B", 450000]], {"C4:C4": dollars, "C5:C5": other})
    with pytest.raises(er.DataError, match="several currencies"):
        er.read_weights(path)


def test_local_prices_beside_values_in_one_currency(workbook):
    rows = [["Ticker", "Price", "Value"], ["A", 50, 7500], ["B", 900, 2500]]
    path = workbook(rows, {"C4:D5": '"$"#,##0', "C5:C5": "[$¥-411]#,##0"})
    assert er.read_weights(path).tolist() == [0.75, 0.25]
