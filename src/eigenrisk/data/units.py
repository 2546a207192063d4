"""Whether numbers can be decimal returns."""

import numpy as np
import pandas as pd

from eigenrisk.data.frames import refuse_cells
from eigenrisk.errors import DataError
from eigenrisk.findings import option
from eigenrisk.linalg.arrays import Flags, Floats

PERCENT_VOLATILITY = 3.0
"""Read as decimals, percent returns give the typical asset a yearly volatility above this. No market has that."""
_MEDIAN_TO_DEVIATION = 1.4826


def _convert(kind: str) -> str:
    return f'to_returns(frame, kind="{kind}"), or read the file with {option("kind", kind)}'


def medians(values: Floats) -> Floats:
    """Each column's median without its missing values; NaN for an empty column."""
    if not len(values):
        return np.full(values.shape[1], np.nan)
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    return np.asarray(ordered[np.maximum(counts - 1, 0) // 2, columns] / 2 + ordered[counts // 2, columns] / 2)


def sizes(values: Floats) -> Floats:
    """Each column's median size, leaving out zeros."""
    return medians(np.abs(np.where(values == 0, np.nan, values)))


def typical_size(values: Floats) -> float:
    each = sizes(values[:, :: values.shape[1] // 100 + 1])
    each = each[np.isfinite(each)]
    return float(np.median(each)) if len(each) else 0.0


def yearly(size: float, periods_per_year: float | None) -> float:
    """The volatility of returns of this median size. Undated rows get the benefit of the doubt, as months."""
    return float(size * _MEDIAN_TO_DEVIATION * np.sqrt(periods_per_year or 12))


def wanders(values: Floats) -> Flags:
    """Columns whose steps are small beside their spread, as with prices and yields and never with returns."""
    spread = sizes(values - medians(values))
    steps = np.diff(pd.DataFrame(values).ffill().to_numpy(), axis=0)
    steps[np.isnan(values[1:])] = np.nan
    return np.asarray(sizes(steps) < 0.5 * spread)


def require_changes(values: Floats, low: Floats, high: Floats, assets: pd.Index) -> None:
    """Refuse levels where their changes are due."""
    suspects = np.flatnonzero((low > 0) & (high > low))
    suspects = suspects[np.count_nonzero(~np.isnan(values[:, suspects]), axis=0) >= 20]
    if len(suspects) and (levels := wanders(values[:, suspects])).any():
        raise DataError(
            t"The values of {assets[suspects[levels]]:assets} look like levels, not changes. "
            t"Convert them with {_convert('levels')}.",
            code="wrong_kind",
        )


def require_returns(
    values: Floats,
    low: Floats,
    high: Floats,
    dates: pd.Index,
    assets: pd.Index,
    periods_per_year: float | None,
    declared_size: float | None = None,
) -> None:
    """Refuse prices, levels and percents. Only columns whose extremes ``low`` and ``high`` give cause are looked at.

    ``declared_size`` is the typical size of values whose unit the user stated. While it holds, odd values pass, though
    impossible ones do not.
    """

    def declared() -> bool:
        return declared_size is not None and declared_size / 3 <= typical_size(values) <= declared_size * 3

    if len(never_down := np.flatnonzero((low >= 0) & (high > 0))):
        part = values[:, never_down]
        counts, middle = np.count_nonzero(~np.isnan(part), axis=0), medians(part)
        most = 2 * len(never_down) > np.count_nonzero(high >= low)
        prices = (middle > 0.5) & (counts >= (2 if most else 5))
        if not prices.any() and not declared():
            # A cash rate never falls either, but it is small, and not most of a universe.
            large = middle * (periods_per_year or 12) > 3
            prices = (counts >= 20) & (middle > 0) & (large | (most & (high > low)[never_down] & (middle > 1e-3)))
        if prices.any():
            raise DataError(
                t"The values of {assets[never_down[prices]]:assets} look like prices, not returns: they are never "
                t"negative, and typically {np.median(middle[prices]):.4g}. Convert prices with {_convert('prices')}; "
                t'for yields or spreads use kind="levels".',
                code="wrong_kind",
            )
    if (impossible := low < -1).any():
        part = values[:, impossible]
        problem = (
            "A decimal return cannot be below -1, the loss of everything. The likely cause is returns in percent: "
            f'convert them with {_convert("percent")}. For log returns use kind="log", and for yields, spreads or '
            'prices that can be negative use kind="levels".'
        )
        refuse_cells(part < -1, part, dates, assets[impossible], problem)
    wide = np.maximum(high, -low) * yearly(1, periods_per_year) > 2 * PERCENT_VOLATILITY
    if 2 * np.count_nonzero(wide) > np.count_nonzero(high >= low):
        volatility = yearly(typical_size(values), periods_per_year)
        if volatility > PERCENT_VOLATILITY * (2 if declared() else 1):
            raise DataError(
                f"As decimal returns these values give the typical asset a volatility of {volatility:.0%} a year, so "
                f"they look like percents. Convert them with {_convert('percent')}, "
                'or confirm that they are decimals with kind="returns".',
                code="wrong_kind",
            )
