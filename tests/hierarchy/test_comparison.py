import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import eigenrisk as er


def labelled(letters):
    return pd.Series(list(letters), [f"A{position}" for position in range(len(letters))])


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("wxyz")), min_size=1, max_size=30))
def test_adjusted_rand_matches_scikit_learn(pairs):
    first, second = map(labelled, zip(*pairs, strict=True))
    comparison = er.compare_groups(first, second.iloc[::-1])
    assert comparison.adjusted_rand == pytest.approx(adjusted_rand_score(first, second))
    assert comparison.flows["assets"].sum() == len(pairs)


def test_flows_and_disagreements():
    comparison = er.compare_groups(labelled("aaaabbb"), labelled("xxxyyyy"))
    assert comparison.flows.to_numpy().tolist() == [["a", "x", 3], ["b", "y", 3], ["a", "y", 1]]
    assert comparison.disagreements.index.tolist() == ["A3"]
    assert "1 of 7 assets" in repr(comparison)


def test_a_split_is_no_disagreement():
    assert er.compare_groups(labelled("aaaabb"), labelled("xxyyzz")).disagreements.empty


def test_assets_that_one_side_lacks_are_named():
    comparison = er.compare_groups(labelled(["a", "a", None, "b"]), labelled("xxy"))
    assert comparison.labels.index.tolist() == ["A0", "A1"]
    assert "A3, A2" in comparison.notes[0]
    with pytest.raises(er.DataError, match="no asset in common"):
        er.compare_groups(labelled("ab"), {"other": "a"})


def test_levels_by_name_or_position():
    groups = er.simulate(60, 10)[1]
    assert er.compare_groups(groups, groups, levels=("industry", -1)).adjusted_rand == 1
    assert er.compare_groups(groups, groups, levels=(0, 1)).adjusted_rand < 1
    with pytest.raises(er.SettingError, match="sector, industry"):
        er.compare_groups(groups, groups, levels=("country", 0))


def test_assets_without_a_fine_label_are_left_out():
    groups = er.simulate(60, 50)[1]
    partial = groups.assign(industry=groups["industry"].iloc[25:])
    comparison = er.compare_groups(partial, groups, levels=np.int64(1))
    assert (comparison.adjusted_rand, len(comparison.labels)) == (1, 35)
    assert "25 assets" in comparison.notes[0]
