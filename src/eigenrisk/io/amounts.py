"""The column of a holdings file that gives each row's size, and its numbers."""

import re
from collections.abc import Iterable

import numpy as np

from eigenrisk.data.numbers import NUMBER_SHAPE, MarkError, parse_numbers
from eigenrisk.data.vocabulary import asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.linalg.arrays import Flags, Floats

WEIGHT = re.compile(
    r"weight|^wg?t|^w$|allocation|gewicht|poids|peso|^(percent|pct)?of|^(percent(age)?|pct|fraction)$|netassets"
)
VALUE = re.compile(
    r"(market|mkt|position|current|total|net)val|^(mv|value|amount|exposure|netexposure|notional)(usd|eur|gbp)?$|marketcap"
    r"|^(kurs|markt)wert|^valorisation"
)
QUANTITY = re.compile(r"^(shares|quantity|qty|units|position|nominal|contracts)(held|parvalue)?$")
SENSITIVITY = re.compile(r"^sensitivit(y|ies)$")
_TOTAL = re.compile(r"(?i)^(sub-?|grand )?totals?\b|\btotal:?$|^(sum|summe|gesamt)$")
_DASH = "[$]? *[-\N{EN DASH}]+"


def amount_columns(table: AssetTable, valued: bool) -> list[str]:
    """``valued`` puts market values before weights."""
    cells = table.cells.drop(columns=table.key)
    numeric = [name for name in cells.columns if any(NUMBER_SHAPE.fullmatch(cell) for cell in cells[name])]
    weights, values, quantities = (
        [name for name in numeric if words.search(squeezed(name)) or (name == "%" and words is WEIGHT)]
        for words in (WEIGHT, VALUE, QUANTITY)
    )
    for candidates in (values,) if valued else (weights, values):
        own = [name for name in candidates if not re.search(r"(?i)bench|index|active|target|prev|local|notional", name)]
        plain = [name for name in own if squeezed(name) in ("weight", "marketvalue")]
        if len(found := plain or own or candidates) == 1:
            return found
        if found:
            raise DataError(
                f'The weights could be {listing(found)}. Keep one, or name it: column="{found[0]}".',
                code="ambiguous_column",
            )
    prices = [name for name in numeric if field_meaning(name) in ("close", "price")]
    currencies = [
        name
        for name in cells.columns
        if re.search("currency|^ccy", squeezed(name)) and cells[name][cells[name] != ""].nunique() > 1
    ]
    if quantities and prices and not currencies:
        return [quantities[0], prices[0]]
    if quantities and squeezed(quantities[0]) != "position":
        raise DataError(
            f"{quantities[0]} counts shares, which says nothing of their worth in one currency. "
            "Add a column of market values or weights."
        )
    others = [name for name in numeric if name not in prices and asset_rank(name) is None]
    others = others if len(others) == 1 else [name for name in others if name != "column 1"]
    if len(others) != 1:
        raise DataError(
            f"Cannot tell which of {listing(table.cells.columns)} holds the weights. "
            "Head it 'weight' or 'market value'.",
            code="ambiguous_column",
        )
    return others


def signed_amounts(
    table: AssetTable, headings: list[str], names: Iterable[str], decimal: str | None
) -> tuple[Floats, bool]:
    """Each row's signed amount, and whether it carried a percent sign."""
    cells = table.cells
    # The other columns of numbers help to settle the decimal mark.
    order = [*headings, *(name for name in cells.columns if name not in (*headings, table.key))]
    try:
        numbers = parse_numbers(cells[order], decimal, table.separator)
    except MarkError as error:
        raise MarkError(
            error.example, "Write one amount with two or four decimals, or in Python give decimal."
        ) from None
    values, signs = numbers.values[:, : len(headings)], numbers.percent[:, 0]
    odd = numbers.text[:, : len(headings)] | np.isinf(values)
    odd[:, 0] |= signs.any() & ~signs & (np.abs(values[:, 0]) > 0)
    # A dash is an accountant's zero, and a lone word heads a section. Any other missing amount would skew the rest.
    written = cells[headings[0]]
    lone = ((cells != "").sum(axis=1) == 1) & ~cells[table.key].str.isupper()
    blank = (written == "") & (lone | bool(WEIGHT.search(squeezed(headings[0]))))
    odd[:, 0] |= np.isnan(values[:, 0]) & ~(blank | written.str.fullmatch(_DASH)).to_numpy(dtype=bool)
    if len(headings) > 1:
        odd[:, 1] |= ~np.isnan(values[:, 0]) & np.isnan(values[:, 1])
    for row, at in np.argwhere(odd)[:1]:
        raise DataError(
            f"The {headings[at]} of {list(names)[row] or 'an unnamed row'} is '{cells.iloc[row][headings[at]][:40]}', "
            "which is not a number like the others. Correct it or remove the row.",
            code="bad_value",
        )
    amounts = values.prod(axis=1)
    for name in order[len(headings) :]:
        if re.fullmatch("side|direction|longshort|ls|buysell|position(type)?", squeezed(name)):
            amounts = np.where(cells[name].str.fullmatch("(?i)short|s|sell"), -np.abs(amounts), amounts)
    return amounts, bool(signs.any())


def total_rows(names: Iterable[str], amounts: Floats) -> Flags:
    """Rows that add up others. A company may be called Total, so the sum has to agree too."""
    totals = np.zeros(len(amounts), dtype=bool)
    suspects = [at for at, name in enumerate(names) if (not name or _TOTAL.search(name)) and not np.isnan(amounts[at])]
    rest = np.nan_to_num(amounts)
    rest[suspects] = 0
    since = 0
    for at in suspects:
        parts = (rest[since:at], rest)
        totals[at] = any(abs(part.sum() - amounts[at]) <= 0.01 * np.abs(part).sum() for part in parts)
        rest[at], since = (0, at) if totals[at] else (amounts[at], since)
    return totals
