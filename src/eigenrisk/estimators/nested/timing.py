"""The last of the variances: how turbulent the market and the residuals are today, and how soon that will pass."""

import numpy as np
import pandas as pd
from scipy import special

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.loadings import Loadings
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.term_structure import TermStructure

_ROWS_TRIED = 1260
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

    def parts(series: Floats, outcomes: Floats, forecast: float) -> Floats:
        if not forecast > 0:
            return np.array([1.0, 0.0, 0.0])
        rows = slice(None) if recency.quoted is None else recency.quoted.rows
        trust = _clustering(series[rows], outcomes[rows], half_lives, constants)
        short, medium, long = np.maximum(weights @ series / forecast, 1e-3).tolist()
        short, medium = 1 + trust * (short - 1), 1 + trust * (medium - 1)
        return np.array([long, *np.multiply(constants.timing_weights, [short - medium, medium - long])])

    asymmetry = 0 if additive else constants.timing_asymmetry if daily else constants.leverage_effect
    earlier = recency.forecast - constants.leverage_effect * rises * recency.fast
    own = parts(squares * (1 - asymmetry * rises), squares, float(squares @ earlier))
    rest = parts(residual_level, residual_level, float(residual_level @ recency.forecast))
    rest += constants.market_spillover * (own - rest)
    return TermStructure(tuple(own.tolist()), tuple(rest.tolist()), constants.timing_persistence, MONTH)


def _clustering(series: Floats, outcomes: Floats, half_lives: Floats, constants: Constants) -> float:
    """From 0 to 1: the belief that volatility clusters here, from how the quick averages foretold each next row.

    Where it does not, following it would only add noise.
    """
    series, outcomes = series[-_ROWS_TRIED:], outcomes[-_ROWS_TRIED:]
    if not (level := series.mean()) > 0:
        return 0.0
    # Each average starts from the mean, and is known the row before.
    lagged = pd.Series(np.r_[level, series[:-1]])
    short, medium = (lagged.ewm(halflife=rows, adjust=False).mean().to_numpy() for rows in half_lives[:2])
    first, both = constants.timing_weights
    quick, steady = first * short + (both - first) * medium + (1 - both) * level, 0.6 * medium + 0.4 * level
    log_odds = np.sum(np.log(steady / quick) + outcomes * (1 / steady - 1 / quick)) / 2
    return float(special.expit(constants.clustering_log_odds + constants.clustering_evidence * log_odds))
