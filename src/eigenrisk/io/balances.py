"""Cash and totals that a statement gives outside its table of positions."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.data.currencies import currency_in
from eigenrisk.data.names import CASH_WORDS, is_cash
from eigenrisk.data.numbers import NUMBER_SHAPE
from eigenrisk.data.vocabulary import CURRENCIES, VALUE, WEIGHT, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.io.sections import Section
from eigenrisk.io.totals import CAPITAL, SURE_TOTAL
from eigenrisk.linalg.arrays import Flags

_CLOSING = re.compile(r"(?i)^(total|ending|closing)\s+|\s+total\b")
_TOLERANCE = 0.005
_MOST_ACCOUNTS = 20


class Balances(NamedTuple):
    cash: list[list[float]]
    """The numbers in each row of cash. A row may have several, as for two dates."""
    currencies: set[str]
    """Those that the rows of cash name."""
    capital: list[float]
    """Figures that are labelled as the whole portfolio's worth."""
    totals: list[float]
    """Those, and totals of anything."""


def _is_cash(label: str) -> bool:
    return bool(is_cash([_CLOSING.sub("", label)])[0])


def misplaced(table: AssetTable) -> Flags:
    """Rows under a table that give a label and a balance, out of line with its columns."""
    stray = np.zeros(len(table.cells), dtype=bool)
    if sized := table.headed(VALUE) or table.headed(WEIGHT):
        blank = (table.cells[sized] == "").all(axis=1).to_numpy()
        for at in np.flatnonzero(blank & (table.filled > 1) & (table.filled < 4)):
            label, *_, figure = filter(None, table.cells.iloc[at])
            known = _is_cash(label) or SURE_TOTAL.fullmatch(squeezed(label))
            footer = (
                blank[at:].all()
                and label != table.cells[table.key].iloc[at]
                and 2 * table.filled[at] < table.filled.max()
            )
            stray[at] = bool((known or footer) and NUMBER_SHAPE.fullmatch(figure))
    return stray


def balances_in(around: list[Section], table: AssetTable) -> Balances:
    found = Balances([], set(), [], [])
    for section in around:
        of_cash = re.search(CASH_WORDS, squeezed(" ".join([section.title, *section.header])))
        # A balance's label is beside it or over it.
        telling = [
            at for at, heading in enumerate(section.header) if _is_cash(heading) or CAPITAL.fullmatch(squeezed(heading))
        ]
        under = [[section.header[at], row[at]] for row in section.body for at in telling if at < len(row)]
        for row in section.body + (under if len(section.body) <= _MOST_ACCOUNTS else []):
            cells = [part for cell in row for part in cell.split(": ") if part]
            label, word = (cells[0], squeezed(cells[0])) if cells else ("", "")
            # A bare currency may also stand beside its rate.
            cash = _is_cash(label) and bool(of_cash or not re.fullmatch(CURRENCIES, word))
            figures = [cell for cell in cells[1:] if NUMBER_SHAPE.fullmatch(cell) and "%" not in cell]
            if not figures or not (cash or SURE_TOTAL.fullmatch(word)):
                continue
            values = table.parsed(pd.DataFrame(figures)).values[:, 0]
            numbers = values[np.abs(values) > 0].tolist()
            if cash and numbers:
                found.cash.append(numbers)
                found.currencies.update(filter(None, map(currency_in, cells)))
            elif not cash:
                found.totals.extend(numbers)
                found.capital.extend(numbers if CAPITAL.fullmatch(word) else ())
    return found


def cash_outside(balances: Balances, total: float, listed: float, currency: str | None, nav: float | None) -> float:
    """The cash to add to positions that are worth ``total``, of which ``listed`` is cash.

    It is the amount that brings them to the file's own total or, failing that, the only one that the file gives.
    """
    rows = [row for row in balances.cash if len(set(row)) == 1]
    amounts = list(dict.fromkeys(number for row in balances.cash for number in row))
    # Each account may have its own line of cash, and its own total.
    together = [sum(row[0] for row in rows)] if len(rows) > 1 else []
    capital = [figure for figure in balances.capital if figure > 0.2 * abs(total)]  # not the value of one share
    worths = capital or balances.totals
    targets = [nav] if nav else [*worths, sum(worths)] if len(worths) > 1 else worths

    def miss(cash: float, figures: list[float]) -> float:
        return min((abs(total + cash - figure) / abs(figure) for figure in figures if figure), default=np.inf)

    best = min(
        [*amounts, *together, *([0.0] if nav or capital else [])], key=lambda cash: miss(cash, targets), default=0.0
    )
    if miss(best, targets) <= _TOLERANCE:
        return best
    if nav:
        return 0.0
    if capital:
        reason = f"The file puts the portfolio's worth at {capital[-1]:,.0f}, but its rows add up to {total:,.0f}."
    elif not amounts or any(np.isclose(listed, amount, rtol=_TOLERANCE) for amount in [*amounts, *together]):
        return 0.0
    elif len(amounts) == 1 == len(rows) and not listed and len(balances.currencies | {currency} - {None}) < 2:
        return amounts[0]
    else:
        shown = listing(f"{amount:,.0f}" for amount in amounts)
        reason = f"The file gives cash outside its positions ({shown}), and no total settles how much to add."
    raise needs_nav(reason)


def needs_nav(reason: str) -> DataError:
    return DataError(f"{reason} Add a Cash row, or give the net asset value (nav, --nav).", code="needs_nav")
