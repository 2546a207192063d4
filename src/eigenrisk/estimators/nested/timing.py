"""The last of the variances: how turbulent the market and the residuals are today, and how soon that will pass."""

import numpy as np

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.loadings import Loadings
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.term_structure import TermStructure

MONTH = 21
"""Trading days: the horizon of a fit."""


def term_structure(
    found: Loadings,
    cleaned: Cleaned,
    residual_level: Floats,
    periods_per_year: float,
    additive: bool,
    constants: Constants,
) -> TermStructure:
    """In units of the variances that the earlier stages forecast. ``residual_level`` is each date's mean square.

    A cross-section's mean squared residual is far less noisy than any one asset's, so it can be followed as quickly
    as the market. Falls raise the market's variance more than rises (Glosten, Jagannathan and Runkle, 1993).
    """
    recency, market = cleaned.recency, found.strong.series[0]
    rises, squares = np.sign(market * found.strong.loadings[:, 0].sum()), market**2
    # With rows of weeks or months, one of them is too noisy to follow closely.
    daily = periods_per_year >= 200 and (recency.quoted is None or np.median(recency.quoted.weights[-5:]) < 2)
    coarse = max(constants.least_fast_rows, periods_per_year / 8)
    floors = (0, 0, 0) if daily else (coarse, coarse, constants.least_slow_rows)
    half_lives = np.maximum(np.array(constants.timing_half_lives) * periods_per_year / 252, floors)
    weights = np.array([recency.decay(rows) for rows in half_lives])

    def parts(series: Floats, forecast: float) -> Floats:
        if not forecast > 0:
            return np.array([1.0, 0.0, 0.0])
        short, medium, long = np.maximum(weights @ series / forecast, 1e-3).tolist()
        return np.r_[long, np.multiply(constants.timing_weights, [short - medium, medium - long])]

    asymmetry = 0 if additive else constants.timing_asymmetry if daily else constants.leverage_effect
    earlier = recency.forecast - constants.leverage_effect * rises * recency.fast
    own = parts(squares * (1 - asymmetry * rises), float(squares @ earlier))
    rest = parts(residual_level, float(residual_level @ recency.forecast))
    rest += constants.market_spillover * (own - rest)
    return TermStructure(tuple(own.tolist()), tuple(rest.tolist()), constants.timing_persistence, MONTH)
