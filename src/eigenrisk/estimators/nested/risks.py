"""Stages 3 and 4 in order: all that is fast about the model, for loadings that are already found."""

from typing import NamedTuple

import numpy as np

from eigenrisk.data.panel import Panel
from eigenrisk.estimators.nested.calibration import calibrate, market_membership
from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.loadings import Loadings
from eigenrisk.estimators.nested.pinned import pinned_prices
from eigenrisk.estimators.nested.styles import STYLES, Styles, measure_styles, with_styles
from eigenrisk.estimators.nested.timing import term_structure
from eigenrisk.estimators.nested.variances import Forecast, forecast_variances
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.parts import Role, follow_the_market
from eigenrisk.model.term_structure import TermStructure, retimed


class Risks(NamedTuple):
    structure: FactorCovariance
    roles: list[Role]
    """Of the core factors."""
    term_structure: TermStructure | None
    forecast: Forecast
    """Before calibration, styles and timing."""
    styles: Styles | None
    membership: Floats
    pinned: Floats


def risk_of(found: Loadings, cleaned: Cleaned, panel: Panel, groups: Hierarchy | None, constants: Constants) -> Risks:
    """``groups`` are those that the user gave."""
    periods, additive, size = panel.periods_per_year, panel.additive, len(panel.assets)
    pinned, membership = np.zeros(size), np.ones(size)
    if not additive:
        pinned = pinned_prices(cleaned, groups.levels if groups else (), periods, constants)
        membership = market_membership(cleaned, found.market_wide, constants)
    # A pinned price belongs to the market once it is freed, but its past says nothing about the market.
    ordinary, membership = membership * (1 - pinned) >= 0.5, np.maximum(membership, pinned)
    ordinary = ordinary if ordinary.any() else membership > 0
    forecast = forecast_variances(found, cleaned, ordinary, pinned, 0 if additive else round(periods), constants)
    structure, least_risk, term = forecast.structure, None, None
    roles = [Role.MARKET, *[Role.STATISTICAL] * (structure.n_core - 1)]
    if constants.calibrates:
        structure, least_risk = calibrate(
            structure, found.market_wide, cleaned, membership, ordinary, additive, constants
        )
        roles.append(Role.CALIBRATION)
    if styles := None if additive else measure_styles(cleaned, ordinary, periods, constants):
        structure = with_styles(structure, styles, least_risk, constants)
        roles += [Role.STYLE] * len(STYLES)
    if constants.times_variances:
        term = term_structure(found, cleaned, forecast.residual_level, periods, additive, constants)
        structure = retimed(structure, follow_the_market(roles), term.levels(term.days))
    return Risks(structure, roles, term, forecast, styles, membership, pinned)
