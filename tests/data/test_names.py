import pytest

from eigenrisk.data.names import match_names, near_matches


@pytest.mark.parametrize("name", ["BRK-B", "brk.b", " BRKB ", "BRK B", "BRK/B US Equity", "BRK/B UN"])
def test_spellings_of_one_ticker_match(name):
    assert match_names([name, "ZZZ"], ["AAPL", "BRK-B", "BRK-A"]).tolist() == [1, -1]
    assert match_names(["BRK-B"], ["AAPL", name]).tolist() == [1]


@pytest.mark.parametrize(
    ("names", "assets", "expected"),
    [
        (["BFB"], ["BF.B", "B.FB"], [-1]),
        (["RIO"], ["RIO LN Equity", "RIO AU Equity"], [-1]),
        (["BA LN Equity"], ["BA US Equity"], [-1]),
        (["BF.B", "BFB"], ["BFB"], [-1, 0]),
        (["RIO LN", "RIO AU"], ["RIO"], [-1, -1]),
        (["1.5Y"], ["15Y"], [-1]),
        ([7203, "b", "b"], ["B", "7203"], [1, 0, 0]),
    ],
)
def test_only_an_unambiguous_reading_counts(names, assets, expected):
    assert match_names(names, assets).tolist() == expected


def test_near_matches():
    assert near_matches("APPL", ["MSFT", "AAPL US Equity"]) == ["AAPL US Equity"]
