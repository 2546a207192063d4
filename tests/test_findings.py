import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.data.record import how_read


def test_a_note_reads_as_text_and_carries_every_asset():
    names, when = pd.Index(list("ABCDEFGH")), pd.Timestamp("2024-01-31")
    note = er.Note("code", t"{names:count} on {when:date} at {0.125:.1%}: {names:assets 2}.")
    assert note == "8 assets on 2024-01-31 at 12.5%: A, B and 6 more."
    for each in (note, pickle.loads(pickle.dumps(note)), copy.deepcopy(note), note.prefixed("")):
        assert (each, each.code, each.assets, each.dates) == (note, "code", tuple("ABCDEFGH"), ("2024-01-31",))


def test_a_repair_reaches_the_model_as_data(prices):
    prices.loc["2020-06-01", "C"] *= 100
    returns = er.to_returns(prices)
    for notes in (how_read(returns), er.fit(returns).notes):
        (note,) = [note for note in notes if note.code == "bad_tick"]
        assert (note.assets, note.dates) == (("C",), ("2020-06-01",))


def test_notes_survive_parquet_as_text(prices, tmp_path):
    (returns := er.to_returns(prices)).to_parquet(tmp_path / "returns.parquet")
    assert how_read(pd.read_parquet(tmp_path / "returns.parquet")) == how_read(returns)


def test_an_error_carries_its_place_between_processes(returns):
    returns.loc["2020-06-01", "C"] = np.inf
    with pytest.raises(er.DataError) as caught:
        er.fit(returns)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (str(error), error.code) == (str(caught.value), "bad_value")
    assert (error.assets, error.dates) == (("C",), ("2020-06-01",))
