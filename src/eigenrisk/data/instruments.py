"""Which rows of a holdings file are cash, and which are derivatives whose value hides their exposure."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from eigenrisk.data.listings import Listing
from eigenrisk.data.numbers import is_missing
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.linalg.arrays import Flags, Floats

_CLASS = re.compile(r"class|(asset|security|instrument)type|sector|categor")


_CURRENCIES = "usd|eur|gbp|jpy|chf|cad|aud|nzd|hkd|sgd|sek|nok|dkk|cny"


_CASH_NAME = re.compile(
    rf"({_CURRENCIES})?(net)?cash((and)?(cash)?(equivalents?|investments|other)|balance|collateral|{_CURRENCIES})?"
    rf"|({_CURRENCIES})(curncy)?|usdollars?|moneymarket(funds?)?"
)
_CASH_CLASS = r"(?i)^cash\b|money market|^currency$"
_DERIVATIVE_CLASS = r"(?i)^(?:(?:equity|index|stock) )*(?:futures?|options?|swaps?|forwards?|derivatives?)$"
_IMMATERIAL = 0.01
"""Of the book. An index fund's futures, which only put its cash to work, stay under it."""


def is_cash(names: Iterable[object], assets: Iterable[object] = ()) -> Flags:
    """Which holdings are riskless cash, such as ``Cash`` or ``USD``, unless one of ``assets`` has that very name."""
    labels = pd.Index(list(names))
    cash = np.array([_CASH_NAME.fullmatch(squeezed(str(name))) is not None for name in labels.tolist()], dtype=bool)
    return cash & ~labels.isin(list(assets)) if cash.any() else cash


def classed(table: Listing, weights: Floats) -> tuple[Flags, Flags]:
    """The rows that the file classes as cash, and those that it classes as derivatives."""
    cash, either, derivative = np.zeros((3, len(weights)), dtype=bool)
    names = table.cells[table.key]
    for heading, cells in table.cells.items():
        # Brokers also have a Type that says whether the account is cash or margin.
        word = squeezed(str(heading))
        if _CLASS.search(word) or (word == "type" and cells.str.contains("(?i)equit|stock|etf|fund|bond").any()):
            cash |= _has(cells, _CASH_CLASS) & ~_has(cells, "(?i)derivative")
            either |= _has(cells, _CASH_CLASS) & _has(cells, "(?i)derivative")
            derivative |= _has(cells, _DERIVATIVE_CLASS)
        elif word == "description":
            cash |= _has(cells, "(?i)^held in money market$")
        if heading != table.key and asset_rank(str(heading)) == 3:
            cash |= is_cash(cells) & (is_cash(names) | names.map(is_missing).to_numpy(dtype=bool))
    # Under "Cash and/or Derivatives", a large row may be a hedge.
    cash |= either & (is_cash(names) | (np.abs(weights) < _IMMATERIAL))
    return cash & ~(derivative & (weights != 0)), derivative


def hidden_exposures(notionals: Floats, values: Floats, weights: Floats, derivative: Flags) -> Floats:
    """The weight by notional of each row whose own weight hides it, as a future's does. NaN for the other rows."""
    plain = ~derivative & ~np.isnan(values * weights)
    if not (worth := np.abs(values[plain]).sum()):
        return np.full(len(weights), np.nan)
    shares = notionals * np.abs(weights[plain]).sum() / worth
    hidden = (derivative | (values == 0)) & (np.abs(shares) >= np.fmax(_IMMATERIAL, 2 * np.abs(weights)))
    return np.where(hidden, shares, np.nan)


def _has(cells: pd.Series, pattern: str) -> Flags:
    return cells.str.contains(pattern).to_numpy(dtype=bool)
