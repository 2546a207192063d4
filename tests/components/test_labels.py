import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenrisk as er
from eigenrisk.components.labels import label_components as labels_of
from eigenrisk.data.names import distinct
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.model.curves import maturities

INDUSTRIES = {"Banks": "Financials", "Insurance": "Financials", "Oil": "Energy", "Gas": "Energy"}
INDUSTRIES |= {"Power": "Utilities", "Water": "Utilities", "Chips": "Tech", "Software": "Tech"}
GROUPS = pd.DataFrame(
    [(sector, industry) for industry, sector in INDUSTRIES.items() for _ in range(10)],
    [f"{industry}-{letter}" for industry in INDUSTRIES for letter in "ABCDEFGHIJ"],
)
SHAPES = ["Level", "Slope", "Curvature"]


def label_components(*arguments):
    return [label.text for label in labels_of(*arguments)]


def label(vector, groups=GROUPS):
    return label_components(np.asarray(vector)[:, None], GROUPS.index, None if groups is None else Hierarchy(groups))[0]


def loading(**sizes):
    vector = np.random.default_rng(0).normal(0, 0.1, len(GROUPS))
    for name, size in sizes.items():
        vector += size * (GROUPS.eq(name).any(axis=1) | (GROUPS.index.str.replace("-", "") == name)).to_numpy()
    return vector


@pytest.mark.parametrize(
    ("vector", "expected"),
    [
        (loading() + 1, "Market"),
        (loading(Energy=1, Utilities=-1), "Energy vs Utilities"),
        (loading(Energy=-1, Utilities=1), "Utilities vs Energy"),
        (loading(Banks=1, Insurance=-1), "Financials: Banks vs Insurance"),
        (loading(Energy=1, Banks=0.9, Tech=-1), "Energy + Banks vs Tech"),
        (loading(Energy=1), "Energy"),
        (loading(Energy=-1), "Short Energy"),
        (loading(OilA=3, OilB=-3), "Oil: Oil-A vs Oil-B"),
        (loading(ChipsC=5), "Tech: Chips-C"),
        (loading(Energy=1, Tech=-1) + np.resize([1, -1], 80), "Mixed, led by Energy vs Tech"),
        (np.resize([1.0, -1.0], 80), "Mixed"),
        (np.zeros(80), "Mixed"),
    ],
)
def test_labels(vector, expected):
    assert label(vector) == expected


def test_without_groups_the_leading_assets():
    assert label(loading(OilA=3, BanksB=-3), None) == "Oil-A vs Banks-B"
    assert label(loading(Energy=1, Tech=-1), None).startswith("Mixed, led by ")


def test_unlabelled_assets_are_no_group():
    assert "Unlabelled" not in label(loading(Energy=1, Tech=-1), GROUPS.mask(GROUPS[0] == "Tech"))


def test_noise_gets_no_name():
    vectors = np.random.default_rng(0).normal(size=(80, 3000))
    labels = pd.Series(label_components(vectors, GROUPS.index, Hierarchy(GROUPS)))
    assert labels.str.startswith("Mixed").mean() > 0.99


@given(st.integers(0, 99), st.booleans())
def test_neither_order_nor_scale_matters(seed, grouped):
    rng = np.random.default_rng(seed)
    vectors, order = rng.integers(-1, 2, (80, 6)) * (rng.random((80, 6)) < 0.1), rng.permutation(80)
    labels = [
        label_components(scale * vectors[rows], GROUPS.index[rows], Hierarchy(GROUPS.iloc[rows]) if grouped else None)
        for rows, scale in ((np.arange(80), 1.0), (order, 0.25))
    ]
    assert labels[0] == labels[1]


def curve(names, seed=0):
    rng, place = np.random.default_rng(seed), np.linspace(0, np.pi, len(names))
    moves = rng.normal(size=(600, 4)) * [1, 0.5, 0.2, 0.08] @ np.cos(np.outer(range(4), place))
    changes = pd.DataFrame((moves + rng.normal(0, 0.005, moves.shape)) / 200, columns=names)
    return changes.iloc[:, rng.permutation(len(names))]


@pytest.mark.parametrize(
    ("names", "unit", "first"),
    [
        (["3 Mo", "6 Mo", "2 Yr", "10 Yr", "30 Yr"], "years", 0.25),
        (["DGS3MO", "DGS1", "DGS2", "DGS10"], "years", 0.25),
        (["DGS2", "DGS5", "DGS10"], "years", 2),
        (["USGG6M Index", "USGG2YR Index", "USGG10YR Index"], "years", 0.5),
        ([f"CL{month:02}" for month in range(1, 13)], "contract", 1),
        (list("qwertyuiop"), "rank", 1),
    ],
)
def test_curves_in_any_column_order(names, unit, first):
    components = er.pca(curve(names), scale=False)
    assert components.labels.tolist()[:3] == SHAPES
    found = maturities(components.vectors)
    assert found.index.tolist() in ([names, names[::-1]] if unit == "rank" else [names])
    assert found.iloc[0][["unit", "maturity"]].tolist() == [unit, first]


def test_several_curves():
    oil, gas = (curve([f"{root}{month}" for month in range(1, 9)], seed) for seed, root in enumerate(["CL", "NG"]))
    labels = er.pca(pd.concat([oil, 3 * gas], axis=1), scale=False).labels.tolist()
    assert {"NG: Level", "NG: Slope", "CL: Level", "CL: Slope"} <= set(labels)


@pytest.mark.parametrize("size", [4, 8, 12, 30, 100])
def test_numbered_stocks_are_no_curve(size):
    for seed in range(5):
        returns = er.simulate(size, 300, seed, ragged=False)[0].sort_index(axis=1)
        for names in (returns.columns, [f"S{number}" for number in range(size)], range(size)):
            assert maturities(er.pca(returns.set_axis(names, axis=1)).vectors) is None


def test_real_panels(shared):
    panels = shared / "data/panels"
    yields = er.read_returns(panels / "treasury_1990_2021/yields.parquet", kind="levels")
    assert er.pca(yields, 3).labels.tolist() == SHAPES
    crude = er.read_returns(panels / "energy_futures/prices.parquet", end="2019").filter(like="CL")
    assert er.pca(crude, 3).labels.tolist() == SHAPES


def test_distinct():
    assert distinct(["A", "A (2)", "A", "B", "A"]) == ["A", "A (2)", "A (3)", "B", "A (4)"]
