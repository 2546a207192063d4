"""What a portfolio must satisfy, in the user's terms."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypedDict, cast

import numpy as np

from eigenrisk.data.lookup import require_known
from eigenrisk.data.weights import ByAsset
from eigenrisk.errors import InfeasibleError, SettingError

type Range = tuple[float | None, float | None]


class Constraints(TypedDict, total=False):
    """The keywords of every optimiser. Weights are fractions, and always sum to one.

    Parameters
    ----------
    long_only
        No weight is below zero.
    max_weight, min_weight
        One number for all assets, or numbers by asset, which leave the others free.
    group_bounds
        The lowest and highest total weight of groups at any level: ``{"Energy": (0.02, 0.1), "Banks": (None, 0)}``.
    factor_bounds
        The lowest and highest exposure to factors, in the unit of ``risk(...).by_factor["exposure"]``.
    max_leverage
        The most that the absolute weights may add up to: 1.6 for a 130/30 portfolio.
    max_turnover
        The most that buys and sells together may add up to, starting from the holdings ``current``.
    """

    long_only: bool
    max_weight: float | ByAsset | None
    min_weight: float | ByAsset | None
    group_bounds: Mapping[str, Range] | None
    factor_bounds: Mapping[str, Range] | None
    max_leverage: float | None
    max_turnover: float | None
    current: ByAsset | None


KEYWORDS = list(Constraints.__annotations__)


def checked(keywords: Mapping[str, Any]) -> Constraints:
    """Those that are set, once their names and values are found to make sense."""
    require_known("constraint", keywords, KEYWORDS)
    if not isinstance(long_only := keywords.get("long_only", False), bool | np.bool_):
        raise SettingError(f"long_only must be True or False, not {long_only!r}.")
    for name in ("max_weight", "min_weight"):
        if np.isscalar(bound := keywords.get(name)) and not _is_number(bound):
            raise SettingError(f"{name} must be a fraction such as 0.05, or fractions by asset, not {bound!r}.")
    for name in ("max_leverage", "max_turnover"):
        if (limit := keywords.get(name)) is not None and not (_is_number(limit) and limit >= 0):
            raise SettingError(f"{name} must be a number of at least 0, not {limit!r}.")
    for name in ("group_bounds", "factor_bounds"):
        ranges(name, keywords.get(name))
    if (leverage := keywords.get("max_leverage")) is not None and leverage < 1:
        raise InfeasibleError(
            f"Weights that sum to 100% have a gross leverage of at least 1, so max_leverage={leverage:g} "
            "cannot be met. A 130/30 portfolio has 1.6."
        )
    return cast(Constraints, {name: value for name, value in keywords.items() if value is not None})


def ranges(what: str, bounds: Mapping[str, Range] | None) -> dict[str, tuple[float, float]]:
    """Each name's lowest and highest value, infinite where there is none."""
    if bounds is not None and not isinstance(bounds, Mapping):
        raise SettingError(f'{what} must be a dict such as {{"Energy": (0, 0.1)}}, not {type(bounds).__name__}.')
    found = {}
    for name, pair in (bounds or {}).items():
        is_pair = isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
        if not (is_pair and all(end is None or _is_number(end) for end in pair)):
            raise SettingError(f"{what} needs (lowest, highest) for {name}, with None for no bound, not {pair!r}.")
        low, high = -np.inf if pair[0] is None else float(pair[0]), np.inf if pair[1] is None else float(pair[1])
        if low > high or low == np.inf or high == -np.inf:
            raise InfeasibleError(
                f"Nothing lies between the bounds {low:g} and {high:g} of {name}. Give the lower first."
            )
        found[name] = low, high
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not np.isnan(float(value))
