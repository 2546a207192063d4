"""Rows of a holdings table that add up others."""

import re

import numpy as np
import pandas as pd

from eigenrisk.data.names import is_cash
from eigenrisk.data.vocabulary import QUANTITY, squeezed
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.io.sections import TICKER
from eigenrisk.linalg.arrays import Flags, Floats

_WORDS = "totals?|totale|totaal|totalt|totaux|sum|summe|summa|gesamt(?:summe|wert)?|zwischensumme|合计|合計|小计|小計"
TOTAL = (
    rf"(?i)^(?:sub-?|sous-|grand )?(?:{_WORDS})(?:$|[ :(])| (?:sub-?)?(?:{_WORDS}|ergebnis):?$"
    "|^(?:net assets?|account|portfolio)(?: value)?:?$"
)
"""A label that may be a total's, or a company's."""
_CLASS = re.compile("equit(y|ies)|(stock|share|bond|fund|etf|action|obligation)s?|fixedincome|aktien|anleihen|fonds")
CAPITAL = re.compile(
    r"(total)?(netassetvalue|netassets|nav|netliquidation(value)?|(account|portfolio)(value|total))|grandtotal"
    r"|total(account|portfolio|g[eé]n[eé]ral)|(gesamt|depot|fonds)verm[oö]gen|actifnet|depotwert|total(market)?value|netaccountvalue"
)
SURE_TOTAL = re.compile(
    rf"(sub|sous)?({_WORDS})(holdings|positions|investments|securities|portefeuille|{_CLASS.pattern})?|{CAPITAL.pattern}"
)
"""Both are for a squeezed label."""


def labelled_totals(names: pd.Series) -> Flags:
    """Rows that are called totals, or have no name at all."""
    return (names.str.contains(TOTAL) | (names == "")).to_numpy(dtype=bool)


def total_rows(
    table: AssetTable, names: pd.Series, accounts: pd.Series, amounts: Floats, slack: float
) -> tuple[Flags, Flags]:
    """The rows that add up others, and those of them whose sum is wrong. ``slack`` is what rounding may cost a row.

    A company may be called Total, so unless the label leaves no doubt, the sum has to agree too.
    """
    totals, wrong = np.zeros((2, len(amounts)), dtype=bool)
    counted = np.zeros(len(amounts), dtype=bool)
    for heading in table.headed(QUANTITY)[:1] if table.cells.shape[1] > 3 else ():
        counted = (table.filled == table.filled.max()) & table.has(heading, r"\d")
    suspects = labelled_totals(names) & ~np.isnan(amounts) & ~counted
    rest = np.where(suspects, 0, np.nan_to_num(amounts))
    totals |= (positions := _positions_over_lots(table, names, accounts, rest))
    rest[positions] = 0
    totals |= (subtotals := _named_subtotals(table, names, rest, suspects, amounts[suspects]))
    rest[subtotals] = 0
    edges = [0, *np.flatnonzero(suspects).tolist(), len(rest)]
    starts = np.flatnonzero(accounts != accounts.shift())
    for place, at in enumerate(edges[1:-1], 1):
        word = squeezed(names.iloc[at])
        # A total may close or open its rows, and may span those of other totals.
        parts = [rest[edges[place - 1] : at], rest, rest[at : edges[place + 1]]]
        parts += [rest[edge:at] for edge in (*edges[max(place - 200, 0) : place], *starts[starts < at][-1:])]
        totals[at] = any(
            abs(part.sum() - amounts[at]) <= 0.01 * np.abs(part).sum() + slack * len(part) for part in parts
        )
        # A company's row is as full as any, and is a ticker smaller than the rest or else stands among them.
        ticker = names.iloc[at].isupper() and amounts[at] < rest.sum()
        company = word in ("total", "sum") and table.filled[at] == table.filled.max() and (ticker or rest[at:].any())
        if not totals[at] and SURE_TOTAL.fullmatch(word) and not company:
            totals[at] = wrong[at] = True
        rest[at] = 0 if totals[at] else amounts[at]
    return totals, wrong


def _positions_over_lots(table: AssetTable, names: pd.Series, accounts: pd.Series, amounts: Floats) -> Flags:
    """Rows that add up the same asset's tax lots, and fill other cells than the lots do."""
    found = np.zeros(len(amounts), dtype=bool)
    rows = np.flatnonzero(names.duplicated(keep=False).to_numpy() & (amounts != 0))
    if len(rows) < 3:
        return found
    layout = pd.util.hash_pandas_object(table.cells.iloc[rows] == "", index=False).to_numpy()
    asset = [accounts.to_numpy()[rows], names.to_numpy()[rows]]
    sizes = pd.Series(amounts[rows])
    lots = sizes.groupby(asset, dropna=False)
    alone = sizes.groupby([*asset, layout], dropna=False).transform("size").to_numpy() == 1
    sums = alone & np.isclose(lots.transform("sum"), 2 * sizes, rtol=1e-4)
    # A position and its only lot look like two equal lots, so those with several have to show the layout.
    found[rows] = sums & np.isin(layout, layout[sums & (lots.transform("size").to_numpy() > 2)])
    return found


def _named_subtotals(table: AssetTable, names: pd.Series, amounts: Floats, others: Flags, stated: Floats) -> Flags:
    """Rows such as "Energy", over or under their members as in a pivot table. All must agree, or none counts.

    ``others`` are the rows that are labelled as totals, and ``stated`` their amounts.
    """
    coded = names.str.fullmatch(TICKER.pattern).to_numpy(dtype=bool)
    unlike = (table.filled < table.filled.max()) if table.filled.min() < table.filled.max() else ~coded & coded.any()
    rows = np.flatnonzero(unlike & (~coded | (table.filled == 2)) & ~others & (amounts != 0))
    cash = rows[is_cash(names.iloc[rows])]
    rows, found = np.setdiff1d(rows, cash), np.zeros(len(amounts), dtype=bool)
    # Rows that add up to the whole as they stand have no subtotals among them.
    if not 0 < 2 * len(rows) <= len(amounts) or np.isclose(amounts.sum(), [1, 100, *stated], rtol=0.005).any():
        return found
    for stops in (np.r_[rows, cash, np.flatnonzero(others)], np.r_[rows, np.flatnonzero(others)]):
        edges = np.sort(np.r_[-1, stops, len(amounts)])
        places = np.searchsorted(edges, rows)
        for starts, ends in ((rows, edges[places + 1]), (edges[places - 1], rows)):
            parts = [amounts[start + 1 : end] for start, end in zip(starts, ends, strict=True)]
            if max(map(len, parts)) > 1 and np.allclose([part.sum() for part in parts], amounts[rows], rtol=0.002):
                # One row alone may equal its neighbours by chance.
                label = names.iloc[rows[0]]
                named = _CLASS.fullmatch(squeezed(label)) or (table.cells == label).to_numpy().sum() > 1
                confirmed = np.isclose(amounts.sum() - amounts[rows[0]], [1, 100, *stated], rtol=0.005).any()
                found[rows] = bool(len(rows) > 1 or named or confirmed)
                return found
    return found
