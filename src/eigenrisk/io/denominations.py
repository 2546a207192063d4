"""A holdings table's values in one currency."""

import re

import numpy as np
import pandas as pd

from eigenrisk.data.currencies import currency_in
from eigenrisk.data.vocabulary import CURRENCIES, CURRENCY, QUANTITY, WEIGHT, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, listing
from eigenrisk.io.amounts import LOCAL, RATE, best_columns, price_columns
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.linalg.arrays import Flags, Floats

_BASE = re.compile("base|account|report|fund|portfolio|konto|depot")
_TRADING = re.compile("market|markt|trad|list|quot|price|local|issue|risk")
_DEAR = ("USD", "EUR", "GBP", "CHF", "CAD", "AUD", "NZD", "SGD")
"""For decades, one unit of these has been worth more than one of any other that `CURRENCIES` lists."""


def in_one_currency(
    table: AssetTable, headings: list[str], amounts: Floats, rows: Flags, named: bool
) -> tuple[Floats, str | None, list[Note]]:
    """The amounts, converted if need be, and their currency if it is known.

    ``rows`` are the holdings, and ``named`` says that the user chose the column.
    """
    heading, word = headings[-1], squeezed(headings[-1])
    rows = rows & (np.abs(amounts) > 0)
    rate = next((name for name in table.headed(RATE) if table.has(name, r"\d").any()), None)
    marks = _marks(table, heading)
    written = marks[rows].nunique() > 1
    stated = currency_in(heading) or currency_in(heading.upper()[-3:] if word[:-3].endswith("value") else "")
    if not written and (stated or _BASE.search(word)):
        return amounts, stated, []
    codes = marks if written else _currencies(table, rows, marks)
    if rate and codes[rows].isna().all():
        codes = table.cells[rate].where(table.values(rate) > 0)
    if len(kinds := codes[rows].dropna().unique()) < 2:
        if codes is marks and not named:
            _refuse_stray_marks(heading, marks[rows])
        return amounts, next(iter(marks[rows].dropna()), None) or (kinds[0] if len(kinds) and not rate else None), []
    known = rows & codes.notna().to_numpy()
    local = written or len(headings) > 1 or bool(LOCAL.search(word)) or _is_local(table, amounts, codes, known)
    weights = [table.values(name) for name in best_columns(table, WEIGHT)]
    if not written and (local is False or any(_in_proportion(amounts, each, rows) for each in weights)):
        return amounts, None, []
    if local is None and (
        named or any(LOCAL.search(squeezed(name)) for name in table.cells if name != rate and "val" in squeezed(name))
    ):
        return amounts, None, []
    if rate:
        rates = pd.Series(table.values(rate)).where(lambda rates: rates > 0)
        rates = rates.fillna(rates.groupby(codes).transform("first")).mask(codes.isna() & rates.isna(), 1)
        if len(lacking := codes[known & rates.isna()].unique()):
            raise DataError(f"{rate} gives no rate for {listing(lacking)}. Fill it in.", code="mixed_currencies")
        power = _power(rate, np.asarray(rates, dtype=float), codes, amounts, weights, known)
        done = f"{'Multiplied' if power > 0 else 'Divided'} the values in {listing(kinds)} by {rate}."
        base = next(iter(codes[known & (rates == 1)]), None)
        return amounts * rates.to_numpy() ** power, base, [Note("currency", done)]
    remedy = "Add a column 'FX rate to base', or one of values in one currency."
    if local is None:
        remedy += f" If they are converted already, name the column (column, --column) or head it '{heading} (USD)'."
    raise DataError(
        f"{' times '.join(headings)} {'is' if local else 'may be'} in several currencies, {listing(kinds)}, which "
        f"cannot be added. {remedy}",
        code="mixed_currencies",
    )


def _refuse_stray_marks(heading: str, marks: pd.Series) -> None:
    """Accountants mark only the first value, and many leave out the dollar. A mark further down may be foreign."""
    if len(marks) and pd.isna(marks.iloc[0]) and (foreign := set(marks.dropna()) - {"USD"}):
        raise DataError(
            f"Only some of {heading} is written in {listing(sorted(foreign))}, so the rest may be in another currency. "
            "Give every value its currency, or name the column (column, --column) if they all share one.",
            code="mixed_currencies",
        )


def _marks(table: AssetTable, heading: str) -> pd.Series:
    """The currency that each cell is written with."""
    marks = table.cells[heading].str.strip("0123456789 .,'()+-")
    marks = marks.str.replace(r"[\d\s.,'()+-]+", "", regex=True)
    return marks.map({mark: currency_in(mark) for mark in marks.unique()}).astype("str")


def _currencies(table: AssetTable, rows: Flags, marks: pd.Series) -> pd.Series:
    """Each row's currency, from the column that is likeliest to be about its value."""
    headed = [name for name in table.headed(CURRENCY) if not RATE.search(squeezed(name))]
    unheaded = [name for name in table.cells.columns if name.startswith("column ") and name != table.key]
    headed += [name for name in unheaded if table.cells[name][rows].str.fullmatch(f"(?i){CURRENCIES}").all()]
    own = [name for name in headed if not _BASE.search(squeezed(name))]
    if not own:
        return marks
    cells = table.cells[min(own, key=lambda name: bool(_TRADING.search(squeezed(name))))].replace("GBp", "GBX")
    codes = cells.map({cell: currency_in(cell) or cell.upper() for cell in cells.unique() if cell.strip("-")}).astype(
        "str"
    )
    # A sign on the values overrides the column, unless it is a dollar's, which fits several currencies.
    signs = set(marks[rows].dropna())
    return marks if signs and (signs != {"USD"} or codes[rows].isin(["EUR", "GBP", "JPY", "CHF"]).any()) else codes


def _is_local(table: AssetTable, amounts: Floats, codes: pd.Series, rows: Flags) -> bool | None:
    """Whether values are quantity times price in each currency, or a rate away from that. None if nothing tells."""
    quantities, prices = table.headed(QUANTITY), price_columns(table)
    if not quantities or not prices:
        return None
    if currency_in(prices[0]):
        return None
    with np.errstate(all="ignore"):
        steps = np.log10(np.abs(amounts / table.values(quantities[0]) / table.values(prices[0])))
    by_currency = pd.Series(steps).where(rows & np.isfinite(steps)).groupby(codes).median().dropna()
    # Prices in pence, and those of bonds and options, are a hundredfold off without any rate.
    plain = (by_currency - 2 * (by_currency / 2).round()).abs() < 0.002
    pence = by_currency.get("GBX", 0) < -1 and set(codes[rows]) == {"GBP", "GBX"}
    if pence or (len(plain) > 1 and plain.sum() < 2) or (len(plain) == 1 and not plain.any()):
        return False
    return True if len(plain) > 1 else None


def _in_proportion(amounts: Floats, weights: Floats, rows: Flags) -> bool:
    both = rows & np.isfinite(weights)
    one, other = amounts[both], weights[both]
    gap = np.abs(one * np.abs(other).sum() - other * np.abs(one).sum()).sum()
    return len(one) > 1 and bool(gap < (0.002 + 2.5e-5 * len(one)) * np.abs(one).sum() * np.abs(other).sum())


def _power(heading: str, rates: Floats, codes: pd.Series, amounts: Floats, weights: list[Floats], rows: Flags) -> int:
    """1 if values are multiplied by their rates, and -1 if they are divided."""
    fits = [power for power in (1, -1) if any(_in_proportion(amounts * rates**power, each, rows) for each in weights)]
    if len(fits) == 1 or np.ptp(rates[rows]) == 0:
        return fits[0] if fits else 1
    dear = codes.isin(_DEAR).to_numpy()
    cheap = codes.str.fullmatch(CURRENCIES.upper()).to_numpy(dtype=bool) & ~dear
    if (rows & dear).any() and (rows & cheap).any():
        return 1 if np.median(rates[rows & dear]) > np.median(rates[rows & cheap]) else -1
    if found := re.search(f"(to|in|per)(base|{CURRENCIES})$", squeezed(heading)):
        return -1 if found[1] == "per" else 1
    raise DataError(
        f"The values are in several currencies, and could be multiplied or divided by {heading}. "
        "Head it 'FX rate to base' to multiply, or 'FX rate per base' to divide.",
        code="mixed_currencies",
    )
