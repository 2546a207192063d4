from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

COMMON_BETA = "Market (beta of one)"


def test_headline_figures_match_dense_algebra(model, book, index):
    covariance, active = model.covariance() * 252, book - index
    risk = er.risk(model, book[::-1], index.sample(frac=1, random_state=0))
    assert risk.volatility == pytest.approx(np.sqrt(book @ covariance @ book))
    assert risk.tracking_error == pytest.approx(np.sqrt(active @ covariance @ active))
    assert risk.beta == pytest.approx(book @ covariance @ index / (index @ covariance @ index))
    assert "tracking_error" in repr(risk) and "<table" in risk._repr_html_()


def test_every_split_adds_up(model, book, index):
    risk = er.risk(model, book, index)
    sides = pd.Series(np.where(book > 0, "Long", "Short"), book.index)
    for table in (risk.by_asset, risk.by_factor, risk.by_group, risk.by_level("Industry"), risk.by_level(sides)):
        totals = table[["contribution", "active_contribution", "risk_share", "active_risk_share"]].sum(skipna=False)
        assert totals.tolist() == pytest.approx([risk.volatility, risk.tracking_error, 1, 1])
    energy = model.groups["sector"] == "Energy"
    assert risk.by_group.loc["Energy", "contribution"] == pytest.approx(risk.by_asset["contribution"][energy].sum())


def test_marginal_risk_is_the_slope(model, book):
    more = book + 1e-7 * (book.index == "ENE03")
    slope = (model.volatility(more) - model.volatility(book)) / 1e-7
    assert er.risk(model, book).by_asset.loc["ENE03", "marginal"] == pytest.approx(slope, rel=1e-5)


def test_the_common_beta_is_part_of_the_first_factor(calibrated, book):
    exposure = book @ calibrated.loadings
    parts = exposure * (calibrated.factor_covariance @ exposure) * 252 / calibrated.volatility(book)
    table = er.risk(calibrated, book).by_factor
    assert COMMON_BETA not in table.index
    assert table.loc["Market", "contribution"] == pytest.approx(parts["Market"] + parts[COMMON_BETA])
    assert table.loc["Energy", ["exposure", "contribution"]].tolist() == pytest.approx(
        [exposure["Energy"], parts["Energy"]]
    )


def test_cash_zero_sum_and_riskless_books(model, book, index):
    half = er.risk(model, {**(book / 2), "USD": 0.5})
    assert (half.volatility, half.cash) == pytest.approx((model.volatility(book) / 2, 0.5))
    assert er.risk(model, book - index).volatility == pytest.approx(er.risk(model, book, index).tracking_error)
    for risk in (er.risk(model, {"Cash": 1}, {"Cash": 1}), er.risk(model, book, book)):
        assert risk.tracking_error == 0 and np.isfinite(risk.by_asset).all(axis=None) and not risk.summary().hasnans
    assert er.risk(model, {"Cash": 1}).value_at_risk == 0


def test_a_model_without_groups_has_one(market, book):
    risk = er.risk(er.Sample().fit(market[0]), book)
    assert risk.by_group["contribution"].to_dict() == {"All": pytest.approx(risk.volatility)}
    with pytest.raises(er.SettingError, match="no groups"):
        risk.by_level("sector")


def test_levels_keep_their_unit_and_take_any_size(calibrated, book):
    levels = replace(calibrated, history=replace(calibrated.history, additive=True))
    large, small = er.risk(levels, 5000 * book), er.risk(calibrated, book)
    assert (large.volatility, large.value_at_risk) == pytest.approx(
        (5000 * small.volatility, 5000 * small.value_at_risk)
    )


def test_uncovered_holdings_are_an_error_until_dropped(calibrated):
    weights = {"TEC01": 0.7, "TECH02": 0.2, "ZZZ": -0.1, "GONE": 0}
    with pytest.raises(er.DataError, match=r"2 holdings.*30.00%: TECH02 \(20.00%\) \(did you mean TEC02.*ZZZ \(-10"):
        er.risk(calibrated, weights)
    risk = er.risk(calibrated, weights, uncovered="drop")
    assert risk.volatility == pytest.approx(calibrated.volatility({"TEC01": 0.7}))
    assert risk.uncovered.to_dict() == {"TECH02": 0.2, "ZZZ": -0.1} and "30.00%" in repr(risk)
    with pytest.raises(er.DataError, match="all of them"):
        er.risk(calibrated, {"ZZZ": 1}, uncovered="drop")


def test_a_stand_in_is_an_average_member_and_not_a_basket(model):
    groups = {"NEW": ("energy", "Pipelines"), "ODD": ("Energy", "Fusion")}
    risk = er.risk(model, {"NEW": 1}, {"ODD": 0.5, "TEC01": 0.5}, uncovered="group", groups=groups)
    variances = risk.model.volatilities**2
    assert risk.volatility**2 == pytest.approx(variances[:60][model.groups["industry"] == "Pipelines"].mean())
    assert variances["ODD"] == pytest.approx(variances[:60][model.groups["sector"] == "Energy"].mean())
    assert risk.by_level(1).loc["Pipelines", "weight"] == 1
    assert risk.by_group.loc["Energy", "active_weight"] == 0.5
    assert risk.value_at_risk > 2 * risk.volatility / np.sqrt(252)


def test_stand_ins_need_a_group_with_members(market):
    returns, groups = market
    model = er.Sample().fit(returns.drop(columns="ENE01"))
    assert er.risk(model, {"ENE01": 1}, uncovered="group", groups=groups).volatility > 0.1
    with pytest.raises(er.SettingError, match="needs the groups of ENE01"):
        er.risk(model, {"ENE01": 1}, uncovered="group")
    with pytest.raises(er.DataError, match="Nothing can stand in for ZZZ"):
        er.risk(model, {"ZZZ": 1}, uncovered="group", groups=groups)


def test_a_stand_in_keeps_its_group_when_the_tables_disagree_on_one_peer(calibrated):
    risk = er.risk(calibrated, {"NEW": 1}, uncovered="group", groups={"NEW": "Energy", "TEC01": "Energy"})
    assert risk.by_group.loc["Energy", "weight"] == 1
