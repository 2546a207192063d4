"""A portfolio's weights, from fractions, percentages or market values."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from eigenrisk.data.listings import Listing, one_source, read_listing
from eigenrisk.data.numbers import NUMBER_SHAPE, MarkError, is_missing, parse_numbers
from eigenrisk.data.record import Record
from eigenrisk.data.sources import Location, naming
from eigenrisk.data.vocabulary import asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError, counted, listing, require_choice
from eigenrisk.linalg.arrays import Flags, Floats

CASH = "Cash"
UNITS = {"fractions": "fractions", "percent": "percentages", "values": "market values"}
_WEIGHT = re.compile(
    r"weight|^wg?t|^w$|allocation|gewicht|poids|peso|^(percent|pct)?of|^(percent(age)?|pct|fraction)$|netassets"
)
_VALUE = re.compile(
    r"(market|mkt|position|current|total|net)val|^(mv|value|amount|exposure|netexposure|notional)(usd|eur|gbp)?$|marketcap"
    r"|^(kurs|markt)wert|^valorisation"
)
_QUANTITY = re.compile(r"^(shares|quantity|qty|units|position|nominal|contracts)(held|parvalue)?$")
_EXPECTED = re.compile("|".join(words.pattern for words in (_WEIGHT, _VALUE, _QUANTITY)))
_CLASS = re.compile(r"class|(asset|security|instrument)type|sector|categor")
_CURRENCIES = "usd|eur|gbp|jpy|chf|cad|aud|nzd|hkd|sgd|sek|nok|dkk|cny"
_CASH_NAME = re.compile(
    rf"({_CURRENCIES})?(net)?cash((and)?(cash)?(equivalents?|investments|other)|balance|collateral|{_CURRENCIES})?"
    rf"|({_CURRENCIES})(curncy)?|usdollars?|moneymarket(funds?)?"
)
_CASH_CLASS = re.compile(r"(?i)^cash\b|money market|^currency$")
_TOTAL = re.compile(r"(?i)^(sub-?|grand )?totals?\b|\btotal:?$|^(sum|summe|gesamt)$")
_MOST_LEVERAGE = 10


def is_cash(names: Iterable[object], assets: Iterable[object] = ()) -> Flags:
    """Which holdings are riskless cash, such as ``Cash`` or ``USD``, unless one of ``assets`` has that very name."""
    labels = pd.Index(list(names))
    cash = np.array([_CASH_NAME.fullmatch(squeezed(str(name))) is not None for name in labels.tolist()], dtype=bool)
    return cash & ~labels.isin(list(assets)) if cash.any() else cash


def read_weights(
    path: Location, *, column: str | None = None, unit: str | None = None, decimal: str | None = None
) -> pd.Series:
    """Weights as fractions, by asset. Rows that the file classes as cash are summed into one, named ``Cash``.

    Parameters
    ----------
    column
        The column to take. By default the weights, else the market values, else quantity times price.
    unit
        ``"fractions"``, ``"percent"`` or ``"values"``; by default told from the heading and the total. Fractions and
        percentages are never rescaled. Values are divided by their total or, in a hedged book, by the long side.
    decimal
        The decimal mark, ``"."`` or ``","``. Needed only if no number settles it.
    """
    require_choice("unit", unit, (*UNITS, None))
    require_choice("decimal", decimal, (".", ",", None))
    source = one_source(path)
    with naming(source):
        table = read_listing(source, _EXPECTED)
        headings = [table.column(column)] if column else _amount_columns(table)
        names = _names(table)
        amounts, signs = _amounts(table, headings, names, decimal)
        totals = _totals(names, amounts)
        held = ~totals & ~np.isnan(amounts)
        if not amounts[held].any():
            raise DataError(f"There are no holdings: {headings[0]} is empty or zero in every row. Check the file.")
        if (nameless := held & (names == "") & (amounts != 0)).any():
            raise DataError(
                f"A row with {headings[0]} {amounts[nameless][0]:g} has no {table.key}. Name it or remove it."
            )
        unit = unit or _unit(amounts[held], headings, signs)
        scale, basis = _scale(amounts[held], unit)
        cash = _classed_as_cash(table, amounts)
        named = held & ((names != "") | cash)
        weights = pd.Series(amounts[named] / scale, np.where(cash, CASH, names)[named], name="weight")
        repeats = weights.index[weights.index.duplicated() & (weights.index != CASH)].unique()
        if len(repeats) and (weights.sum() > 1.05 or _has_several_dates(table)):
            raise DataError(
                f"More than one row is given for {listing(repeats)}, as if for several dates or portfolios. "
                "Keep the rows of one."
            )
    weights = weights.groupby(level=0, sort=False).sum().rename_axis("asset")
    remarks = {
        "Counted as cash": names[held & cash & (names != CASH)],
        "Added up the rows of": repeats,
        "Left out rows of totals": np.where(names == "", "one unnamed", names)[totals],
        f"Left out rows with no {headings[0]}": names[np.isnan(amounts) & (names != "")],
    }
    total = round(weights.sum(), 6) + 0
    notes = [f"Read {' times '.join(headings)} as {UNITS[unit]}{basis}; the weights sum to {total:.1%}."]
    notes += [f"{remark}: {listing(rows)}." for remark, rows in remarks.items() if len(rows)]
    how = f"Read {source.name}: {counted(len(weights), 'holding')} named in {table.key}."
    Record(how=(how,), notes=tuple(notes)).attach(weights)
    return weights


def _has_several_dates(table: Listing) -> bool:
    dated = [
        name for name in table.cells.columns if re.fullmatch("(asof|holdings?|position)?date|asof", squeezed(name))
    ]
    return any(len(set(table.cells[name]) - {""}) > 1 for name in dated)


def _names(table: Listing) -> np.typing.NDArray[np.object_]:
    """Each row's ticker or, where it has none, its other name."""
    names = table.cells[table.key].replace(["-", "--", "N/A", "n/a"], "")
    for heading in table.cells.columns:
        if heading != table.key and asset_rank(heading) == 3:
            names = names.mask(names == "", table.cells[heading])
    return names.to_numpy(dtype=object)


def _amount_columns(table: Listing) -> list[str]:
    cells = table.cells.drop(columns=table.key)
    numeric = [name for name in cells.columns if any(NUMBER_SHAPE.fullmatch(cell) for cell in cells[name])]
    weights, values, quantities = (
        [name for name in numeric if words.search(squeezed(name)) or (name == "%" and words is _WEIGHT)]
        for words in (_WEIGHT, _VALUE, _QUANTITY)
    )
    for candidates in (weights, values):
        own = [name for name in candidates if not re.search(r"(?i)bench|index|active|target|prev|local|notional", name)]
        plain = [name for name in own if squeezed(name) in ("weight", "marketvalue")]
        if len(found := plain or own or candidates) == 1:
            return found
        if found:
            raise DataError(f'The weights could be {listing(found)}. Keep one, or name it: column="{found[0]}".')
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
            "Head it 'weight' or 'market value'."
        )
    return others


def _amounts(table: Listing, headings: list[str], names: Iterable[str], decimal: str | None) -> tuple[Floats, bool]:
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
    blank = (written == "") & (lone | bool(_WEIGHT.search(squeezed(headings[0]))))
    odd[:, 0] |= np.isnan(values[:, 0]) & ~(blank | written.str.fullmatch(r"\$? *[-\x{2013}]+")).to_numpy(dtype=bool)
    if len(headings) > 1:
        odd[:, 1] |= ~np.isnan(values[:, 0]) & np.isnan(values[:, 1])
    for row, at in np.argwhere(odd)[:1]:
        raise DataError(
            f"The {headings[at]} of {list(names)[row] or 'an unnamed row'} is '{cells.iloc[row][headings[at]][:40]}', "
            "which is not a number like the others. Correct it or remove the row."
        )
    amounts = values.prod(axis=1)
    for name in order[len(headings) :]:
        if re.fullmatch("side|direction|longshort|ls|position(type)?", squeezed(name)):
            amounts = np.where(cells[name].str.fullmatch("(?i)short|s|sell"), -np.abs(amounts), amounts)
    return amounts, bool(signs.any())


def _totals(names: Iterable[str], amounts: Floats) -> Flags:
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


def _unit(amounts: Floats, headings: list[str], signs: bool) -> str:
    heading = headings[0]
    net, gross, largest = abs(amounts.sum()), np.abs(amounts).sum(), np.abs(amounts).max()
    weight = _WEIGHT.search(squeezed(heading))
    if signs:
        return "percent"
    if re.search(r"(?i)%|percent|pct", heading):
        # A spreadsheet shows 0.25 as 25%.
        return "fractions" if abs(net - 1) < 0.005 and largest <= 1 else "percent"
    if len(headings) > 1 or (not weight and gross > 3 and _VALUE.search(squeezed(heading))):
        return "values"
    if abs(net - 100) <= 2:
        return "percent"
    if abs(net - 1) <= 0.02 or (net <= 2 and (gross <= 3 or (gross <= _MOST_LEVERAGE and largest <= 1))):
        return "fractions"
    if 20 <= gross <= 100 * _MOST_LEVERAGE and largest <= 100 and net <= 200:
        return "percent"
    if gross > 100 * _MOST_LEVERAGE and not re.search("(?i)bp", heading):
        return "values"
    raise DataError(
        f"{heading} sums to {amounts.sum():.6g}, so it could be fractions, percentages or market values. Head it "
        '\'weight %\' or \'market value\', or give unit="fractions", "percent" or "values".'
    )


def _scale(amounts: Floats, unit: str) -> tuple[float, str]:
    if unit != "values":
        return (100 if unit == "percent" else 1), ""
    net, gross = amounts.sum(), np.abs(amounts).sum()
    if net * _MOST_LEVERAGE > gross:
        return net, f", as shares of their total of {net:,.0f}"
    side = (gross + abs(net)) / 2
    return side, f", as shares of the {'long' if net >= 0 else 'short'} side of {side:,.0f}, since the book is hedged"


def _classed_as_cash(table: Listing, amounts: Floats) -> Flags:
    """Rows whose asset class is cash. A derivative filed under cash is riskless only if its weight is nil."""
    cash, derivative = np.zeros((2, len(amounts)), dtype=bool)
    for heading, cells in table.cells.items():
        # Brokers also have a Type that says whether the account is cash or margin.
        word = squeezed(str(heading))
        if _CLASS.search(word) or (word == "type" and cells.str.contains("(?i)equit|stock|etf|fund|bond").any()):
            cash |= cells.str.contains(_CASH_CLASS.pattern).to_numpy(dtype=bool)
            derivative |= cells.str.contains("(?i)^(?:futures?|options?|swaps?|forwards?)$").to_numpy(dtype=bool)
        elif heading != table.key and asset_rank(str(heading)) == 3:
            cash |= is_cash(cells) & (
                is_cash(table.cells[table.key]) | table.cells[table.key].map(is_missing).to_numpy(dtype=bool)
            )
    return np.asarray(cash & ~(derivative & (amounts != 0)))
