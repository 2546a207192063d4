import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main


@pytest.fixture
def prices(tmp_path):
    path = tmp_path / "prices.csv"
    (50 * (1 + er.simulate(8, 200, ragged=False)[0]).cumprod()).to_csv(path)
    return path


def test_pca_prints_results_and_notes_apart(prices, tmp_path, capsys):
    main(
        [
            "pca",
            str(prices),
            "-n",
            "3",
            "--window",
            "100",
            "--exclude",
            "TEC01",
            "--json",
            "-o",
            str(tmp_path / "w.csv"),
        ]
    )
    printed = capsys.readouterr()
    returns = pd.read_csv(prices, index_col=0).drop(columns="TEC01").pct_change().iloc[-100:]
    eigenvalues = [row["eigenvalue"] for row in json.loads(printed.out)["components"].values()]
    np.testing.assert_allclose(eigenvalues, np.linalg.eigvalsh(returns.corr())[:-4:-1])
    np.testing.assert_allclose(pd.read_csv(tmp_path / "w.csv", index_col=0).abs().sum(), 1)
    notes = printed.err.splitlines()
    assert notes
    assert len(set(notes)) == len(notes)


def test_names_stay_text_in_the_terminal(prices, capsys):
    name = "[red]A\x1b[0m"
    pd.read_csv(prices, index_col=0).iloc[:, :1].set_axis([name], axis=1).to_csv(prices)
    main(["pca", str(prices)])
    printed = capsys.readouterr().out
    assert "[red]A" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, [], "prices.csv"),
        ("", [], "empty"),
        ("Date,A,B\n2020-01-02,10,20\n2020-01-03,11,21\n", [], "few rows"),
        ("Date,A,B\n2020-01-02,10,20\n2020-01-03,oops,21\n2020-01-06,11,22\n2020-01-07,12,21\n", [], "oops"),
        ("Date,A\n2020-01-02,10\n", ["--no-such-option"], "no-such-option"),
    ],
)
def test_bad_input_exits_with_one_message(tmp_path, capsys, content, options, cause):
    path = tmp_path / "prices.csv"
    if content is not None:
        path.write_text(content)
    with pytest.raises(SystemExit) as stopped:
        main(["pca", str(path), *options])
    printed = capsys.readouterr()
    assert (stopped.value.code, printed.out) == (2, "")
    assert printed.err.startswith("Error: ")
    assert cause in printed.err


def test_help_loads_no_numerical_library():
    script = "import sys; from eigenrisk.cli import main; main(['--help']); print(*sys.modules)"
    words = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "backtest" in words
    assert not words & {"numpy", "pandas", "scipy", "plotly", "piqp", "sklearn"}


def test_every_public_name_loads():
    assert [name for name in er.__all__ if not hasattr(er, name)] == []


def test_names_that_the_terminal_cannot_show(tmp_path, monkeypatch):
    prices = (100 * (1 + er.simulate(3, 60, ragged=False)[0]).cumprod()).set_axis(["トヨタ", "B", "C"], axis=1)
    prices.to_csv(tmp_path / "prices.csv")
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252", write_through=True))
    main(["cluster", str(tmp_path / "prices.csv")])
    assert b"\\u30c8" in written.getvalue()


def test_no_file_in_an_input_folder_is_overwritten(tmp_path, capsys):
    prices = 50 * (1 + er.simulate(3, 60, ragged=False)[0]).cumprod().set_axis(list("ABC"), axis=1)
    for name in prices:
        prices[[name]].to_csv(tmp_path / f"{name}.csv")
    before = (tmp_path / "A.csv").read_bytes()
    with pytest.raises(SystemExit):
        main(["pca", str(tmp_path), "-o", str(tmp_path / "A.csv")])
    assert "one of the inputs" in capsys.readouterr().err and (tmp_path / "A.csv").read_bytes() == before
