"""The columns of a holdings file that give each row's size, and their numbers."""

import re

import numpy as np
import pandas as pd

from eigenrisk.data.numbers import NUMBER_SHAPE
from eigenrisk.data.vocabulary import CURRENCIES, PRICE, QUANTITY, VALUE, WEIGHT, asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing, option
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.linalg.arrays import Floats

LOCAL = re.compile("lo[ck]al|native")
RATE = re.compile(r"^fx$|(fx|exchange|conversion|currency)rate|(wechsel|devisen)kurs|wisselkoers|tauxdechange|decambio")
_NOT_OWN = re.compile(r"(?i)bench|index|active|target|prev|prior|lo[ck]al|native|notional|change|cost|gain")
_CONVERTED = re.compile(rf"(?i)base|[$€£]|(\b|_)({CURRENCIES})\b")
_SIDE = re.compile("^(side|direction|longshort|ls|buysell|position(type)?)$")
_DASH = "[$]? *[-\N{EN DASH}]+"


def _numeric(table: AssetTable, headings: list[str]) -> list[str]:
    return [name for name in headings if any(map(NUMBER_SHAPE.fullmatch, table.cells[name]))]


def best_columns(table: AssetTable, words: re.Pattern[str]) -> list[str]:
    """The columns of numbers with these words that are likeliest to be the portfolio's own."""
    found = _numeric(table, table.headed(words) + (["%"] if words is WEIGHT and "%" in table.cells else []))
    found = [name for name in found if words is WEIGHT or not ("%" in name or WEIGHT.search(squeezed(name)))]
    own = [name for name in found if not _NOT_OWN.search(name)]
    converted = [name for name in own if words is VALUE and _CONVERTED.search(name) and "val" in name.lower()]
    own = converted or own
    return [name for name in own if squeezed(name) in ("weight", "marketvalue")] or own or found


def price_columns(table: AssetTable) -> list[str]:
    names = [name for name in table.cells.columns if name != table.key]
    return _numeric(
        table, [name for name in names if field_meaning(name) in ("close", "price") or PRICE.search(squeezed(name))]
    )


def value_columns(table: AssetTable) -> list[str]:
    """The market values, else quantity and price, else none."""
    if found := best_columns(table, VALUE):
        return _one(found)
    quantities, prices = _numeric(table, table.headed(QUANTITY)), price_columns(table)
    return [quantities[0], prices[0]] if quantities and prices else []


def amount_columns(table: AssetTable, valued: bool) -> list[str]:
    """``valued`` puts market values before weights."""
    weights = best_columns(table, WEIGHT)
    if found := (value_columns(table) or _one(weights)) if valued else (_one(weights) or value_columns(table)):
        return found
    quantities, prices = _numeric(table, table.headed(QUANTITY)), price_columns(table)
    # Under a heading in unknown words, percentages that come to 100 are the weights.
    signed = [name for name in table.cells.columns if name != table.key and table.has(name, r"\d ?%$").mean() > 0.5]
    if len(found := [name for name in signed if abs(np.nansum(table.values(name)) - 100) < 0.5]) == 1:
        return found
    if quantities and squeezed(quantities[0]) != "position":
        raise DataError(
            f"{quantities[0]} counts shares, which says nothing of their worth in one currency. Add a column of "
            f"market values or weights or, if one of {listing(table.cells.columns, 20)} is that, name it with "
            f"{option('column', 'NAME')}.",
            code="ambiguous_column",
        )
    others = [name for name in table.cells.columns if name not in (table.key, *prices) and asset_rank(name) is None]
    others = _numeric(table, others)
    others = others if len(others) == 1 else [name for name in others if name != "column 1"]
    if len(others) != 1:
        raise DataError(
            f"Cannot tell which of {listing(table.cells.columns, 20)} holds the weights. "
            f"Head it 'weight' or 'market value', or name it with {option('column', 'NAME')}.",
            code="ambiguous_column",
        )
    return others


def _one(found: list[str]) -> list[str]:
    if len(found) > 1:
        raise DataError(
            f"The weights could be {listing(found)}. Keep one, or name it: {option('column', found[0])}.",
            code="ambiguous_column",
        )
    return found


def signed_amounts(table: AssetTable, headings: list[str], names: pd.Series) -> tuple[Floats, bool]:
    """Each row's signed amount, and whether it carried a percent sign."""
    cells, numbers = table.cells, [table.numbers(heading) for heading in headings]
    values, signs = np.hstack([each.values for each in numbers]), numbers[0].percent[:, 0]
    odd = np.hstack([each.text for each in numbers]) | np.isinf(values)
    odd[:, 0] |= signs.any() & ~signs & (np.abs(values[:, 0]) > 0)
    # A dash is an accountant's zero, and a lone word heads a section. Any other missing amount would skew the rest.
    written = cells[headings[0]]
    lone = (table.filled == 1) & ~cells[table.key].str.isupper()
    blank = (written == "") & (lone | (names == "") | bool(WEIGHT.search(squeezed(headings[0]))))
    odd[:, 0] |= np.isnan(values[:, 0]) & ~(blank | written.str.fullmatch(_DASH)).to_numpy(dtype=bool)
    if len(headings) > 1:
        odd[:, 1] |= ~np.isnan(values[:, 0]) & np.isnan(values[:, 1])
    for row, at in np.argwhere(odd)[:1].tolist():
        raise DataError(
            t"The {headings[at]} of {names.iloc[row] or 'an unnamed row':asset} is "
            t"'{cells[headings[at]].iloc[row][:40]}', which is not a number like the others. "
            t"Correct it or remove the row.",
            code="bad_value",
        )
    amounts: Floats = values.prod(axis=1)
    for name in table.headed(_SIDE):
        amounts = np.where(table.has(name, "(?i)^(?:short|s|sell)$"), -np.abs(amounts), amounts)
    return amounts, bool(signs.any())
