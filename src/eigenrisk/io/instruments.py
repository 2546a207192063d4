"""Which rows of a holdings file are cash, and which are derivatives whose value hides their exposure."""

import re

import numpy as np
import pandas as pd

from eigenrisk.data.names import is_cash
from eigenrisk.data.numbers import is_missing, parse_numbers
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.io.amounts import VALUE
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.linalg.arrays import Flags, Floats

_CLASS = re.compile(r"class|(asset|security|instrument)type|sector|categor")
_CASH_CLASS = r"(?i)^cash\b|money market|^currency$"
_DERIVATIVE_CLASS = r"(?i)\b(?:fut(?:ure)?s?|opt(?:ion)?s?|swaps?|forwards?|cfds?)\b|^derivative"
NOTIONAL = re.compile("notional|exposure")
_IMMATERIAL = 0.01
"""Of the book. An index fund's futures, which only put its cash to work, stay under it."""


def classed(table: AssetTable, weights: Floats) -> tuple[Flags, Flags]:
    """The rows that the file classes as cash, and those that it classes as derivatives."""
    cash, either, derivative = np.zeros((3, len(weights)), dtype=bool)
    names = table.cells[table.key]
    for heading, cells in table.cells.items():
        # Brokers also have a Type that says whether the account is cash or margin.
        word = squeezed(str(heading))
        if _CLASS.search(word) or (word == "type" and _has(cells, "(?i)equit|stock|stk|etf|fund|bond").any()):
            as_cash, mixed = _has(cells, _CASH_CLASS), _has(cells, "(?i)derivative")
            cash |= as_cash & ~mixed
            either |= as_cash & mixed
            derivative |= _has(cells, _DERIVATIVE_CLASS)
        elif word == "description":
            cash |= _has(cells, "(?i)^held in money market$")
        if heading != table.key and asset_rank(str(heading)) == 3:
            cash |= is_cash(cells) & (is_cash(names) | names.map(is_missing).to_numpy(dtype=bool))
    # Under "Cash and/or Derivatives", a large row may be a hedge.
    cash[either] |= is_cash(names[either]) | (np.abs(weights[either]) < _IMMATERIAL)
    return cash & ~(derivative & (weights != 0)), derivative


def require_plain(table: AssetTable, held: Flags, derivative: Flags, decimal: str | None) -> None:
    """Refuses a row whose value hides a material exposure, as a future's does.

    Its notional will not do instead: that may be unsigned, in another currency, or an option's, which needs a delta.
    """
    headings = {name: squeezed(name) for name in table.cells.columns}
    notionals = [name for name, word in headings.items() if NOTIONAL.search(word)]
    values = [name for name, word in headings.items() if VALUE.search(word) and name not in notionals]
    if not notionals:
        return
    numbers = np.abs(np.nan_to_num(parse_numbers(table.cells[notionals + values], decimal, table.separator).values))
    notional, worth = numbers[:, : len(notionals)].max(axis=1), numbers[:, len(notionals) :]
    value, book = worth.max(axis=1, initial=0), min(worth[held].sum(axis=0), default=0)
    unclassed = bool(values) and not any(_CLASS.search(word) or word == "type" for word in headings.values())
    suspect = derivative | (unclassed & (value == 0) & (table.cells[table.key] != "").to_numpy())
    if (hidden := suspect & (notional > np.maximum(2 * value, _IMMATERIAL * book))).any():
        raise DataError(
            t"The value of {table.cells[table.key][hidden].unique():assets} hides a derivative's exposure, which "
            t"its notional shows to be material. Give that exposure, with its sign and any delta, as the row's market "
            t"value and weight, and take the same from cash. Or remove the row.",
            code="derivative",
        )


def _has(cells: pd.Series, pattern: str) -> Flags:
    return cells.str.contains(pattern).to_numpy(dtype=bool)
