"""Which rows of a holdings file are cash, and which are derivatives whose value hides their exposure."""

import re

import numpy as np

from eigenrisk.data.names import CASH_WORDS, is_cash
from eigenrisk.data.numbers import is_missing
from eigenrisk.data.vocabulary import NAME_RANK, VALUE, asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.linalg.arrays import Flags, Floats

_CLASS = re.compile(r"[ck]lass|clase|(asset|security|instrument)type|se[ck]t[oe]u?r|settore|[ck]at[eé]gor|gattung")
_CASH_CLASS = rf"(?i)^(?:{CASH_WORDS})(?:$|[ /,&(-])|money market|geldmarkt|mon[eé]ta(?:ire|rio)|^currency$"
_DERIVATIVE_CLASS = r"(?i)\b(?:fut(?:ure)?s?|opt(?:ion)?s?|swaps?|forwards?|cfds?|optionen)\b|^d[eé]riv"
NOTIONAL = re.compile("notional|exposure")
_IMMATERIAL = 0.01
"""Of the book. An index fund's futures, which only put its cash to work, stay under it."""


def classed(table: AssetTable, weights: Floats) -> tuple[Flags, Flags]:
    """The rows that the file classes as cash, and those that it classes as derivatives."""
    cash, either, derivative = np.zeros((3, len(weights)), dtype=bool)
    names = table.cells[table.key]
    for heading in table.cells.columns:
        cells = table.cells[heading]
        # Brokers also have a Type that says whether the account is cash or margin.
        word = squeezed(heading)
        if _CLASS.search(word) or (word == "type" and table.has(heading, "(?i)equit|stock|stk|etf|fund|bond").any()):
            as_cash, mixed = table.has(heading, _CASH_CLASS), table.has(heading, "(?i)d[eé]riv")
            cash |= as_cash & ~mixed
            either |= as_cash & mixed
            derivative |= table.has(heading, _DERIVATIVE_CLASS)
        elif word == "description":
            cash |= table.has(heading, "(?i)^held in money market$")
        if heading != table.key and asset_rank(heading) == NAME_RANK:
            # A company's name may open with Cash too, but then it has a ticker.
            rows = table.has(heading, f"(?i){CASH_WORDS}|money|dollar|^[a-z]{{3}}$")
            bare = names[rows].map(is_missing).to_numpy(dtype=bool)
            opens = table.has(heading, _CASH_CLASS)[rows]
            cash[rows] |= (is_cash(cells[rows]) & (is_cash(names[rows]) | bare)) | (opens & bare)
    # Under "Cash and/or Derivatives", a large row may be a hedge.
    cash[either] |= is_cash(names[either]) | (np.abs(weights[either]) < _IMMATERIAL)
    return cash & ~(derivative & (weights != 0)), derivative


def require_plain(table: AssetTable, held: Flags, derivative: Flags) -> None:
    """Refuses a row whose value hides a material exposure, as a future's does.

    Its notional will not do instead: that may be unsigned, in another currency, or an option's, which needs a delta.
    """
    headings = {name: squeezed(name) for name in table.cells.columns}
    notionals = [name for name, word in headings.items() if NOTIONAL.search(word)]
    values = [name for name, word in headings.items() if VALUE.search(word) and name not in notionals]
    if not notionals:
        return
    numbers = np.abs(np.nan_to_num(np.column_stack([table.values(name) for name in notionals + values])))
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
