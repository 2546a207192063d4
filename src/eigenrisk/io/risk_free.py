"""The return on cash, from a file. Its values never cross zero, so the rules for other files take them for prices."""

from typing import Literal

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import frequency_of
from eigenrisk.data.lookup import position
from eigenrisk.data.record import record_of
from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.io.reading import read_returns, read_table, to_returns
from eigenrisk.io.sources import Location

CashKind = Literal["returns", "percent", "prices", "yields"]
MOST_RATE = 0.3
"""A yearly rate above this is a percentage, or a yearly rate given for each row."""


def one_column(table: pd.DataFrame, column: str | None) -> pd.DataFrame:
    if column is None and table.shape[1] > 1:
        raise DataError(f"It has {listing(table.columns)}. Name one after a colon, as in FILE:{table.columns[-1]}.")
    return table if column is None else table.iloc[:, [position("column", column, [str(name) for name in table])]]


def read_cash(path: Location, column: str | None, kind: CashKind | None, dayfirst: bool | None) -> pd.DataFrame:
    """Each row's own decimal return. ``yields`` are yearly rates in percent, earned from each row to the next."""
    table = read_table(path, dayfirst=dayfirst)
    values = one_column(table, column).dropna()
    periods = frequency_of(table.index) or 252
    if kind is None and table.shape[1] > 1 and (table < 0).any(axis=None):
        # Beside other returns, as in French's files, they tell its unit.
        whole = read_returns(path, dayfirst=dayfirst)
        if record_of(whole).kind in ("returns", "percent"):
            return whole[values.columns]
    match kind or _kind(values.iloc[:, 0], periods):
        case "prices":
            return to_returns(values, "prices")
        case "yields":
            if values.to_numpy().max() < MOST_RATE and not _has_decimals(values, 3):
                raise DataError("These yields look like decimals. Give them in percent, such as 4.5.")
            years = values.index.to_series().diff().dt.days / 365.25
            return (1 + values.shift() / 100).pow(years, axis=0) - 1
        case "percent":
            return values / 100
    return values


def _has_decimals(values: pd.Series | pd.DataFrame, most: int) -> bool:
    return np.allclose(values, values.round(most), rtol=0, atol=1e-12)


def _kind(values: pd.Series, periods: float) -> CashKind:
    most = MOST_RATE / periods
    if (
        values.min() > 100 * MOST_RATE
        and values.iloc[-1] > values.iloc[0]
        and values.pct_change().abs().max() < 0.002 + most
    ):
        return "prices"
    # A low yearly rate looks like a month's return, and like a day's but for its few decimals.
    if periods >= 252 and values.abs().mean() <= most and not _has_decimals(values, 5):
        return "returns"
    raise DataError(
        f"Cannot tell what values such as {values.iloc[-1]:g} are. Give --risk-free-kind yields for yearly rates in "
        "percent, returns or percent for each row's own return, or prices for the value of a fund."
    )
