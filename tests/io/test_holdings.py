import pytest

import eigenrisk as er
from eigenrisk.data.names import is_cash


@pytest.mark.parametrize(
    "content",
    [
        "ticker,weight\nA,0.7\nB,-0.2\nCash,0.5\n",
        "A,70\nB,-20\nCash,50\n",
        ",0\nA,0.7\nB,-0.2\nCash,0.5\n",
        "Symbol;Gewicht\nA;70,0%\nB;-20,0%\nCash;50,0%\n;100,0%\n",
        "ticker,weight %\nA,0.7\nB,-0.2\nCash,0.5\n",
        "My fund\nAs of,today\n\nTicker,Shares,Market Value\n"
        'A,3,"$7,000"\nB,1,"($2,000)"\nCash,,"$5,000"\nTotal,,"$10,000"\n',
        "ticker,type,weight\nA,Cash,70\nB,Margin,-20\nCash,Cash,50\n",
        "ticker,quantity,price\nA,10,4\nB,-4,5\nA,5,6\nCash,50,1\n",
        "ticker,side,value\nA,long,700\nB,short,200\nCash,long,500\n",
        "Ticker,Name,Asset Class,Weight\nA,a,Equity,70\nB,b,Equity,-20\nMMF,m,Money Market,30\n-,EUR CASH,Cash,20\n",
        "ticker,benchmark weight,portfolio weight\nA,0.5,0.7\nB,0.5,-0.2\nCash,0,0.5\n",
    ],
)
def test_every_form_gives_the_same_weights(file, content):
    assert er.read_weights(file(content)).to_dict() == pytest.approx({"A": 0.7, "B": -0.2, "Cash": 0.5})


@pytest.mark.parametrize("rows", ["weight\nA,1\nB,-1", "weight\nA,100\nB,-100", "market value\nA,5000\nB,-5000"])
def test_a_book_that_sums_to_zero(file, rows):
    assert er.read_weights(file(f"ticker,{rows}\n")).tolist() == [1, -1]


def test_values_over_a_net_asset_value(file):
    path = file("ticker,weight,market value\nA,500%,1000\nB,-400%,-800\n")
    assert er.read_weights(path, nav=2000).tolist() == [0.5, -0.4]
    assert er.read_weights(file("ticker,value\nA,1000\nB,-850\nCash,50\n")).tolist() == [5, -4.25, 0.25]


@pytest.mark.parametrize(
    "content",
    [
        "Ticker,Asset Class,Market Value,Notional Value\nA,Equity,1000,1000\nES,Futures,0,-900\n",
        "Ticker,Asset Class,Market Value,Notional Currency,Notional\nA,Equity,1000,USD,\nES,Bond Future,-,USD,900\n",
        "Ticker,Market Value,Notional,Quantity\nA,1000,1000,10\nES,0,900,-3\nTotal,1000,,\n",
        "Ticker,Type,Weight (%),Market Value,Notional\nA,STK,98,980,\nES,FUT,2,20,-900\n",
        "Ticker,Asset Class,Market Value,Exposure\nA,Equity,1000,1000\nES,Futures,0,-900\n",
        "Ticker,Asset Class,Weight,Notional\nA,Equity,100%,\nES,Total Return Swap,0%,900\n",
        "Ticker,Asset Class,Market Value,Notional\nES,Equity,1000,1000\nES,Option,20,1000\n",
    ],
)
def test_a_hedge_never_passes_for_nothing(file, content):
    with pytest.raises(er.DataError, match="ES hides a derivative's exposure"):
        er.read_weights(file(content))


@pytest.mark.parametrize(
    "content",
    [
        "Ticker,Asset Class,Market Value,Notional\nA,Equity,1000,1000\nES,Futures,-900,-900\nUSD,Cash,900,900\n",
        "Ticker,Asset Class,Weight\nA,Equity,100%\nES,Cash and/or Derivatives,-90%\nUSD,Cash and/or Derivatives,90%\n",
    ],
)
def test_a_hedge_at_its_exposure_is_a_holding(file, content):
    assert er.read_weights(file(content)).to_dict() == pytest.approx({"A": 1, "ES": -0.9, "Cash": 0.9})


def test_a_written_off_bond_is_no_derivative(file):
    content = "Ticker,Asset Class,Notional,Market Value\nA,Bond,900,1000\nB,Bond,200,0\n"
    assert er.read_weights(file(content)).tolist() == [1, 0]


def test_a_brokers_money_market_fund_is_cash(file):
    content = "Symbol,Description,Current Value\nSPAXX**,HELD IN MONEY MARKET,$100.00\nA,A INC,$300.00\n"
    assert er.read_weights(file(content)).to_dict() == {"Cash": 0.25, "A": 0.75}


def test_weights_across_one_row(file):
    assert er.read_weights(file("A,B,C\n20,30,50\n")).to_dict() == {"A": 0.2, "B": 0.3, "C": 0.5}


def test_weights_are_not_rescaled(file):
    assert er.read_weights(file("ticker,weight\nA,0.3\nTOTAL,0.2\n")).to_dict() == {"A": 0.3, "TOTAL": 0.2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ticker,shares\nA,10\nB,90\n", "counts shares"),
        ("ticker,weight\nA,3\nB,4\n", "could be fractions"),
        ("ticker,weight\nA,0.5\nB,half\n", "weight of B is 'half'"),
        ("ticker,market value\nA,500\nB,#N/A\n", "market value of B"),
        ("ticker,market value\nA,500\nB,\n", "market value of B"),
        ("ticker,weight\nA,0.6\nB,0.3\n,0.1\n", "has no ticker"),
        ("ticker,weight\nA,0,5\nB,0,5\n", "more cells than the header"),
        ("date,ticker,value\n2024-01-31,A,500\n2024-02-29,A,600\n", "several dates"),
        ("fund,ticker,weight\nx,A,0.5\nx,B,0.5\ny,A,0.4\ny,B,0.6\n", "several dates or portfolios"),
        ("ticker,weight\nA,0\nB,0\n", "no holdings"),
        ("ticker,position\nA,2000\nB,9000\n", "may count shares"),
        ("tenor,DV01\n2Y,-5000\n10Y,12000\n", "one basis point"),
        ("tenor,Sensitivity (per bp)\n2Y,-50\n10Y,120\n", "one basis point"),
        ("ticker,position,sensitivity\nA,0.6,1.2\nB,0.4,0.9\n", "Cannot tell which"),
        ("ticker,market value\nA,1000\nB,-800\n", "--nav"),
    ],
)
def test_doubtful_holdings_are_refused(file, content, message):
    with pytest.raises(er.DataError, match=message):
        er.read_weights(file(content))


def test_a_stock_may_be_called_cash():
    assert is_cash(["Cash", "USD Cash", "EUR", "CASH", "CASY"], ["CASH"]).tolist() == [True, True, True, False, False]


def test_real_holdings(shared):
    weights = er.read_weights(shared / "data/files/ishares_IVV_holdings.csv")
    assert (~is_cash(weights.index)).sum() == 503
    assert weights["AAPL"] == pytest.approx(0.0712)
