import json

import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main


@pytest.fixture
def returns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prices = 100 * (1 + er.simulate(6, 201, ragged=False)[0]).cumprod()
    prices.to_csv("prices.csv")
    prices.mean(axis=1).rename("Index").to_csv("index.csv")
    return er.read_returns("prices.csv")


def answer(capsys, options):
    main(["backtest", "prices.csv", "--json", *options.split()])
    return json.loads(capsys.readouterr().out)


def test_options_reach_the_library(returns, capsys):
    found = answer(
        capsys,
        "--model sample --model pca:n_factors=2 --window 80 --hold month --lag 1 --expanding --cost 0.1% --long-only "
        "--max-weight 40% --delisting-return -30% --market index.csv --risk-free 2% -o out.csv",
    )
    expected = er.backtest(
        returns,
        {"sample": er.Sample(), "pca:n_factors=2": er.OrthogonalFactors(2)},
        **{"window": 80, "hold": "month", "lag": 1, "expanding": True, "cost": 0.001, "delisting_return": -0.3},
        **{"long_only": True, "max_weight": 0.4, "market": er.read_returns("index.csv"), "risk_free": 0.02},
    )
    for name, row in expected.summary().iterrows():
        assert found["summary"][name] == pytest.approx(row.to_dict())
    assert (found["verdict"], found["settings"]) == (expected.verdict, expected.settings)
    assert pd.read_csv("out.csv", index_col=0).to_numpy() == pytest.approx(expected.returns.to_numpy())


@pytest.mark.parametrize(
    "text",
    [
        "ticker,start,end\n{0},2020-01-01,\n{1},2020-01-01,2030-01-01\n{2},2020-01-01,2021-01-01\n",
        "Symbol,Start Date,End Date\n{0},1/31/2020,\n{1},1/1/2020,\n{2},1/1/2020,1/1/2021\n",
        "date,{0},{1},{2}\n2019-01-01,1,1,1\n2020-01-01,1,1,0\n",
        "date,{0},{1},{2}\n2020-01-01,1,1,\n",
        "date,{0},{1},{2}\n2019-01-01,True,True,True\n2020-01-01,True,True,False\n",
        "date,ticker,member\n2019-01-01,{0},1\n2019-01-01,{2},1\n2020-01-01,{0},1\n2020-01-01,{1},1\n",
    ],
)
def test_membership_files(returns, capsys, tmp_path, text):
    (tmp_path / "members.csv").write_text(text.format(*returns.columns))
    found = answer(capsys, "--model sample --members members.csv")["summary"]["sample"]
    assert found == pytest.approx(er.backtest(returns.iloc[:, :2], er.Sample()).summary().iloc[0].to_dict())


def test_a_benchmark_is_followed(returns, capsys):
    pd.Series([0.6, 0.4], returns.columns[:2].rename("asset"), name="weight").to_csv("index_weights.csv")
    found = answer(capsys, "--model sample --benchmark index_weights.csv --max-weight 0.3")
    assert "tracking error" in found["verdict"]


def test_a_dated_benchmark(returns, capsys):
    weights = pd.DataFrame([[0.6, 0.4], [0.2, 0.8]], returns.index[[0, 150]], returns.columns[:2])
    weights.to_csv("dated.csv")
    found = answer(capsys, "--model sample --benchmark dated.csv --max-weight 0.3")["summary"]["sample"]
    expected = er.backtest(returns, er.Sample(), portfolio="min_tracking_error", benchmark=weights, max_weight=0.3)
    assert found == pytest.approx(expected.summary().iloc[0].to_dict())


@pytest.mark.parametrize(
    "options",
    [
        "returns.csv",
        "fund.csv",
        "several.csv:rf",
        "percent.csv --risk-free-kind percent",
        "yields.csv --risk-free-kind yields",
    ],
)
def test_every_form_of_cash_gives_the_same_sharpe_ratio(returns, capsys, options):
    yields = pd.Series(5.25, returns.index, name="rate").mask(returns.index > returns.index[150], 4.75)
    days = returns.index.to_series().diff().dt.days
    cash = ((1 + yields.shift() / 100) ** (days / 365.25) - 1).rename("RF").dropna()
    yields.to_csv("yields.csv")
    cash.to_csv("returns.csv")
    (100 * cash).to_csv("percent.csv")
    (100 * (1 + cash).cumprod()).to_csv("fund.csv")
    (100 * returns.assign(RF=cash)).to_csv("several.csv")
    excess = er.backtest(returns, er.Sample()).returns["Sample"].sub(cash).dropna()
    found = answer(capsys, f"--model sample --risk-free {options}")["summary"]["sample"]
    assert found["sharpe"] == pytest.approx(excess.mean() / excess.std() * 252**0.5)


@pytest.mark.parametrize(
    ("option", "table", "message"),
    [
        ("--risk-free", lambda dates: pd.Series(4.5, dates, name="DGS3MO"), "--risk-free-kind yields"),
        ("--risk-free", lambda dates: pd.Series(0.001, dates, name="RF"), "--risk-free-kind"),
        ("--market", lambda dates: pd.DataFrame({"A": range(100, 300), "B": range(200, 400)}, dates), "FILE:B"),
        ("--members", lambda dates: pd.Series("", dates.rename("start"), name="end"), "asset, start and end"),
        ("--members", lambda dates: pd.Series("TEC01", dates, name="ticker"), "asset, start and end"),
    ],
)
def test_doubtful_files_are_named(returns, capsys, option, table, message):
    table(returns.index).to_csv("other.csv")
    with pytest.raises(SystemExit):
        main(["backtest", "prices.csv", option, "other.csv"])
    error = capsys.readouterr().err
    assert "other.csv" in error and message in error


def test_sweep(returns, capsys):
    found = answer(capsys, "--model pca --sweep n-factors=1,default --sweep window=60,90 --hold 50")
    expected = er.sweep(returns, er.OrthogonalFactors(), {"n_factors": [1, None], "window": [60, 90]}, hold=50)
    assert [row["volatility"] for row in found["summary"]] == pytest.approx(expected.summary()["volatility"].tolist())
    assert found["best"] == expected.best


@pytest.mark.parametrize("options", ["--hold 50", "--sweep window=60,90 --hold 50"])
def test_tables_with_the_default_models(returns, capsys, options):
    main(["backtest", "prices.csv", *options.split()])
    out, err = capsys.readouterr()
    assert "had the lowest volatility" in out
    assert "Note:" in err
    assert "Note:" not in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--window 500", "Too few rows"),
        ("--hold often", "'month'"),
        ("--cost much", "--cost needs a number"),
        ("--market missing.csv", "missing.csv"),
        ("--sweep window", "NAME=1,2,3"),
        ("--sweep window=60,90 --model pca --model hpca", "one model"),
    ],
)
def test_bad_input_exits_with_one_message(returns, capsys, options, message):
    with pytest.raises(SystemExit) as stop:
        main(["backtest", "prices.csv", *options.split()])
    assert stop.value.code == 2
    assert message in capsys.readouterr().err


def test_model_and_sweep_read_settings_alike(returns, capsys):
    options = "--window 100 --hold 50"
    swept = answer(capsys, f"--sweep without=default,Calibration+clipping {options}")["summary"]
    named = answer(capsys, f"--model nested --model nested:without=Calibration+clipping {options}")["summary"]
    expected = er.backtest(
        returns, ["nested", er.NestedFactors(without=("calibration", "clipping"))], window=100, hold=50
    )
    assert [row["without"] for row in swept] == ["default", "calibration+clipping"]
    for rows in (swept, named.values()):
        assert [row["forecast"] for row in rows] == pytest.approx(expected.summary()["forecast"].tolist())
