import numpy as np
import pytest

import eigenrisk as er
from eigenrisk.model.factors import NamedFactors


def test_rebasing_on_the_merged_market_changes_nothing_else(calibrated, book):
    back = np.linalg.inv(basis := NamedFactors.of(calibrated).basis())
    loadings, scores = calibrated.loadings.to_numpy() @ basis, calibrated.scores @ back.T
    covariance = back @ calibrated.factor_covariance.to_numpy() @ back.T
    common = calibrated.covariance() - np.diag(calibrated.specific_variance)
    np.testing.assert_allclose(loadings @ covariance @ loadings.T, common)
    np.testing.assert_allclose(scores @ loadings.T, calibrated.scores @ calibrated.loadings.T, atol=1e-12)
    assert book @ loadings[:, 0] == pytest.approx(er.risk(calibrated, book).by_factor["exposure"]["Market"])
    assert book @ loadings[:, 0] != pytest.approx(book @ calibrated.loadings["Market"])


def test_market_exposure_does_not_depend_on_the_models_other_assets(calibrated):
    held = {"TEC01": 0.6, "ENE03": 0.4}
    betas = calibrated.loadings["Market"]
    expected = (8 * (0.6 * betas["TEC01"] + 0.4 * betas["ENE03"]) + 3) / 11
    for model in (calibrated, calibrated.subset(held)):
        assert er.risk(model, held).by_factor["exposure"]["Market"] == pytest.approx(expected)
