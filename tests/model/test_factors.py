from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er


def test_group_factors_are_nested_in_their_sectors_and_those_in_the_market():
    model = er.fit(*er.simulate(300, 600, ragged=False))
    table = model.factor_table
    assert table.loc["Market", "role"] == "market" and pd.isna(table.loc["Market", "parent"])
    assert table.loc["Market (beta of one)"].tolist() == ["calibration", "Market"]
    loadings = model.loadings != 0
    for name, parent in table.loc[table["role"] == "group", "parent"].items():
        assert (loadings[parent] >= loadings[name]).all() and loadings[parent].sum() > loadings[name].sum()
    assert table["parent"].nunique() > 3


def test_nothing_goes_by_a_factors_name(calibrated, book):
    renamed = replace(calibrated, factors=calibrated.factors[::-1], estimator="HPCA")
    np.testing.assert_array_equal(er.risk(renamed, book).by_factor, er.risk(calibrated, book).by_factor)
    assert renamed.components(3).origins is None


def test_a_group_may_be_called_short():
    returns, groups = er.simulate(100, 600, ragged=False)
    plain, short = (er.fit(returns, each) for each in (groups, "Short " + groups))
    np.testing.assert_allclose(short.loadings, plain.loadings)
    assert short.factors.str.replace("Short ", "").tolist() == plain.factors.tolist()


def test_roles_default_to_statistical_and_are_checked(market):
    @dataclass(frozen=True)
    class Own(er.Estimator):
        role: str | None = None

        def estimate(self, evidence):
            found = er.OrthogonalFactors(1).estimate(evidence)
            return replace(found, roles=self.role and [self.role], notes=["Plain text."])

    model = Own().fit(market[0])
    assert model.factor_table["role"].tolist() == ["statistical"] and model.notes[-1].code == "estimator"
    with pytest.raises(er.SettingError, match="role must be one of"):
        Own("sector").fit(market[0])
