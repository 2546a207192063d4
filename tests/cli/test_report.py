import json
import re
import shlex
from html import unescape
from pathlib import Path

import pytest

import eigenrisk as er
from eigenrisk.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    returns, groups = er.simulate(8, 150, ragged=False)
    er.write_csv(100 * (1 + returns).cumprod(), "my prices.csv")
    er.write_csv(groups, "groups.csv")
    Path("book.csv").write_text("ticker,weight\nTEC01,0.6\nFIN01,0.4\n")
    Path("dv01.csv").write_text("ticker,weight\nTEC01,60\nFIN01,40\n")


def test_the_demo_has_every_section_and_says_that_it_is_simulated(capsys):
    main(["demo"])
    page = Path("report.html").read_text(encoding="utf-8")
    assert 'class="left-out"' not in page
    assert "are simulated" in page
    assert "Active risk:" in capsys.readouterr().out


def test_the_command_on_the_page_makes_the_same_page(capsys):
    options = "--groups groups.csv --holdings book.csv --hold 30 --long-only --exclude FIN04 --no-dayfirst -o out.html"
    main(["report", "my prices.csv", *options.split(), "--title=-My fund", "--json"])
    assert "Portfolio risk" in json.loads(capsys.readouterr().out)["answers"]
    first = Path("out.html").read_text(encoding="utf-8")
    assert "7 assets" in first and "long-only" in first
    Path("out.html").unlink()
    main(shlex.split(unescape(re.search("<pre>(.*?)</pre>", first)[1]))[1:])
    assert Path("out.html").read_text(encoding="utf-8") == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "my prices.csv"], "one of the inputs"),
        (["-o", "nowhere/out.html"], "does not exist"),
        (["-o", "out.xlsx", "--window", "9999"], "End the name in .html"),
        (["--window", "9999"], "more than the 149 rows"),
        (["--hold", "0"], "at least 1"),
        (["--benchmark", "book.csv"], "needs holdings"),
        (["--kind", "levels", "--holdings", "dv01.csv"], "--unit"),
    ],
)
def test_bad_input_exits_with_a_message_and_writes_nothing(options, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match="2"):
        main(["report", "my prices.csv", *options])
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_holdings_have_their_own_options_and_groups(capsys):
    header = "ticker,sector,weight\nTEC01,Chips,0.6\n"
    Path("two.csv").write_text(f"Target\n{header}FIN01,Banks,0.4\n\nHeld\n{header}NEW,Chips,0.4\n")
    command = ["report", "my prices.csv", "--holdings", "two.csv", "--uncovered", "group", "--no-backtest", "--json"]
    with pytest.raises(SystemExit):
        main(command)
    assert "--holdings-table" in capsys.readouterr().err
    main([*command, "--holdings-table", "held"])
    assert any("stand in" in note and "NEW" in note for note in json.loads(capsys.readouterr().out)["notes"])
    assert "--holdings-table held" in Path("report.html").read_text(encoding="utf-8")
