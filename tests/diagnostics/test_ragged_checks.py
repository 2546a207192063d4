import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.linalg.factor_rules import noise_degrees


def late_listings(seed, planted=0.0):
    """One factor, and perhaps a second. Half of the assets list late, and the names are not in order."""
    rng = np.random.default_rng(seed)
    values = 0.6 * rng.normal(size=(400, 1)) + rng.normal(size=(400, 80))
    values += planted * rng.normal(size=(400, 1)) * np.resize([1, 1, -1, -1], 80)
    values[:, ::2][np.arange(400)[:, None] < rng.integers(0, 370, 40)] = np.nan
    return pd.DataFrame(values / 100, pd.bdate_range("2020", periods=400), rng.permutation(80))


def test_complete_histories_keep_their_degrees_of_freedom():
    assert noise_degrees(np.ones((250, 40), dtype=bool)) == pytest.approx(249)


@pytest.mark.parametrize(("planted", "count"), [(0, 1), (0.4, 2)])
def test_late_listings_are_not_counted_as_factors(planted, count):
    found = [er.diagnostics.factor_counts(late_listings(seed, planted)).counts["Marchenko-Pastur"] for seed in range(8)]
    assert found.count(count) >= 7


@pytest.mark.parametrize(("planted", "holds"), [(0, True), (0.4, False)])
def test_late_listings_neither_raise_nor_hide_an_alarm(planted, holds):
    models = [er.OrthogonalFactors(1).fit(late_listings(seed, planted)) for seed in range(8)]
    assert [er.diagnostics.residual_spectrum(model, n_simulations=12).holds for model in models].count(holds) >= 7


def test_one_asset_has_no_factors_to_count():
    assert "0 by Marchenko-Pastur and 0 by Bai-Ng" in er.diagnostics.factor_counts(late_listings(0).iloc[:, 1]).verdict
