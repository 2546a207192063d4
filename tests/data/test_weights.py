import numpy as np
import pandas as pd
import polars as pl
import pytest

import eigenrisk as er
from eigenrisk.data.weights import line_up, weight_vector

ASSETS = pd.Index(["AAPL", "BRK.B", "CASH"])


@pytest.mark.parametrize(
    "weights",
    [
        {"BRK.B": 0.3, "AAPL": 0.6},
        {"brk/b US Equity": 0.3, " aapl": "0.6", "Cash": 0.06, "USD": 0.04, "GONE": 0},
        pd.Series([0.4, 0.3, 0.2], ["AAPL", "BRK-B", "AAPL"], dtype="Float64"),
        pd.DataFrame({"weight": [0.6, 0.3]}, ["AAPL", "BRK.B"]),
        pl.DataFrame({"ticker": ["AAPL", "BRK.B"], "weight": [0.6, 0.3]}),
    ],
)
def test_the_same_book_however_it_is_written(weights):
    assert weight_vector(weights, ASSETS).tolist() == pytest.approx([0.6, 0.3, 0])


def test_what_was_assumed_is_noted():
    book = line_up(pd.Series([0.2, 0.2, 0.5, 0.1], ["CASH", "CASH", "aapl", "Cash"]), ASSETS)
    assert book.weights.tolist() == [0.5, 0, 0.4] and book.cash == 0.1
    assert all(part in " ".join(book.notes) for part in ("aapl as AAPL", "Cash as riskless", "rows of CASH"))


def test_an_array_serves_only_assets_that_have_no_names():
    assert weight_vector(np.array([0.4, 0.6]), pd.RangeIndex(2)).tolist() == [0.4, 0.6]
    with pytest.raises(er.DataError, match="need asset names"):
        weight_vector([0.4, 0.6], pd.Index([1, 0]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"AAPL": 60, "BRK.B": 40}, "percentages"),
        ({"AAPL": 50, "BRK.B": -50}, "percentages"),
        ({"AAPL": np.nan, "BRK.B": 1}, "no finite weight for AAPL"),
        ({"AAPL": None}, "no finite weight for AAPL"),
        ({"AAPL": "60%"}, "AAPL has '60%'"),
        ({"APPL": 0.25, "BRK.B": 0.75}, r"APPL \(25.00%\) \(did you mean AAPL"),
        (pd.Series([True], ["AAPL"]), "must be numbers"),
        (pd.Series([0.5, 0.5], ["AAPL", None]), "one asset name"),
        (pd.DataFrame({"a": [1], "b": [1]}, ["AAPL"]), "any of a, b"),
        ({}, "empty"),
        ("holdings.csv", "read_weights"),
        (None, "not NoneType"),
    ],
)
def test_mistakes_are_named(weights, message):
    with pytest.raises(er.DataError, match=message):
        weight_vector(weights, ASSETS)
