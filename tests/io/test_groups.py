import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.hierarchy.tables import clean_groups

SECTORS = {"AA": "Tech", "NA": "Tech", "0005": "Energy"}


@pytest.mark.parametrize(
    "content",
    [
        "ticker,sector\nAA,Tech\nNA,Tech\n0005,Energy\n",
        "AA,Tech\nNA,Tech\n0005,Energy\n",
        ",0\nAA,Tech\nNA,Tech\n0005,Energy\n",
        "Titre;Famille\nAA;Tech\nNA; tech\n0005;Energy\nAA;Tech\n",
        "List\nAs of,today\n\nName,Sector,Symbol,Cap\nA,Tech,AA,1.5\nN,Tech,NA,2\nH,Energy,0005,3\n\nSource: us\n",
        "ticker,sector code,sector\nAA,45,Tech\nNA,45,Tech\n0005,10,Energy\n",
    ],
)
def test_groups_are_found_in_any_layout(file, content):
    groups = er.read_groups(file(content))
    assert groups.shape[1] == 1
    assert groups.iloc[:, 0].to_dict() == SECTORS


def test_levels_run_coarse_to_fine_unless_named(file):
    path = file("ticker,industry,country,sector\nA,Chips,US,Tech\nB,Software,DE,Tech\nC,Oil,US,Energy\n")
    assert er.read_groups(path).columns.tolist() == ["sector", "industry"]
    assert er.read_groups(path, levels=["Country", "sector"]).columns.tolist() == ["country", "sector"]


def test_a_label_is_not_taken_for_a_heading(file):
    groups = er.read_groups(file("a,Group 1\nb,Group 1\nc,Group 2\n"))
    assert groups.index.tolist() == ["a", "b", "c"]


def test_junk_labels_leave_an_asset_unlabelled(file):
    groups = er.read_groups(file("ticker,sector\nA,Tech\nB,#N/A Invalid Security\nC,\nD,-\nE,Unknown\n"))
    assert groups.sector.isna().tolist() == [False, True, True, True, True]


def test_two_groups_for_one_asset_are_refused(file):
    with pytest.raises(er.DataError, match="More than one group is given for A"):
        er.read_groups(file("ticker,sector\nA,Tech\nB,Tech\nA,Energy\n"))


def test_groups_from_python_get_the_same_cleaning():
    table = pd.DataFrame({"ticker": list(SECTORS), "sector": ["Tech", " TECH", "Energy"]})
    for groups in (SECTORS, pd.Series(SECTORS, dtype="category"), table, {"Tech": ["AA", "NA"], "Energy": ["0005"]}):
        assert clean_groups(groups).iloc[:, 0].to_dict() == SECTORS
    assert clean_groups({"A": "NA", "B": "EMEA", "C": None}).group.isna().tolist() == [False, False, True]


def test_real_groups(shared):
    groups = er.read_groups(shared / "data/files/wikipedia_sp500_2024-09.csv")
    assert (len(groups), groups.nunique().tolist()) == (503, [11, 127])


@pytest.mark.parametrize(
    ("name", "encoding"), [("Münchener Rück", "cp1252"), ("Société Générale", "utf-8"), ("トヨタ自動車", "cp932")]
)
def test_names_survive_their_encoding(file, name, encoding):
    text = f"asset,sector\nA,{name}\nFIN01,Financials\nTEC02,Technology\nFIN02,Financials\n"
    assert er.read_groups(file(text.encode(encoding))).loc["A", "sector"] == name
