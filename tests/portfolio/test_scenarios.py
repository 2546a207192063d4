import numpy as np
import pandas as pd
import pytest

import eigenrisk as er


@pytest.fixture
def sectors(market):
    members = pd.get_dummies(market[1]["sector"])
    return members / members.sum()


def test_on_the_sample_covariance_both_are_least_squares(market, book, index, sectors):
    returns, groups = market
    model, centred = er.Sample().fit(returns, groups), returns - returns.mean()
    drivers, held = centred @ sectors, centred @ book
    table = er.exposures(model, book, benchmark=index)
    np.testing.assert_allclose(table["joint_beta"], np.linalg.lstsq(drivers, held)[0])
    np.testing.assert_allclose(table["active_joint_beta"], np.linalg.lstsq(drivers, centred @ (book - index))[0])
    np.testing.assert_allclose(table["correlation"], drivers.corrwith(held))
    np.testing.assert_allclose(table["beta"], held @ drivers / (drivers**2).sum())

    outcome = er.stress(model, book, {"energy": -0.1, "Technology": 0.02}, benchmark=index)
    moves = np.array([-0.1, 0.02]) @ np.linalg.lstsq(drivers[["Energy", "Technology"]], centred)[0]
    np.testing.assert_allclose(outcome.by_asset["move"], moves)
    assert (outcome.total, outcome.active) == pytest.approx((book @ moves, (book - index) @ moves))


def test_shocks_come_true(model, book, index, sectors):
    shocks = {"Energy": -0.1, "TEC01": 0.05, "Market": -0.03, "index": -0.02}
    outcome = er.stress(model, book, shocks, portfolios={"index": index})
    move = outcome.by_asset["move"]
    assert [move @ sectors["Energy"], move["TEC01"], move.mean(), move @ index] == pytest.approx([*shocks.values()])
    assert outcome.by_asset["contribution"].sum() == pytest.approx(outcome.total)
    assert "If Energy moves -10.00%" in repr(outcome)


def test_portfolios_in_every_form(calibrated, book, index):
    beta = er.risk(calibrated, book, index).beta
    for given in (index, index.to_dict(), {"index": index}, index.to_frame("index")):
        assert er.exposures(calibrated, book, given)["beta"].tolist() == pytest.approx([beta])
    eigenportfolios = calibrated.components(3).portfolios
    table = er.exposures(calibrated, eigenportfolios.iloc[:, 1], eigenportfolios)
    assert table["beta"].tolist() == pytest.approx([0, 1, 0], abs=1e-8)


def test_portfolios_that_are_a_mix_of_the_others(calibrated, book, sectors):
    table = er.exposures(calibrated, book, [*sectors.columns, "Market", "TEC01"])
    assert table["joint_beta"].dropna().index.tolist() == ["TEC01"] and not table["beta"].hasnans
    shocks = dict.fromkeys(sectors.columns, -0.1)
    assert er.stress(calibrated, book, {**shocks, "Market": -0.1}).total == pytest.approx(
        er.stress(calibrated, book, shocks).total
    )
    with pytest.raises(er.SettingError, match="contradict"):
        er.stress(calibrated, book, {**shocks, "Market": 0})


def test_a_stand_in_moves_with_its_group(calibrated):
    outcome = er.stress(calibrated, {"NEW": 1}, {"Technology": -0.1}, uncovered="group", groups={"NEW": "Energy"})
    assert outcome.total == pytest.approx(outcome.by_asset["move"].filter(like="ENE").mean())


def test_named_portfolios_are_checked_like_holdings(calibrated, book, index):
    with pytest.raises(er.DataError, match="percentages"):
        er.exposures(calibrated, book, 100 * index)
    wider = er.exposures(calibrated, book, {**index, "GONE": 0.01}, uncovered="drop")
    assert wider.equals(er.exposures(calibrated, book, index))


def test_nothing_falls_by_more_than_all(calibrated, book):
    outcome = er.stress(calibrated, book, {"Market": -0.95})
    assert outcome.by_asset["move"].min() == -1 and "Stopped the falls" in repr(outcome)


@pytest.mark.parametrize(
    ("shocks", "message"),
    [({"Enegy": -0.1}, "Did you mean Energy"), ({"Energy": -10}, "-0.1 is a fall"), ({}, "empty"), ("Energy", "dict")],
)
def test_mistaken_shocks(calibrated, book, shocks, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.stress(calibrated, book, shocks)


def test_a_groups_short_name_is_not_taken_for_a_ticker(market):
    returns, groups = market
    names = {"FIN01": "ENER", "FIN02": "XYZ"}
    model = er.HPCA().fit(returns.rename(columns=names), groups.rename(index=names))
    with pytest.raises(er.SettingError, match="the asset ENER, or short for the group Energy"):
        er.stress(model, {"ENER": 1}, {"Ener": -0.1})
    assert er.stress(model, {"ENER": 1}, {"ENER": -0.1}).total == pytest.approx(-0.1)
    assert "Took xyz to mean the asset XYZ." in er.stress(model, {"ENER": 1}, {"xyz": -0.1}).notes
