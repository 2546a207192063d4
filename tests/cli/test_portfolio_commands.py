import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    returns, groups = er.simulate(30, 300, ragged=False)
    (100 * (1 + returns).cumprod()).to_csv(folder / "prices.csv")
    pd.concat([groups, groups.loc[["FIN01"]].set_axis(["NEW"])]).rename_axis("asset").to_csv(folder / "sectors.csv")
    (folder / "book.csv").write_text("Ticker,Weight (%)\nTEC01 US Equity,50\nfin02,30\nIND03,15\nCash,5\n")
    (folder / "new.csv").write_text("asset,weight\nTEC01,0.9\nNEW,0.1\n")
    pd.Series(1 / 30, returns.columns, name="weight").to_csv(folder / "index.csv")
    for name, end in (("model", []), ("old", ["--end", "2025-11"])):
        main(["fit", f"{folder}/prices.csv", "--groups", f"{folder}/sectors.csv", "-o", f"{folder}/{name}.zip", *end])
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def run(command, *more):
        capsys.readouterr()
        main([*command.split(), *more])
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in command else out

    return run


BOOK = {"TEC01": 0.5, "FIN02": 0.3, "IND03": 0.15}


def test_fit_saves_what_the_library_fits(run):
    out = run("fit prices.csv --model pca:n_factors=2 --window 200 -o pca.zip --csv tables --previous model.zip --json")
    expected = er.OrthogonalFactors(2).fit(er.read_returns("prices.csv").iloc[-200:])
    np.testing.assert_allclose(er.load("pca.zip").covariance(), expected.covariance())
    assert out["settings"] == {"n_factors": 2} and len(pd.read_csv("tables/loadings.csv")) == 60


def test_risk_gives_the_librarys_figures(run):
    command = (
        "risk model.zip book.csv --benchmark index.csv --level 97.5% --horizon 5 --by industry --stress index=-10% "
        "--exposure index.csv --exposure Banks --previous-model old.zip --previous-holdings index.csv"
    )
    out, model, index = run(f"{command} --json"), er.load("model.zip"), er.read_weights("index.csv")
    risk = er.risk(model, BOOK, index, level=0.975, horizon=5)
    for name in ("volatility", "tracking_error", "beta", "value_at_risk", "expected_shortfall"):
        assert out[name] == pytest.approx(getattr(risk, name))
    assert out["by_group"]["Banks"]["weight"] == 0.3
    assert (out["exposures"]["index"]["beta"], out["stress"]["total"]) == pytest.approx((risk.beta, -0.1 * risk.beta))
    assert (out["change"]["before"], out["change"]["after"]) == pytest.approx((0, risk.tracking_error))
    text = run(command)
    assert f"{risk.volatility:.2%}" in text and "20 others" in text


def test_uncovered_holdings(run):
    dropped, stood_in = (
        run(f"risk model.zip new.csv --groups sectors.csv --json --uncovered {way}") for way in ("drop", "group")
    )
    assert dropped["uncovered"] == stood_in["uncovered"] == {"NEW": 0.1}
    assert dropped["volatility"] < stood_in["volatility"]


def test_optimize_writes_weights_that_risk_reads(run):
    out = run(
        "optimize model.zip -o weights.csv --min-weight -1% --max-weight 8% --asset tec01=10%:20% --json --group",
        "Health Care=:5%",
    )
    caps = {**dict.fromkeys(out["weights"], 0.08), "TEC01": 0.2}
    floors = {**dict.fromkeys(out["weights"], -0.01), "TEC01": 0.1}
    expected = er.min_variance(
        er.load("model.zip"), min_weight=floors, max_weight=caps, group_bounds={"Health Care": (None, 0.05)}
    )
    assert out["weights"] == pytest.approx(expected.to_dict())
    assert run("risk model.zip weights.csv --json")["volatility"] == pytest.approx(out["volatility"])


def test_optimize_other_aims(run):
    out = run("optimize model.zip --benchmark index.csv --current book.csv --max-turnover 50% --long-only --json")
    assert out["turnover"] == pytest.approx(0.5) and sum(out["trades"].values()) == pytest.approx(0.05)
    model = er.load("model.zip")
    gains = pd.Series(np.arange(30) / 4, model.assets)
    Path("views.csv").write_text(
        "Ticker;Price;Expected return\n"
        + "".join(f"{name};10;{gain}%\n".replace(".", ",") for name, gain in gains.items())
    )
    out = run("optimize model.zip --expected-returns views.csv --long-only --json")
    assert out["weights"] == pytest.approx(er.max_sharpe(model, gains, long_only=True).to_dict(), abs=1e-8)
    assert "Least variance: 30 holdings" in run("optimize model.zip")


def test_sensitivities_to_levels_are_never_rescaled_unasked(run, capsys):
    (3 + er.simulate(3, 200, ragged=False)[0].cumsum()).set_axis(["2Y", "5Y", "10Y"], axis=1).to_csv("yields.csv")
    Path("dv01.csv").write_text("asset,exposure\n2Y,-4000\n10Y,9000\n")
    run("fit yields.csv --kind levels --model sample -o curve.zip")
    with pytest.raises(SystemExit):
        run("risk curve.zip dv01.csv")
    assert "--unit sensitivities" in capsys.readouterr().err
    expected = (er.read_table("yields.csv").diff() @ [-4000, 0, 9000]).std() * np.sqrt(252)
    Path("headed.csv").write_text("tenor,sensitivity\n2Y,-4000\n10Y,9000\n")
    for options in ("dv01.csv --unit sensitivities", "dv01.csv --unit fractions", "headed.csv"):
        assert run(f"risk curve.zip {options} --json")["volatility"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("risk prices.csv book.csv", "not a model file"),
        ("pca model.zip", "is a saved model"),
        ("optimize model.zip -o never.xlsx", "End the name in .csv"),
        ("risk model.zip new.csv", "--uncovered drop"),
        ("risk model.zip book.csv --stress Banks", "Energy=-10%"),
        ("risk model.zip book.csv --by secter", "Did you mean sector"),
        ("optimize model.zip -o never.csv --max-weight 2%", "30 assets capped at 2% reach only 60%"),
        ("optimize model.zip -o never.csv --max-weight five", "such as 0.05 or 5%"),
        ("optimize model.zip -o never.csv --group Banks=10%", "Banks=:10%"),
        ("optimize model.zip -o never.csv --group Bnaks=:10%", "Did you mean Banks"),
        ("optimize model.zip -o never.csv --max-turnover 10%", "--current"),
    ],
)
def test_bad_input_exits_with_one_message(run, capsys, command, message):
    with pytest.raises(SystemExit, match="2"):
        run(command)
    out, err = capsys.readouterr()
    assert message in err and not out and not Path("never.csv").exists()


@pytest.mark.parametrize("command", ["fit prices.csv", "optimize model.zip", "backtest prices.csv"])
def test_an_input_is_never_written_over(run, capsys, command):
    path = Path(command.split()[1])
    before = path.read_bytes()
    with pytest.raises(SystemExit):
        run(f"{command} -o", str(path.resolve()))
    assert "one of the inputs" in capsys.readouterr().err and path.read_bytes() == before


def test_sensitivities_take_a_benchmark_and_shocks_in_their_own_unit(run, capsys):
    run("fit prices.csv --kind levels -o levels.zip")
    Path("dv01.csv").write_text("asset,weight\nTEC01,12000\n")
    command = "risk levels.zip dv01.csv --unit fractions --benchmark dv01.csv --stress TEC01=0.25"
    found = run(f"{command} --json")
    assert (found["tracking_error"], found["stress"]["total"]) == pytest.approx((0, 3000))
    assert "12,000" in run(command)
    with pytest.raises(SystemExit):
        run(f"{command}%")
    assert "without %" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("then", "now", "options", "traded"),
    [
        ("value\nTEC01,500\nFIN02,300", "value\nTEC01,1000\nFIN02,600", "", False),
        ("value\nTEC01,500\nFIN02,-400", "value\nTEC01,1000\nFIN02,-800", "", False),
        ("weight\nTEC01,0.5\nFIN02,0.3", "value\nTEC01,1000\nFIN02,600", "", False),
        ("value\nTEC01,500\nFIN02,300\nCash,200", "value\nTEC01,1000\nFIN02,600", "", False),
        ("value\nTEC01,500\nFIN02,300", "value\nTEC01,1000\nFIN02,600", "--previous-nav 2000", True),
    ],
)
def test_earlier_holdings_have_their_own_net_asset_value(run, then, now, options, traded):
    Path("then.csv").write_text(f"ticker,{then}\n")
    Path("now.csv").write_text(f"ticker,{now}\n")
    change = run(f"risk model.zip now.csv --nav 2000 --previous-holdings then.csv {options} --json")["change"]
    assert change["trading"] == pytest.approx(change["after"] / 2 if traded else 0, abs=1e-12)


@pytest.mark.parametrize(
    "command",
    [
        "risk model.zip fund.csv",
        "risk model.zip fund.csv --groups others.csv",
        "risk model.zip book.csv --benchmark fund.csv --stress Banks=-5% --previous-model old.zip",
        "optimize model.zip --benchmark fund.csv",
    ],
)
def test_stand_ins_take_their_groups_from_the_holdings(run, command):
    Path("fund.csv").write_text("asset,sector,weight\nTEC01,Technology,0.9\nNEW,Financials,0.1\n")
    Path("others.csv").write_text("asset,sector\nOLD,Energy\ntec01,Technology\n")
    Path("given.csv").write_text("asset,sector\nNEW,Financials\n")
    given = command.removesuffix(" --groups others.csv").replace("fund.csv", "new.csv")
    found, expected = (run(f"{each} --uncovered group --json") for each in (command, f"{given} --groups given.csv"))
    figure = "tracking_error" if "benchmark" in command else "volatility"
    assert found[figure] == pytest.approx(expected[figure]) and found[figure] > 0


@pytest.mark.parametrize("scores", [(1.8, -0.4, 0.9, -1.1), (0.5, -0.4, 0.3, -0.2), (5, 1, 3, 4)])
def test_scores_are_no_portfolio(run, capsys, scores):
    pd.Series(scores, ["TEC01", "TEC02", "FIN01", "FIN02"], name="Value").rename_axis("Ticker").to_csv("style.csv")
    with pytest.raises(SystemExit):
        run("risk model.zip book.csv --exposure style.csv")
    assert "scores" in capsys.readouterr().err


def test_an_exposure_may_be_in_money(run):
    Path("money.csv").write_text("Ticker,Value\nTEC01,5000\nFIN02,3000\nIND03,1500\nCash,500\n")
    assert run("risk model.zip book.csv --exposure money.csv --json")["exposures"]["money"]["beta"] == pytest.approx(1)


@pytest.mark.parametrize(
    "content",
    [
        "asset,weight,note\nTEC01,1,keep\n",
        "asset,market value\nTEC01,5000\n",
        "My fund\nasset,weight\nTEC01,1\n",
        "asset,weight\nTEC01,1\n\nSource: the custodian\n",
        "asset,weight\nTEC01,1\n\nTrade date,Symbol,Shares\n2024-01-02,TEC01,5\n",
    ],
)
def test_current_holdings_are_not_replaced_if_anything_would_be_lost(run, capsys, content):
    Path("mine.csv").write_text(content)
    with pytest.raises(SystemExit):
        run("optimize model.zip --current mine.csv -o ./mine.csv")
    assert "inputs" in capsys.readouterr().err and Path("mine.csv").read_text() == content


def test_a_file_of_weights_alone_is_updated(run):
    Path("mine.csv").write_text("asset,weight\nTEC01,1\n")
    for _ in range(2):
        out = run("optimize model.zip --current mine.csv -o mine.csv --json")
    assert er.read_weights("mine.csv").to_dict() == pytest.approx(out["weights"])
    assert out["turnover"] == pytest.approx(0, abs=1e-9)


def test_each_file_has_its_own_options(run, capsys):
    table = "{}\nTicker;Kód;Ár;Díj\nx;TEC01;{};1\ny;FIN02;1.000;2\n\n"
    Path("both.csv").write_bytes((table.format("Fund", "3.000") + table.format("Benchmark", "1.000")).encode("cp852"))
    options = ["asset-column Kód", "column Ár", "decimal ,", "encoding cp852"]
    own, theirs = (" ".join(f"--{prefix}{each}" for each in options) for prefix in ("", "benchmark-"))
    command = f"risk model.zip both.csv --table fund {own} --benchmark both.csv {theirs} --json"
    expected = er.risk(er.load("model.zip"), {"TEC01": 0.75, "FIN02": 0.25}, {"TEC01": 0.5, "FIN02": 0.5})
    assert run(f"{command} --benchmark-table 2")["tracking_error"] == pytest.approx(expected.tracking_error)
    with pytest.raises(SystemExit):
        run(command)
    assert "--benchmark-table" in capsys.readouterr().err


def test_a_real_fund_gives_its_own_sectors(run, shared):
    files = shared / "data/files"
    run("fit -o sp500.zip --model pca", str(files / "sp500_prices_2017_2019.csv.gz"))
    out = run("risk sp500.zip --uncovered group --json", str(files / "ishares_IVV_holdings.csv"))
    assert out["uncovered"] and 0.08 < out["volatility"] < 0.25
