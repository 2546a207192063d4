"""Runs every ``python`` and ``sh`` block of each page, in order, in an empty folder."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import eigenrisk as er
from eigenrisk.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PEER = re.compile(r"^(?:from|import) (skfolio|cvxpy|pypfopt)", re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            for library in PEER.findall(code):
                pytest.importorskip(library, reason=f"the rest needs {library}, which has no build for Python 3.15")
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "eigenrisk"
            main(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_calls_the_test_command_of_the_readme():
    (command,) = re.findall(r"^python3 .*pytest$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text("utf-8")


def test_the_reference_lists_every_public_name():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in er.__all__ if f"`{name}" not in text] == []


def test_the_worked_examples_run(tmp_path, capsys):
    monthly, daily, sectors = (tmp_path / name for name in ("monthly.csv", "daily.csv", "sectors.csv"))
    (1 + er.simulate(12, 90, periods_per_year=12, ragged=False)[0]).cumprod().mul(50).to_csv(monthly)
    returns, groups = er.simulate(40, 600)
    (1 + returns).cumprod().mul(50).to_csv(daily)
    groups.to_csv(sectors)
    runpy.run_path(ROOT / "examples/industries.py")["main"](monthly, "2000", "2025")
    runpy.run_path(ROOT / "examples/sectors.py")["main"](daily, sectors)
    printed = capsys.readouterr().out
    assert "five factors" in printed
    assert "between groups" in printed
