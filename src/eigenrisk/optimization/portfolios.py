"""Fully invested portfolios chosen from a risk model. ``Constraints`` lists the keywords that they all take."""

from typing import Unpack

import numpy as np
import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.data.record import Record
from eigenrisk.data.weights import ByAsset, numbers_by_asset
from eigenrisk.errors import DataError
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.factors import NamedFactors
from eigenrisk.model.risk_model import RiskModel, require_model
from eigenrisk.optimization.bounds import Bounds
from eigenrisk.optimization.constraints import Constraints, checked
from eigenrisk.optimization.free_hedges import without_free_hedges
from eigenrisk.optimization.problem import Problem, solve
from eigenrisk.portfolio.proxies import Uncovered, cover


def min_variance(model: RiskModel, **constraints: Unpack[Constraints]) -> pd.Series:
    """The weights with the least forecast variance, such as ``min_variance(model, long_only=True, max_weight=0.05)``.

    The keywords are ``long_only``, ``max_weight``, ``min_weight``, ``group_bounds``, ``factor_bounds``,
    ``max_leverage``, and ``max_turnover`` with ``current``.

    Returns
    -------
    Series
        Weights by asset, as fractions that sum to one.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> er.min_variance(model, long_only=True, max_weight=0.25).round(2).tolist()
    [0.17, 0.05, 0.09, 0.25, 0.25, 0.19]
    """
    return pd.Series(optimal_weights(model, bounds_on(model, constraints)), model.assets, name="weight")


def min_tracking_error(
    model: RiskModel,
    benchmark: ByAsset,
    *,
    uncovered: Uncovered = "error",
    groups: Groups | None = None,
    **constraints: Unpack[Constraints],
) -> pd.Series:
    """The weights that follow ``benchmark``, a Series or dict by asset, most closely. Keywords as in `min_variance`.

    ``uncovered`` and ``groups`` are as in `risk`, for the benchmark's members outside the model. They are never bought.

    Returns
    -------
    Series
        Weights by asset, as fractions that sum to one.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> weights = er.min_tracking_error(model, {"TEC01": 0.5, "FIN01": 0.5}, max_weight=0.35)
    >>> weights[["TEC01", "FIN01"]].round(6).tolist()
    [0.35, 0.35]
    """
    bounds, size = bounds_on(model, constraints), len(model.assets)
    if benchmark is None:
        raise DataError("min_tracking_error needs the benchmark's weights. Without a benchmark, use min_variance.")
    wider, books = cover(model, {"benchmark": benchmark}, uncovered, groups)
    found = optimal_weights(wider, bounds.barring(len(wider.assets) - size), books["benchmark"].weights)
    weights = pd.Series(found[:size], model.assets, name="weight")
    if notes := books["benchmark"].notes:
        Record(notes=notes).attach(weights)
    return weights


def max_sharpe(model: RiskModel, expected_returns: ByAsset, **constraints: Unpack[Constraints]) -> pd.Series:
    """The weights with the most expected return for their volatility. Keywords as in `min_variance`.

    ``expected_returns`` is a Series or dict with every asset's return in excess of cash, over any one horizon.

    Returns
    -------
    Series
        Weights by asset, as fractions that sum to one.

    Examples
    --------
    Where all assets have the same expected return, these are the weights of least variance.

    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> np.allclose(er.max_sharpe(model, dict.fromkeys(model.assets, 0.05)), er.min_variance(model))
    True
    """
    bounds, alphas = bounds_on(model, constraints), _expected_returns(expected_returns, model.assets)
    return pd.Series(optimal_weights(model, bounds, expected_returns=alphas), model.assets, name="weight")


def bounds_on(model: RiskModel, constraints: Constraints) -> Bounds:
    require_model(model)
    return Bounds.of(checked(constraints), model.history, model.hierarchy, NamedFactors.of(model))


def optimal_weights(
    model: RiskModel, bounds: Bounds, benchmark: Floats | None = None, expected_returns: Floats | None = None
) -> Floats:
    with model.explaining_singularity():
        return solve(without_free_hedges(Problem(model.structure, bounds, benchmark, expected_returns)))


def _expected_returns(expected_returns: ByAsset, assets: pd.Index) -> Floats:
    """In the order of ``assets``. Forecasts for other assets do no harm."""
    given = numbers_by_asset(expected_returns, assets, "The expected returns")
    if given.index.has_duplicates:
        repeated = given.index[given.index.duplicated()]
        raise DataError(t"There are two expected returns for {repeated:assets}. Keep one.", code="repeated_asset")
    ordered: Floats = np.append(given.to_numpy(), np.nan)[match_names(assets, given.index)]
    if len(missing := assets[~np.isfinite(ordered)]):
        raise DataError(
            t"There is no expected return for {missing:count}: {missing:assets}. "
            t"Give one for each, or leave them out with model.subset.",
            code="uncovered",
        )
    if not ordered.any():
        raise DataError("Every expected return is zero, so no portfolio has a highest Sharpe ratio. Use min_variance.")
    return ordered
