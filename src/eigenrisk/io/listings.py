"""The name of each row's asset, with different companies under one ticker kept apart."""

import re

import numpy as np
import pandas as pd

from eigenrisk.data.names import is_cash
from eigenrisk.data.numbers import is_missing, is_nameless
from eigenrisk.data.vocabulary import COUNTRY, CURRENCY, NAME_RANK, VENUE, squeezed
from eigenrisk.findings import Note
from eigenrisk.io.asset_tables import AssetTable
from eigenrisk.io.totals import TOTAL

_NUMBERING = re.compile("^(isin|cusip|sedol|wkn)$")
_DESCRIPTION = re.compile("^(security)?description$")
_LEGAL_FORM = re.compile(r"(?i)\b(the|inc(orporated)?|corp(oration)?|co(mpany)?|ltd|limited|plc|ag|se|sa|nv|lot \d+)\b")


def asset_names(table: AssetTable) -> tuple[pd.Series, list[Note]]:
    """Each row's ticker, or "" if it has none. One that several companies share is followed by what sets each apart."""
    tickers = table.cells[table.key]
    odd = {name for name in tickers.tolist() if not name.isalnum()}
    tickers = tickers.mask(tickers.isin([name for name in odd if is_nameless(name)]), "")
    numbers, names = table.headed(_NUMBERING), table.ranked(NAME_RANK)
    venues, homes = table.headed(VENUE), [*table.headed(COUNTRY), *table.headed(CURRENCY)]
    described = names or table.headed(_DESCRIPTION)
    facts = table.cells[list(dict.fromkeys([*venues, *homes, *described, *numbers]))]
    if tickers.is_unique or not len(facts.columns):
        return tickers, []
    unlike = facts.assign(**{table.key: tickers})[(tickers != "") & ~table.has(table.key, TOTAL)].drop_duplicates()
    unlike = unlike[unlike[table.key].duplicated(keep=False)]
    apart = tickers.copy()
    for ticker, rows in unlike[~is_cash(unlike[table.key])].groupby(table.key):
        given = {name: [cell for cell in rows[name] if not is_missing(cell)] for name in facts.columns}
        differing = [name for name, cells in given.items() if len(set(map(squeezed, cells))) > 1]
        renamed = [name for name in described if name in differing and not _one_company(given[name])]
        if coded := [name for name in numbers if len(given[name]) == len(rows)]:
            deciding = [name for name in coded if name in differing]
        else:
            # Lots of one company may be bought on several venues, or described in several ways.
            placed = [name for name in differing if name in homes or (name in venues and (renamed or not described))]
            deciding = placed + [name for name in renamed if name in names]
        if deciding:
            own = (tickers == ticker).to_numpy()
            companies = facts[own].groupby(deciding[0] if coded else deciding).ngroup()
            telling = (name for name in differing if _tells_apart(facts[name][own], companies))
            label = facts[own][[name] if (name := next(telling, None)) else deciding].agg(", ".join, axis=1)
            apart[own] = f"{ticker} (" + label + ")"
    if not len(parted := apart[apart != tickers].unique()):
        return tickers, []
    words = t"Kept apart different securities with one {table.key}: {parted:assets}. Rename them to match their prices."
    return apart, [Note("shared_ticker", words)]


def _one_company(names: list[str]) -> bool:
    """Whether names differ only by a legal form, or by being cut short."""
    bare = sorted((squeezed(_LEGAL_FORM.sub("", name.replace(".", ""))) for name in names), key=len)
    return all(bare[-1].startswith(name) for name in bare)


def _tells_apart(cells: pd.Series, companies: pd.Series) -> bool:
    return bool(np.array_equal(pd.factorize(cells)[0], pd.factorize(companies)[0]))
