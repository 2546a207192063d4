import numpy as np
import pytest

import eigenrisk as er
from eigenrisk.portfolio.factors import NamedFactors


def test_rebasing_on_the_merged_market_changes_nothing_else(calibrated, book):
    loadings, covariance, scores = NamedFactors.of(calibrated).rebased()
    common = calibrated.covariance() - np.diag(calibrated.specific_variance)
    np.testing.assert_allclose(loadings @ covariance @ loadings.T, common)
    np.testing.assert_allclose(scores @ loadings.T, calibrated.scores @ calibrated.loadings.T, atol=1e-12)
    assert book @ loadings[:, 0] == pytest.approx(er.risk(calibrated, book).by_factor["exposure"]["Market"])
    assert book @ loadings[:, 0] != pytest.approx(book @ calibrated.loadings["Market"])
