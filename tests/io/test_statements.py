import pytest

import eigenrisk as er
from eigenrisk.data.record import how_read

BOOK = {"OAK": 0.5, "ELM": 0.25, "ASH": 0.15, "Cash": 0.1}
POSITIONS = "Symbol,Quantity,Price,Market Value\nOAK,10,100,1000\nELM,10,50,500\nASH,10,30,300\n"
TRADES = "Trade Date,Symbol,Quantity,Price,Amount,Fee,Venue,Note\n" + "2024-01-05,OAK,5,90,450,1,X,first\n" * 9
ACCOUNTS = (
    "Joint\nSymbol,Value,% of Account\nOAK,900,60%\nELM,500,33.33%\nCash,100,6.67%\nAccount Total,1500,\n\n"
    "Pension\nSymbol,Value,% of Account\nOAK,100,20%\nASH,300,60%\nCash,100,20%\nAccount Total,500,\n"
)
IN_A_COLUMN = (
    "Account,Symbol,Value,Percent of Account\nJoint,OAK,900,60%\nJoint,ELM,500,33.33%\nJoint,Cash,100,6.67%\n"
    "Pension,OAK,100,20%\nPension,ASH,300,60%\nPension,Cash,100,20%\n"
)
TAGGED = (
    "Statement,Header,Field,Text\nStatement,Data,Title,Activity\n"
    "Net Asset Value,Header,Asset Class,Prior Total,Current Total,Change\n"
    "Net Asset Value,Data,Cash,900,200,-700\nNet Asset Value,Data,Stock,700,1800,1100\n"
    "Net Asset Value,Data,Total,1600,2000,400\n"
    "Performance,Header,Symbol,Prior Quantity,Current Quantity,Position\nPerformance,Data,OAK,5,10,30\n"
    "Open Positions,Header,DataDiscriminator,Symbol,Quantity,Value\nOpen Positions,Data,Summary,OAK,10,1000\n"
    "Open Positions,Data,Lot,OAK,4,400\nOpen Positions,Data,Lot,OAK,6,600\nOpen Positions,Data,Summary,ELM,10,500\n"
    "Open Positions,Total,,,,1500\nOpen Positions,Header,DataDiscriminator,Symbol,Quantity,Coupon,Value\n"
    "Open Positions,Data,Summary,ASH,10,4,300\nOpen Positions,Total,,,,,300\n"
    "Transfers,Header,Symbol,Qty,Market Value\nTransfers,Data,FIR,3,70\n"
    "Dividends,Header,Date,Description,Amount\nDividends,Data,2024-01-02,OAK pays,3\nDividends,Data,2024-02-02,ELM,4\n"
)
STATEMENTS = {
    "accounts stacked": ACCOUNTS,
    "accounts without blank rows": ACCOUNTS.replace("\n\n", "\n"),
    "accounts under captions": ACCOUNTS.replace("Joint", "Account:,Joint").replace("Pension", "Account:,Pension"),
    "accounts and a grand total": ACCOUNTS + "\nGrand Total,2000,\n",
    "accounts in a column": IN_A_COLUMN,
    "accounts with their cash above": "Account 1\nCash:,150\nSymbol,Shares,Value\nOAK,1,1000\nTotal,,1150\n\n"
    "Account 2\nCash:,50\nSymbol,Shares,Value\nELM,1,500\nASH,1,300\nTotal,,850\n",
    "accounts under one header": "Symbol,Value,Weight\nOAK,1000,66.7%\nELM,500,33.3%\nTotal,1500,100%\nASH,300,60%\n"
    "Cash,200,40%\nTotal,500,100%\n",
    "cash under its label": f"Account,Cash,Net Asset Value\nJoint,200,2000\n\n{POSITIONS}",
    "percentages in unknown words": "Walor;Ilość;Udział\nOAK;3;50%\nELM;9;25%\nASH;1;15%\nCash;;10%\n",
    "names padded with NUL": f"{POSITIONS}Cash,,,200\n".replace("OAK", "OAK\0"),
    "pages": "Ticker,Weight\nOAK,50\nELM,25\n\nPage 2\nTicker,Weight\nASH,15\nCash,10\n",
    "classes with other columns": "Stocks\nSymbol,Shares,Market Value\nOAK,1,1000\nELM,1,500\n\n"
    "Funds\nTicker,Fee,Units,Value\nASH,0.1,3,300\nCash,,,200\n",
    "trades after": f"{POSITIONS}Cash,,,200\n\n{TRADES}",
    "trades before": f"{TRADES}\n{POSITIONS}Cash,,,200\n",
    "a summary before": f"Sector,Weight\nTrees,90%\nCash,10%\n\n{POSITIONS}Cash,,,200\n",
    "tagged": TAGGED,
    "positions over their lots": "Symbol,Acquired,Quantity,Value\nOAK,,10,1000\nOAK,2023-01-05,4,400\n"
    "OAK,2023-06-05,6,600\nELM,,5,500\nELM,2022-03-01,5,500\nASH,,3,300\nCash,,,200\n",
    "lots that add up by chance": "Symbol,Acquired,Quantity,Value\nOAK,2022-01-05,5,500\nOAK,2023-01-05,2,200\n"
    "OAK,2023-06-05,3,300\nELM,,2,250\nELM,2022-03-01,2,250\nASH,2021-03-01,3,300\nCash,,,200\n",
    "cash above": f"Cash balance,200\nCost,1700\n\n{POSITIONS}",
    "cash above, in one cell": f"Cash: $200.00\n{POSITIONS}",
    "cash below": f"{POSITIONS}Total,,,1800\n\nCash balance:,200\nAccount value:,2000\n",
    "cash above and in the total": f"Cash,200\n\n{POSITIONS}Total,,,2000\n",
    "cash twice": f"Cash,200\nNet asset value,2000\n\n{POSITIONS}Cash,,,200\n",
    "cash in a table": f"{POSITIONS}\nCash\nCurrency,Amount\nUSD,200\n",
    "cash without a weight": "Symbol,Value,Weight\nOAK,1000,55.6%\nELM,500,27.8%\nASH,300,16.7%\nCash,200,\n",
    "cash beside weights": "Cash,200\n\nSymbol,Value,Weight\nOAK,1000,55.6%\nELM,500,27.8%\nASH,300,16.7%\n",
    "a share's value and a rate": f"NAV,25.3\nEUR,1.08\n\n{POSITIONS}Cash,,,200\n",
    "subtotals": "Sector,Ticker,Value\nOil,OAK,1000\nOil,ELM,500\nOil Total,,1500\nBanks,ASH,300\nBanks Total,,300\n"
    ",Cash,200\nGrand Total,,2000\n",
    "nested subtotals": "Ticker,Value\nOAK,1000\nSubtotal,1000\nELM,500\nASH,300\nSubtotal,800\nTotal stocks,1800\n"
    "Cash,200\nTotal,2000\n",
    "a pivot table": "Row Labels,Sum of Value\nEnergy,1500\nOAK,1000\nELM,500\nBanks,300\nASH,300\nCash,200\n"
    "Grand Total,2000\n",
    "subtotals by name below": "Ticker,Shares,Weight\nOAK,1,50\nELM,1,25\nEnergy,,75\nASH,1,15\nBanks,,15\nCash,,10\n",
    "one subtotal above": POSITIONS.replace("OAK", "Equities,,,1800\nOAK") + "Cash,,,200\n",
    "German": "Bezeichnung;Kürzel;Stück;Kurs;Kurswert in EUR\nEiche;OAK;10;100,00;1.000,00\nUlme;ELM;10;50,00;500,00\n"
    "Esche;ASH;10;30,00;300,00\nLiquidität;;;;200,00\nSumme;;;;2.000,00\n",
    "Spanish": "Nombre;Símbolo;Cantidad;Valor de mercado\nRoble;OAK;1;1000\nOlmo;ELM;1;500\nFresno;ASH;1;300\n"
    "Efectivo;;;200\n",
    "Dutch, with two marks": "Product,Symbool/ISIN,Aantal,Lokale waarde,,Waarde in EUR\n"
    'CASH FUND (EUR),,,EUR,200.00,"200,00"\n'
    'Eik,OAK,1.00,USD,1100.00,"1000,00"\nIep,ELM,1.00,EUR,500.00,"500,00"\nEs,ASH,1.00,EUR,300.00,"300,00"\n',
    "unknown words": "Tunnus,Name,Weight\nOAK,Tammi,50\nELM,Jalava,25\nASH,Saarni,15\nEUR,EUR Cash,10\n",
    "rates to multiply by": "Ticker,Currency,FX Rate,Value\nOAK,JPY,0.01,100000\nELM,USD,1,500\nASH,USD,1,300\n"
    "Cash,USD,1,200\nTotal,,,2000\n",
    "rates to divide by": "Ticker,Currency,FX Rate,Value\nOAK,JPY,125,125000\nELM,USD,1,500\nASH,EUR,0.8,240\n"
    "Cash,USD,1,200\n",
    "rates to base": "Ticker,Ccy,FX rate to base,Shares,Price\nOAK,GBP,1.25,8,100\nELM,USD,1,5,100\nASH,USD,1,3,100\n"
    "Cash,USD,1,200,1\n",
    "values converted already": "Ticker,Currency,FX Rate,Shares,Price,Value\nOAK,GBP,1.25,8,100,1000\n"
    "ELM,USD,1,5,100,500\nASH,USD,1,3,100,300\nCash,USD,1,,,200\n",
    "local and base values": "Ticker,Currency,Value,Value (USD)\nOAK,JPY,125000,1000\nELM,USD,500,500\n"
    "ASH,USD,300,300\n"
    "Cash,USD,200,200\n",
    "prices in pence": "Ticker,Currency,Shares,Price,Value\nOAK,GBX,100,1000,1000\nELM,GBP,5,100,500\n"
    "ASH,GBP,3,100,300\n"
    "Cash,GBP,,,200\n",
    "lots on two venues": "Ticker,Name,Exchange,Value\nOAK,Oak Inc.,NYSE,400\nOAK,OAK,Arca,600\nELM,Elm,NYSE,500\n"
    "ASH,Ash,NYSE,300\nCash,,,200\n",
}


@pytest.mark.parametrize("statement", STATEMENTS)
def test_every_statement_gives_the_same_book(file, statement):
    assert er.read_weights(file(STATEMENTS[statement])).to_dict() == pytest.approx(BOOK)


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_spreadsheet_may_pad_a_statement(file, statement):
    lines = STATEMENTS[statement].splitlines()
    mark = ";" if ";" in lines[0] else ","
    padded = "".join(line + mark * (12 - line.count(mark)) + "\r\n" for line in lines)
    assert er.read_weights(file(padded)).to_dict() == pytest.approx(BOOK)


TWO = "{}\nTicker,Value\nOAK,600\nELM,400\n\n{}\nTicker,Value\n{},700\n{},300\n"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (TWO.format("As of 2024-01-31", "As of 2024-02-29", "ASH", "FIR"), "ambiguous_table"),
        (TWO.format("Portfolio", "Benchmark", "ASH", "FIR"), "ambiguous_table"),
        (TWO.format("Before", "After", "OAK", "ELM"), "ambiguous_table"),
        (TWO.format("Account 1 (USD)", "Account 2 (JPY)", "ASH", "FIR"), "ambiguous_table"),
        (f"{ACCOUNTS}\nAll accounts\nSymbol,Value\nOAK,1000\nELM,500\nASH,300\nCash,200\n", "ambiguous_table"),
        (f"All accounts\nSymbol,Value\nOAK,1000\nELM,500\nASH,300\nCash,200\n\n{ACCOUNTS}", "ambiguous_table"),
        ("Account,Ticker,Weight\nx,OAK,0.5\nx,ELM,0.5\ny,ASH,1\n", "ambiguous_table"),
        ("Ticker,Value,% of Sector\nOAK,900,90\nELM,100,10\nASH,50,100\n", "ambiguous_column"),
        ("Date,Ticker,Weight\n2024-01-31,OAK,1\n2024-02-29,ELM,1\n", "bad_data"),
        ("Ticker,Weight\nOAK,60%\nELM,40%\nTotal,100%\nASH,100%\nTotal,100%\n", "bad_data"),
        (f"Total value,2500\n\n{POSITIONS}", "needs_nav"),
        ("Ticker,Value,,Symbol,Market Value\nOAK,600,,ASH,50\nELM,400,,FIR,50\n", "ambiguous_column"),
        ("Account,Ticker,Value\nx,,600\nx,,400\n", "no_asset_column"),
        (f"Net asset value,2500\n\n{POSITIONS}", "needs_nav"),
        (f"{POSITIONS}\nCash\nCurrency,Amount\nUSD,200\nJPY,9000\n", "needs_nav"),
        (f"{POSITIONS}Total,,,2500\n", "wrong_total"),
        ("Ticker,Weight\nOAK,50%\nELM,25%\nTotal,100%\n", "wrong_total"),
        ("Ticker,Value\nOAK,600\nELM,400\nSubtotal,1500\nASH,300\n", "wrong_total"),
        ("Ticker,Currency,Value\nOAK,JPY,125000\nELM,USD,500\n", "mixed_currencies"),
        ("Ticker,Value\nOAK,5000\nELM,¥450000\n", "mixed_currencies"),
        ("Ticker,Value\nOAK,€1000\nELM,$500\n", "mixed_currencies"),
        ("Ticker,Value\nOAK,1000 CHF\nELM,500 EUR\n", "mixed_currencies"),
        ("Ticker,Ccy,Shares,Price\nOAK,JPY,10,900\nELM,USD,5,10\n", "mixed_currencies"),
        ("Ticker,Currency,FX Rate,Value\nOAK,EUR,1.1,1000\nELM,USD,1,500\n", "mixed_currencies"),
        ("Ticker,Currency,FX Rate,Value\nOAK,JPY,,1000\nELM,USD,1,500\n", "mixed_currencies"),
    ],
)
def test_an_ambiguous_statement_is_refused(file, content, code):
    with pytest.raises(er.DataError) as caught:
        er.read_weights(file(content))
    assert caught.value.code == code


@pytest.mark.parametrize("content", [ACCOUNTS, IN_A_COLUMN])
def test_one_account(file, content):
    assert er.read_weights(file(content), table="pension").to_dict() == {"OAK": 0.2, "ASH": 0.6, "Cash": 0.2}


def test_accounts_whose_cash_shows_only_in_their_weights(file):
    content = "Account,Ticker,Value,Weight\nx,OAK,800,80%\ny,ELM,2700,90%\n"
    assert er.read_weights(file(content)).to_dict() == pytest.approx({"OAK": 0.2, "ELM": 0.675})


def test_options_settle_what_was_refused(file):
    assert er.read_weights(file(f"{POSITIONS}Total,,,2500\n"), nav=2500).tolist() == [0.4, 0.2, 0.12]
    path = file("Ticker,ISIN,Currency,Value\nOAK,JP1,JPY,750\nELM,US2,USD,250\n")
    assert er.read_weights(path, column="value", asset_column="isin").to_dict() == {"JP1": 0.75, "US2": 0.25}


def test_naming_a_column_does_not_add_currencies_that_are_plainly_local(file):
    with pytest.raises(er.DataError, match="JPY, USD"):
        er.read_weights(file("Ticker,Ccy,Shares,Price,Value\nOAK,JPY,10,900,9000\nELM,USD,5,10,50\n"), column="Value")


def test_weights_that_disagree_with_values_are_noted(file):
    weights = er.read_weights(file("Ticker,Weight,Value\nOAK,0.5,900\nELM,0.5,100\n"))
    assert weights.tolist() == [0.5, 0.5] and "disagreement" in [note.code for note in how_read(weights)]


@pytest.mark.parametrize(
    "content",
    [
        "Name,Shares,Price,Value\nOak plc,1,500,500\nTotal SA,1,500,500\n",
        "Name,Value\nTotal,700\nOak plc,300\n",
        "Ticker,Shares,Value\nGold,,500\nOAK,3,300\nELM,2,200\n",
    ],
)
def test_a_holding_may_look_like_a_total(file, content):
    assert len(er.read_weights(file(content))) == content.count("\n") - 1


@pytest.mark.parametrize(
    ("heading", "facts"),
    [("Exchange", ("LSE", "ASX")), ("Name", ("Oak Mining", "Oak Bank")), ("ISIN", ("GB01", "AU02"))],
)
def test_one_ticker_for_two_companies(file, heading, facts):
    path = file(
        f"Ticker,{heading},Sector,Weight\nOAK,{facts[0]},Oil,40\nOAK,{facts[1]},Banks,35\nOAK,{facts[0]},Oil,25\n"
    )
    names = [f"OAK ({fact})" for fact in facts]
    assert er.read_weights(path).to_dict() == dict(zip(names, (0.65, 0.35), strict=True))
    assert er.read_groups(path)["Sector"].to_dict() == dict(zip(names, ("Oil", "Banks"), strict=True))


def test_groups_take_a_table_and_an_asset_column(file):
    path = file("Old\nTicker,ISIN,Sector\nOAK,GB01,Oil\n\nNew\nTicker,ISIN,Sector\nOAK,GB01,Banks\n")
    assert er.read_groups(path, table="new", asset_column="ISIN")["Sector"].to_dict() == {"GB01": "Banks"}


@pytest.mark.parametrize("amount", ["£{}", "{} €"])
def test_a_currency_sign_from_windows(file, amount):
    content = f"Ticker;Value\nOAK;{amount.format(750)}\nELM;{amount.format(250)}\n"
    assert er.read_weights(file(content.encode("cp1252"))).tolist() == [0.75, 0.25]


@pytest.mark.parametrize("encoding", ["cp1250", "ISO-8859-2", "utf-8-sig", "UTF-16", "mac-latin2"])
def test_a_given_encoding_is_used(file, encoding):
    path = file("Name,Sector,Weight\nŁódź SA,Żywność,1\n".encode(encoding))
    assert er.read_weights(path, encoding=encoding).index.tolist() == ["Łódź SA"]
    assert er.read_groups(path, encoding=encoding)["Sector"].tolist() == ["Żywność"]


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "not text in utf-8"), ("klingon", "no encoding")])
def test_a_wrong_encoding_is_refused(file, encoding, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.read_weights(file("Name,Weight\nNestlé,1\n".encode("cp1252")), encoding=encoding)
