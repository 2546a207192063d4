"""A portfolio's weights, from fractions, percentages or market values."""

import re
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.data.names import is_cash
from eigenrisk.data.record import Record
from eigenrisk.data.vocabulary import NAME_RANK, squeezed
from eigenrisk.data.weights import attach_groups
from eigenrisk.errors import DataError, SettingError, require_choice
from eigenrisk.findings import Note, counted
from eigenrisk.io.asset_tables import AssetTable, one_source
from eigenrisk.io.balances import cash_outside, needs_nav
from eigenrisk.io.groups import sectors_in
from eigenrisk.io.holding_units import UNITS, refuse_scores, scale_of, unit_of
from eigenrisk.io.instruments import NOTIONAL, classed, require_plain
from eigenrisk.io.listings import asset_names
from eigenrisk.io.sizes import Sizes, sizes_in
from eigenrisk.io.sources import Location, naming
from eigenrisk.io.statements import Statement, Tables, read_statement
from eigenrisk.io.totals import TOTAL

CASH = "Cash"
_AS_OF = re.compile("^((asof|holdings?|position|report)?date|asof|datum|stichtag)$")
_MOST_WITHOUT_CASH = 4
"""Gross over net, beyond which the net of a book without a cash row is unlikely to be its capital."""


class Holdings(NamedTuple):
    weights: pd.Series
    unit: str
    only_weights: bool
    """Whether the file says nothing that the weights do not."""


def read_weights(
    path: Location,
    *,
    column: str | None = None,
    asset_column: str | None = None,
    table: Tables | None = None,
    unit: str | None = None,
    nav: float | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.Series:
    """Weights as fractions, by asset. Whatever the file classes as cash is summed into one, named ``Cash``.

    Parameters
    ----------
    column
        The column to take. By default the weights, else the market values, else quantity times price.
    asset_column
        The column that names the assets. By default tickers, else other codes such as ISINs, else names.
    table
        Which sheet, stacked table or account to read, by words from its title or by its number from 1; or a list of
        them, to add up. By default the positions of all accounts.
    unit
        ``"fractions"``, ``"percent"``, ``"values"`` or, for a model of levels, ``"sensitivities"``. By default told
        from the heading and the total. Only values are rescaled: by their total or, in a hedged book, the long side.
    nav
        The fund's net asset value, to divide market values by instead.
    decimal
        The decimal mark, ``"."`` or ``","``. Needed only if no number settles it.
    encoding
        The encoding of a text file, such as ``"cp1250"``. Needed only if names come out garbled.

    Examples
    --------
    >>> _ = Path("book.csv").write_text("Ticker,Market Value\\nACME,7000\\nBOLT,-2000\\nCash,5000\\nTotal,10000\\n")
    >>> er.read_weights("book.csv").to_dict()
    {'ACME': 0.7, 'BOLT': -0.2, 'Cash': 0.5}
    """
    return read_holdings(path, column, asset_column, table, unit, nav, decimal, encoding).weights


def read_holdings(
    path: Location,
    column: str | None = None,
    asset_column: str | None = None,
    table: Tables | None = None,
    unit: str | None = None,
    nav: float | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    may_be_scores: bool = False,
) -> Holdings:
    """As `read_weights`. ``may_be_scores`` refuses a style's scores, where users may bring those instead."""
    require_choice("unit", unit, (*UNITS, None))
    require_choice("decimal", decimal, (".", ",", None))
    if nav is not None and not (isinstance(nav, Real) and 0 < nav < np.inf and unit in (None, "values")):
        raise SettingError(f"nav must be a positive amount of money, and goes with market values; it is {nav!r}.")
    source = one_source(path, encoding)
    with naming(source):
        statement = read_statement(source, table, column, asset_column, decimal)
        names, apart = _names(statement.table)
        sizes = sizes_in(statement, names, column, unit, nav is not None)
        amounts, heading = sizes.amounts[sizes.held], sizes.headings[0]
        if not amounts.any():
            raise DataError(f"There are no holdings: {heading} is empty or zero in every row. Check the file.")
        if nav and sizes.are_weights:
            raise DataError(f"{heading} holds weights already, so there are no values for nav to divide.")
        if may_be_scores and not (unit or sizes.signs):
            refuse_scores(amounts, heading)
        unit = unit or (
            "values" if nav or sizes.capital else unit_of(amounts, sizes.headings, sizes.signs, statement.formatted)
        )
        weights, notes = _weights(statement, names, sizes, unit, nav or sizes.capital)
    how = Note("source", f"Read {source.name}: {counted(len(weights), 'holding')} named in {statement.table.key}.")
    Record(how=(how,), notes=(*notes, *statement.notes, *sizes.notes, *apart)).attach(weights)
    attach_groups(weights, sectors_in(statement.table, names))
    bare = statement.alone and statement.table.cells.shape[1] == 2 and unit in ("fractions", "percent")
    return Holdings(weights, unit, bare)


def _weights(
    statement: Statement, labels: pd.Series, sizes: Sizes, unit: str, nav: float | None
) -> tuple[pd.Series, list[Note]]:
    table, names, amounts, held = statement.table, labels.to_numpy(dtype=object), sizes.amounts, sizes.held
    heading, total = sizes.headings[0], amounts[held].sum()
    cash, derivative = classed(table, np.where(held, amounts, np.nan) / scale_of(amounts[held], unit, nav)[0])
    if (nameless := held & (names == "") & (amounts != 0) & ~cash).any():
        raise DataError(f"A row with {heading} {amounts[nameless][0]:g} has no {table.key}. Name it or remove it.")
    outside, stated = 0.0, amounts[sizes.wrong].tolist()
    if unit == "values":
        geared = not nav and np.abs(amounts[held]).sum() > _MOST_WITHOUT_CASH * scale_of(amounts[held], unit, nav)[0]
        # Telling cash by its name is slow, and seldom needed.
        listed = held & (cash | (is_cash(names) if geared or statement.balances.cash else False))
        balances = statement.balances._replace(totals=statement.balances.totals + stated)
        outside = cash_outside(balances, total, amounts[listed].sum(), sizes.currency, nav)
    if stated and not nav and not np.isclose([*stated, sum(stated)], total + outside, rtol=0.005).any():
        raise DataError(
            f"The row {names[sizes.wrong][0]} gives {stated[0]:,.6g}, which the rows of {heading} do not add up to. "
            "Check that none is missing, or remove that row. If the rest is cash, add a Cash row or give nav (--nav).",
            code="wrong_total",
        )
    scale, basis = scale_of(np.append(amounts[held], outside), unit, nav)
    if unit == "values" and geared and not (outside or listed.any()):
        raise needs_nav(
            f"Longs and shorts nearly cancel, so their total of {scale:,.0f} may be far from the fund's capital."
        )
    if not NOTIONAL.search(squeezed(heading)):
        require_plain(table, held, derivative)
    named = held & ((names != "") | cash)
    weights = pd.Series(amounts[named] / scale, np.where(cash, CASH, names)[named], name="weight")
    repeats = weights.index[weights.index.duplicated() & (weights.index != CASH)].unique()
    dated = any(len(set(table.cells[name]) - {""}) > 1 for name in table.headed(_AS_OF))
    if dated and not len(repeats) and weights.sum() > 1.5:
        raise DataError(f"The rows are for several dates, and sum to {weights.sum():.0%}. Keep the rows of one.")
    if len(repeats) and (dated or (weights.sum() > 1.05 and statement.accounts.nunique() == 1 and not outside)):
        raise DataError(
            t"More than one row is given for {repeats:assets}, as if for several dates or portfolios. "
            t"Keep the rows of one.",
            code="repeated_asset",
        )
    weights = weights.groupby(level=0, sort=False).sum().rename_axis("asset")
    if outside:
        weights[CASH] = weights.get(CASH, 0) + outside / scale
    remarks = {
        "cash": ("Counted as cash", names[held & cash & ~derivative & (names != CASH) & (names != "")]),
        "derivative": ("Derivatives without a weight add no risk here", names[held & derivative & (amounts == 0)]),
        "lots": ("Added up the rows of", repeats),
        "totals": ("Left out rows of totals", np.where(names == "", "one unnamed", names)[sizes.totals]),
        "no_amount": (f"Left out rows with no {heading}", names[np.isnan(amounts) & (names != "")]),
    }
    summed = "" if unit == "sensitivities" else f"; the weights sum to {round(weights.sum(), 6) + 0:.1%}"
    notes = [Note("unit", f"Read {' times '.join(sizes.headings)} as {UNITS[unit]}{basis}{summed}.")]
    notes += [
        Note(code, t"{remark}: {pd.unique(rows):assets}.") for code, (remark, rows) in remarks.items() if len(rows)
    ]
    if outside:
        notes.append(Note("cash_outside", f"Added cash of {outside:,.0f}, which the file gives outside its positions."))
    return weights, notes


def _names(table: AssetTable) -> tuple[pd.Series, list[Note]]:
    """Each row's ticker or, where it has none, its other name or a label such as Total in any column."""
    names, notes = asset_names(table)
    for heading in table.ranked(NAME_RANK):
        names = names.mask(names == "", table.cells[heading])
    for heading in table.cells.columns if (bare := (names == "").to_numpy()).any() else ():
        names = names.mask(bare & table.has(heading, TOTAL), table.cells[heading])
    return names, notes
