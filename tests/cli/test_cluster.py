import json

import pytest

import eigenrisk as er
from eigenrisk.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    returns, groups = er.simulate(30, 300, ragged=False)
    (100 * (1 + returns).cumprod()).to_csv(tmp_path / "prices.csv")
    groups.to_csv(tmp_path / "sectors.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("counts", [["-n", "3,30"], ["-n", "30", "-n", "3"]])
def test_the_file_reads_back_as_groups(folder, capsys, counts):
    main(["cluster", "prices.csv", *counts, "-o", "groups.csv"])
    assert "30 assets in 3 clusters" in capsys.readouterr().out
    expected = er.cluster(er.read_returns("prices.csv"), (3, 30))
    assert er.read_groups("groups.csv").to_dict() == expected.to_dict()


def test_against_a_taxonomy(folder, capsys):
    main(["cluster", "prices.csv", "--groups", "sectors.csv", "--tilt", "1", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["adjusted_rand"] == 1
    assert result["clusters"]["TEC01"]["cluster_4"] == "Technology"


@pytest.mark.parametrize("options", [["-n", "many"], ["-n", "31"], ["--tilt", "0.5"]])
def test_bad_options_write_nothing(folder, capsys, options):
    with pytest.raises(SystemExit, match="2"):
        main(["cluster", "prices.csv", *options, "-o", "groups.csv"])
    assert capsys.readouterr().err.startswith("Error: ")
    assert not (folder / "groups.csv").exists()


@pytest.mark.parametrize("name", ["prices.csv", "sectors.csv"])
def test_an_input_is_never_replaced(folder, capsys, name):
    before = (folder / name).read_bytes()
    with pytest.raises(SystemExit):
        main(["cluster", "prices.csv", "--groups", "sectors.csv", "-o", name])
    assert "one of the inputs" in capsys.readouterr().err
    assert (folder / name).read_bytes() == before
