"""A portfolio's weights, from fractions, percentages or market values."""

import re
from numbers import Real

import numpy as np
import pandas as pd

from eigenrisk.data.names import is_cash
from eigenrisk.data.numbers import is_nameless
from eigenrisk.data.record import Record
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError, SettingError, require_choice
from eigenrisk.findings import Note, counted
from eigenrisk.io.amounts import (
    QUANTITY,
    SENSITIVITY,
    VALUE,
    WEIGHT,
    amount_columns,
    signed_amounts,
    total_rows,
)
from eigenrisk.io.asset_tables import AssetTable, one_source, read_asset_table
from eigenrisk.io.instruments import NOTIONAL, classed, require_plain
from eigenrisk.io.sources import Location, naming
from eigenrisk.linalg.arrays import Floats

CASH = "Cash"
UNITS = {
    "fractions": "fractions",
    "percent": "percentages",
    "values": "market values",
    "sensitivities": "gains for a rise of 1 in each level",
}
_PER_BASIS_POINT = re.compile(r"([dpb]v|cs|kr)01|bpv|pvbp|^sensitivit.*(bp|basis)")
_EXPECTED = re.compile("|".join(words.pattern for words in (WEIGHT, VALUE, QUANTITY, SENSITIVITY)))
_MOST_LEVERAGE = 10
_MOST_WITHOUT_CASH = 4
"""Gross over net, beyond which the net of a book without a cash row is unlikely to be its capital."""


def read_weights(
    path: Location,
    *,
    column: str | None = None,
    unit: str | None = None,
    nav: float | None = None,
    decimal: str | None = None,
) -> pd.Series:
    """Weights as fractions, by asset. Rows that the file classes as cash are summed into one, named ``Cash``.

    Parameters
    ----------
    column
        The column to take. By default the weights, else the market values, else quantity times price.
    unit
        ``"fractions"``, ``"percent"``, ``"values"`` or, for a model of levels, ``"sensitivities"``. By default told
        from the heading and the total. Only values are rescaled: by their total or, in a hedged book, the long side.
    nav
        The fund's net asset value, to divide market values by instead.
    decimal
        The decimal mark, ``"."`` or ``","``. Needed only if no number settles it.
    """
    require_choice("unit", unit, (*UNITS, None))
    require_choice("decimal", decimal, (".", ",", None))
    if nav is not None and not (isinstance(nav, Real) and 0 < nav < np.inf and unit in (None, "values")):
        raise SettingError(f"nav must be a positive amount of money, and goes with market values; it is {nav!r}.")
    source = one_source(path)
    with naming(source):
        table = read_asset_table(source, _EXPECTED)
        headings = [table.column(column)] if column else amount_columns(table, valued=nav is not None)
        _refuse_basis_points(headings[0])
        names = _names(table)
        amounts, signs = signed_amounts(table, headings, names, decimal)
        totals = total_rows(names, amounts)
        held = ~totals & ~np.isnan(amounts)
        if not amounts[held].any():
            raise DataError(f"There are no holdings: {headings[0]} is empty or zero in every row. Check the file.")
        if (nameless := held & (names == "") & (amounts != 0)).any():
            raise DataError(
                f"A row with {headings[0]} {amounts[nameless][0]:g} has no {table.key}. Name it or remove it."
            )
        if nav and (signs or WEIGHT.search(squeezed(headings[0]))):
            raise DataError(f"{headings[0]} holds weights already, so there are no values for nav to divide.")
        unit = unit or ("values" if nav else _unit(amounts[held], headings, signs))
        scale, basis = _scale(amounts[held], unit, nav)
        shares = np.where(held, amounts / scale, np.nan)
        cash, derivative = classed(table, shares)
        geared = unit == "values" and not nav and np.nansum(np.abs(shares)) > _MOST_WITHOUT_CASH
        if geared and not (held & (cash | is_cash(names))).any():
            raise DataError(
                f"Longs and shorts nearly cancel, so their total of {scale:,.0f} may be far from the fund's capital. "
                "Add a Cash row, or give the net asset value (nav, --nav)."
            )
        if not NOTIONAL.search(squeezed(headings[0])):
            require_plain(table, held, derivative, decimal)
        named = held & ((names != "") | cash)
        weights = pd.Series(shares[named], np.where(cash, CASH, names)[named], name="weight")
        repeats = weights.index[weights.index.duplicated() & (weights.index != CASH)].unique()
        if len(repeats) and (weights.sum() > 1.05 or _has_several_dates(table)):
            raise DataError(
                t"More than one row is given for {repeats:assets}, as if for several dates or portfolios. "
                t"Keep the rows of one.",
                code="repeated_asset",
            )
    weights = weights.groupby(level=0, sort=False).sum().rename_axis("asset")
    remarks = {
        "cash": ("Counted as cash", names[held & cash & ~derivative & (names != CASH)]),
        "derivative": ("Derivatives without a weight add no risk here", names[held & derivative & (amounts == 0)]),
        "lots": ("Added up the rows of", repeats),
        "totals": ("Left out rows of totals", np.where(names == "", "one unnamed", names)[totals]),
        "no_amount": (f"Left out rows with no {headings[0]}", names[np.isnan(amounts) & (names != "")]),
    }
    total = round(weights.sum(), 6) + 0
    summed = "" if unit == "sensitivities" else f"; the weights sum to {total:.1%}"
    notes = [Note("unit", f"Read {' times '.join(headings)} as {UNITS[unit]}{basis}{summed}.")]
    notes += [Note(code, t"{remark}: {rows:assets}.") for code, (remark, rows) in remarks.items() if len(rows)]
    how = Note("source", f"Read {source.name}: {counted(len(weights), 'holding')} named in {table.key}.")
    Record(how=(how,), notes=tuple(notes)).attach(weights)
    return weights


def _refuse_basis_points(heading: str) -> None:
    if _PER_BASIS_POINT.search(squeezed(heading)):
        raise DataError(
            f"{heading} is for one basis point, and desks differ on its sign. Give each row's gain for a rise of 1 in "
            "the level, headed 'sensitivity'. With yields in percent, a bond that loses 50 on a rise of one basis "
            "point has -5,000."
        )


def _has_several_dates(table: AssetTable) -> bool:
    dated = [
        name for name in table.cells.columns if re.fullmatch("(asof|holdings?|position)?date|asof", squeezed(name))
    ]
    return any(len(set(table.cells[name]) - {""}) > 1 for name in dated)


def _names(table: AssetTable) -> np.typing.NDArray[np.object_]:
    """Each row's ticker or, where it has none, its other name."""
    names = table.cells[table.key].map(lambda name: "" if is_nameless(name) else name)
    for heading in table.cells.columns:
        if heading != table.key and asset_rank(heading) == 3:
            names = names.mask(names == "", table.cells[heading])
    return names.to_numpy(dtype=object)


def _unit(amounts: Floats, headings: list[str], signs: bool) -> str:
    heading = headings[0]
    net, gross, largest = abs(amounts.sum()), np.abs(amounts).sum(), np.abs(amounts).max()
    weight = WEIGHT.search(squeezed(heading))
    if SENSITIVITY.search(squeezed(heading)):
        return "sensitivities"
    if signs:
        return "percent"
    if re.search(r"(?i)%|percent|pct", heading):
        # A spreadsheet shows 0.25 as 25%.
        return "fractions" if abs(net - 1) < 0.005 and largest <= 1 else "percent"
    if len(headings) > 1 or (not weight and gross > 3 and VALUE.search(squeezed(heading))):
        return "values"
    if abs(net - 100) <= 2:
        return "percent"
    if squeezed(heading) == "position" and gross > 3 and (amounts == amounts.round()).all():
        raise DataError(
            f"{heading} has whole numbers, which may count shares. If they do, add a column of prices or market "
            "values. If not, head it 'market value' or 'weight %'."
        )
    if abs(net - 1) <= 0.02 or (net <= 2 and (gross <= 3 or (gross <= _MOST_LEVERAGE and largest <= 1))):
        return "fractions"
    if 20 <= gross <= 100 * _MOST_LEVERAGE and largest <= 100 and net <= 200:
        return "percent"
    if gross > 100 * _MOST_LEVERAGE and not re.search("(?i)bp", heading):
        return "values"
    raise DataError(
        f"{heading} sums to {amounts.sum():.6g}, so it could be fractions, percentages or market values. Head it "
        '\'weight %\' or \'market value\', or give unit="fractions", "percent" or "values".',
        code="ambiguous_unit",
    )


def _scale(amounts: Floats, unit: str, nav: float | None) -> tuple[float, str]:
    if nav:
        return nav, f", as shares of the net asset value of {nav:,.0f}"
    if unit != "values":
        return (100 if unit == "percent" else 1), ""
    net, gross = amounts.sum(), np.abs(amounts).sum()
    if net * _MOST_LEVERAGE > gross:
        return net, f", as shares of their total of {net:,.0f}"
    side = (gross + abs(net)) / 2
    return side, f", as shares of the {'long' if net >= 0 else 'short'} side of {side:,.0f}, since the book is hedged"
