import re

import pytest

import eigenrisk as er


def told(found):
    return [note for note in found.notes if note.code.startswith("flagged_return")]


def with_split(returns, row, column=0):
    returns = returns.copy()
    returns.iloc[row, column] = (1 + returns.iloc[row, column]) / 2 - 1
    return returns


@pytest.mark.parametrize("estimator", ["NestedFactors", "OrthogonalFactors", "HPCA", "Sample", "LedoitWolf"])
@pytest.mark.parametrize("row", [100, 390])
@pytest.mark.parametrize("held", [1, 4])
def test_the_figures_without_a_split_are_close_to_a_refit(market, estimator, row, held):
    returns, groups = market
    fit, book = getattr(er, estimator)().fit, dict.fromkeys(returns.columns[:held], 1 / held)
    raw = with_split(returns, row)
    (note,) = told(er.risk(fit(raw, groups), book))
    assert (note.assets, note.dates) == ((returns.columns[0],), (str(returns.index[row].date()),))
    refit = er.risk(fit(er.to_returns(raw, flagged="missing"), groups), book)
    volatility, shortfall = (float(figure) / 100 for figure in re.findall(r"about ([\d.]+)%", note))
    assert volatility == pytest.approx(refit.volatility, rel=0.05)
    assert shortfall == pytest.approx(refit.expected_shortfall, rel=0.06)


def test_only_holders_are_told_also_by_a_saved_model(market, tmp_path):
    returns = with_split(with_split(market[0], 100), 200, 1)
    er.fit(returns).save(tmp_path / "model.zip")
    model, (first, second, third) = er.load(tmp_path / "model.zip"), returns.columns[:3]
    assert told(er.risk(model, {third: 1})) == []
    notes = told(er.risk(model, {first: 0.2, second: -0.5, third: 1.3}))
    assert [note.assets for note in notes] == [(second,), (first,), (second, first)]
