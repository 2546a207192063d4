"""Each row's size in a statement, checked against the file's own totals and weights."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eigenrisk.data.names import is_cash
from eigenrisk.data.vocabulary import CURRENCY, SENSITIVITY, VALUE, WEIGHT, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, option
from eigenrisk.io.amounts import amount_columns, best_columns, signed_amounts, value_columns
from eigenrisk.io.denominations import in_one_currency
from eigenrisk.io.holding_units import refuse_basis_points
from eigenrisk.io.statements import Statement, several
from eigenrisk.io.totals import labelled_totals, total_rows
from eigenrisk.linalg.arrays import Flags, Floats

_MOST_GAP = 0.05
"""Between a file's weights and its values, as a share of the book. Rounding and a day's prices stay under it."""


@dataclass(frozen=True)
class Sizes:
    headings: list[str]
    amounts: Floats
    signs: bool
    """Whether they carried percent signs."""
    totals: Flags
    wrong: Flags
    """The totals that their rows do not add up to."""
    currency: str | None
    notes: list[Note]
    capital: float | None = None
    """The worth of several accounts together, as their weights imply it."""

    @property
    def held(self) -> Flags:
        return ~self.totals & ~np.isnan(self.amounts)

    @property
    def are_weights(self) -> bool:
        return self.signs or self.headings[0] == "%" or bool(WEIGHT.search(squeezed(self.headings[0])))


def sizes_in(statement: Statement, names: pd.Series, column: str | None, unit: str | None, valued: bool) -> Sizes:
    """The file's weights, unless they are shares of less than the whole portfolio and it also has values."""
    table = statement.table
    headings = [table.column(column)] if column else amount_columns(table, valued or unit == "values")
    sizes = _measured(statement, names, headings, "values" if valued else unit, column is not None)
    if not sizes.are_weights or unit == "values":
        return _with_check(sizes, statement)
    weights = np.where(sizes.held, sizes.amounts, 0)
    # Accounts that share one header are told apart by their rows of totals.
    parts = statement.accounts.to_numpy()
    if statement.accounts.nunique() == 1:
        parts = np.cumsum(sizes.totals) - sizes.totals
    sums = pd.Series(weights).groupby(parts, sort=False).sum()
    whole = 100 if sizes.signs or np.abs(weights).max() > 1.5 or sums.abs().max() > 10 else 1
    stacked = (sums > whole / 2).sum() > 1 and sums.sum() > 1.05 * whole
    complete = abs(sums.sum() / whole - 1) < 0.02
    found = [] if column else best_columns(table, VALUE)
    worth = np.nan_to_num(table.values(found[0])) * ~(sizes.totals | labelled_totals(names)) if found else 0 * weights
    unweighted = np.abs(worth[np.isnan(sizes.amounts)]).sum() > 0.001 * np.abs(worth).sum()
    beside = bool(found and statement.balances.cash) and not is_cash(names).any()
    if stacked and not column and (headings := value_columns(table)):
        values = _measured(statement, names, headings, "values", False)
        worths = pd.Series(np.where(values.held & sizes.held, values.amounts, 0)).groupby(parts).sum()
        capitals = (worths / sums * whole)[sums > 0]
        if (full := np.allclose(sums[sums != 0], whole, rtol=0.01)) or capitals.max() > 1.01 * capitals.min():
            return values if full or unweighted else replace(values, capital=float(capitals.sum()))
    elif stacked and (sums > 0.9 * whole).sum() > 1:
        if statement.accounts.nunique() == 1:
            raise DataError(f"{sizes.headings[0]} reaches 100% more than once. Keep one account.")
        raise several(sums.index, "each with weights of its own, as if for several dates or portfolios")
    elif complete and (unweighted or beside):
        return _measured(statement, names, value_columns(table), "values", False)
    elif found and sums.sum() > 1.5 * whole and _gap(weights, worth) > _MOST_GAP:
        raise DataError(
            f"{sizes.headings[0]} sums to {sums.sum() / whole:.0%} and is out of proportion to {found[0]}, so it may "
            f"be shares of groups or accounts. Name the column to take, such as {option('column', found[0])}.",
            code="ambiguous_column",
        )
    return _with_check(sizes, statement)


def _measured(statement: Statement, names: pd.Series, headings: list[str], unit: str | None, named: bool) -> Sizes:
    table, word = statement.table, squeezed(headings[0])
    refuse_basis_points(headings[0])
    amounts, signs = signed_amounts(table, headings, names)
    gross, shares = np.nansum(np.abs(amounts)), signs or WEIGHT.search(word)
    money = not (shares or SENSITIVITY.search(word)) and (
        len(headings) > 1 or gross > (3 if VALUE.search(word) else 1000)
    )
    currency, notes = None, list[Note]()
    if unit == "values" or (unit is None and money):
        amounts, currency, notes = in_one_currency(table, headings, amounts, ~labelled_totals(names), named)
    # Weights are usually rounded to a hundredth of a percent.
    slack = 2.5e-5 * (100 if gross > 20 else 1) if shares else 0
    return Sizes(
        headings, amounts, signs, *total_rows(table, names, statement.accounts, amounts, slack), currency, notes
    )


def _gap(one: Floats, other: Floats) -> float:
    """The share of one book that would have to be traded to make it the other."""
    if not (one.any() and other.any()):
        return 0.0
    return float(np.abs(one / np.abs(one).sum() - other / np.abs(other).sum()).sum() / 2)


def _with_check(sizes: Sizes, statement: Statement) -> Sizes:
    """With a note if the file has both weights and values, and they disagree."""
    others = best_columns(statement.table, VALUE if sizes.are_weights else WEIGHT)
    if len(others) != 1 or others == sizes.headings or statement.accounts.nunique() > 1:
        return sizes
    if sizes.are_weights and any(
        statement.table.cells[name].nunique() > 1 for name in statement.table.headed(CURRENCY)
    ):
        return sizes
    theirs = statement.table.values(others[0])
    both = sizes.held & np.isfinite(theirs)
    if (gap := _gap(np.abs(sizes.amounts[both]), np.abs(theirs[both]))) <= _MOST_GAP:
        return sizes
    words = f"{sizes.headings[0]} and {others[0]} disagree on {gap:.0%} of the book. Took the first (column, --column)."
    return replace(sizes, notes=[*sizes.notes, Note("disagreement", words)])
