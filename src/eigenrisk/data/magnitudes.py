"""Numbers that no market gives, such as 1e300. They would overflow, or drown every other value."""

import numpy as np
import pandas as pd

from eigenrisk.data.frames import refuse_cells
from eigenrisk.data.units import sizes
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Floats

MOST_LEAP = 1e6
"""No price is multiplied or divided by more from one row to the next."""
_LARGEST = 1e30
_REMEDY = "Correct it or make it missing."


def without_absurd_prices(prices: Floats, dates: pd.Index, assets: pd.Index) -> tuple[Floats, list[Finding]]:
    """A lone one is a bad tick, and any other is refused. Returns could not mend it, as they round to -100%."""
    high, low = np.fmax.reduce(prices, axis=0), np.fmin.reduce(prices, axis=0)
    findings: list[Finding] = []
    for column in np.flatnonzero(high / MOST_LEAP > low).tolist():
        rows = np.flatnonzero(prices[:, column] > 0)
        logs, limit = np.log(prices[rows, column]), np.log(MOST_LEAP)
        leaps = np.abs(np.diff(logs)) > limit
        lone = np.zeros(len(rows), dtype=bool)
        lone[1:-1] = leaps[:-1] & leaps[1:] & (np.abs(logs[2:] - logs[:-2]) < np.log(2))
        kept, logs = rows[~lone], logs[~lone]
        for at in np.flatnonzero(np.abs(np.diff(logs)) > limit)[:1].tolist():
            odd = np.zeros(prices.shape, dtype=bool)
            odd[kept[at + np.abs(logs[at : at + 2] - np.log(100)).argmax()], column] = True
            refuse_cells(odd, prices, dates, assets, f"That is over a millionfold from the price beside it. {_REMEDY}")
        if lone.any():
            prices = prices if findings else prices.copy(order="K")
            name = str(assets[column])
            findings += [
                Finding("bad_tick", name, day(dates[row]), f"price {prices[row, column]:.3g}")
                for row in rows[lone].tolist()
            ]
            prices[rows[lone], column] = np.nan
    return prices, findings


def require_plausible(
    values: Floats, low: Floats, high: Floats, dates: pd.Index, assets: pd.Index, additive: bool
) -> None:
    """Refuse absurd returns or, if ``additive``, levels or their changes. ``low`` and ``high`` are the extremes."""
    largest = np.maximum(high, -low)
    suspects = np.flatnonzero((largest > MOST_LEAP) | ((largest > 0) & (largest < 1 / _LARGEST)))
    if not len(suspects):
        return
    part = values[:, suspects]
    # Levels come in any unit, so each column is its own measure.
    limit = np.minimum(sizes(part), _LARGEST / MOST_LEAP) * MOST_LEAP if additive else MOST_LEAP
    tiny = (largest[suspects] < 1) & (np.abs(part) > 0)
    problem = f"No {'level or change' if additive else 'return'} is of that size. {_REMEDY}"
    refuse_cells((np.abs(part) > limit) | tiny, part, dates, assets[suspects], problem)
