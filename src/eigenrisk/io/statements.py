"""Which of a file's tables hold its positions, and those of several accounts as one table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from eigenrisk.data.currencies import currency_in
from eigenrisk.data.names import is_cash
from eigenrisk.data.vocabulary import ACCOUNT, QUANTITY, SENSITIVITY, VALUE, WEIGHT, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, listing, option
from eigenrisk.io.amounts import best_columns
from eigenrisk.io.asset_tables import AssetTable, merit, no_table, title_of
from eigenrisk.io.balances import Balances, balances_in, misplaced
from eigenrisk.io.cells import Sheet, sheets
from eigenrisk.io.files import titled
from eigenrisk.io.sections import Section, filled, sections
from eigenrisk.io.sources import Source
from eigenrisk.io.totals import TOTAL
from eigenrisk.linalg.arrays import Flags

type Tables = str | int | Iterable[str | int]

_AMOUNT = re.compile("|".join(words.pattern for words in (WEIGHT, VALUE, QUANTITY, SENSITIVITY)))
_ACTIVITY = re.compile(
    r"^(trade|settle(ment)?|run|pay|ex|order)date|^transa[ck]t|^(datetime|action|proceeds|buchungstag)$|^priorquantity"
)
_ACTIVITY_TITLE = re.compile(
    r"(recent|open)?(trades|transactions|dividends|transfers|orders|corporateactions|ums[aä]tze|op[eé]rations)(history)?"
)
_NO_ACCOUNT = re.compile(
    r"(?i)\b(benchmark|target|model|previous|prior|proposed|top ?(\d+|ten|holdings)|watch ?list)\b"
)
_AN_ACCOUNT = re.compile(r"(?i)acc(oun)?t|konto|depot|compte|cuenta|rekening|\b(ira|roth|isa|sipp)\b|[x*.]{3}\W?\d{3}")
_DATE = re.compile(
    r"(?i)\d+[-/.]\d\d?[-/.]\d+|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W+[\d, ]+|\bq[1-4]\b"
)
_SUMMARY = re.compile(r"(?i)\b(all|combined|consolidated|summary|total)\b")
_DETAIL = re.compile("discriminator|detail")
_FUND = re.compile("^fund(name|id|code)?$")


@dataclass(frozen=True)
class Statement:
    table: AssetTable
    accounts: pd.Series
    """For each row, the title of its table or the name of its account."""
    balances: Balances
    formatted: bool
    alone: bool
    """Whether the file has nothing but this table."""
    notes: list[Note]


def several(titles: Iterable[str], reason: str) -> DataError:
    return DataError(
        f"The file has several tables or accounts, {reason}: {listing(titles, 12)}. "
        f"Name the one to read with {option('table', 'NAME')}. Several that are named are added up, if they can be.",
        code="ambiguous_table",
    )


def read_statement(
    source: Source, wanted: Tables | None, column: str | None, asset_column: str | None, decimal: str | None
) -> Statement:
    pages = [(sheet, sheet.rows()) for sheet in sheets(source)]
    found = [(section, sheet) for sheet, rows in pages for section in sections(rows, _AMOUNT)]
    if not found:
        raise no_table()
    merits = [_merit(section, sheet, column, asset_column) for section, sheet in found]
    best = [at for at, own in enumerate(merits) if own == max(merits)]
    # Tables of positions are numbered first, since a preamble may count as a table.
    found = [found[at] for at in (*best, *(at for at in range(len(found)) if at not in best))]
    titles = [title_of(*pair) for pair in found]
    labels = [f"{at + 1} '{title[:60]}'" if title else str(at + 1) for at, title in enumerate(titles)]
    names = [] if wanted is None else [wanted] if isinstance(wanted, str | int) else list(wanted)
    listed = {squeezed(name) for section, _ in found[: len(best)] for name in _account_names(section)} if names else ()
    picked = {squeezed(str(name)) for name in names if squeezed(str(name)) in listed}
    asked = sorted({titled(titles, name) for name in names if squeezed(str(name)) not in picked})
    chosen = asked or list(range(len(best)))
    tables = [AssetTable.of(found[at][0], found[at][1], asset_column, decimal) for at in chosen]
    if len(chosen) > 1 and not asked and (doubt := _doubt([found[at] for at in chosen], tables)):
        raise several(labels[: len(best)], doubt)
    table = _stacked(tables, [titles[at] for at in chosen], [labels[at] for at in chosen])
    accounts = (
        pd.Series([labels[at] for at in chosen]).repeat([len(each.cells) for each in tables]).reset_index(drop=True)
    )
    accounts = _accounts(table, accounts)
    kept = accounts.map(squeezed).isin(picked).to_numpy() if picked else np.ones(len(accounts), dtype=bool)
    stray = misplaced(table)
    inside = {id(row) for at in chosen for row in (found[at][0].header, *found[at][0].body)}
    if picked or chosen != list(range(len(best))):
        around = [Section([], found[at][0].margin, []) for at in chosen if not picked]
    else:
        around = [section for section, sheet in found[len(best) :] if not sheet.hidden]
        inside |= {id(row) for section in around for row in section.body}
        loose = [row for sheet, rows in pages if not sheet.hidden for row in rows if id(row) not in inside]
        around.append(Section([], [row for row in loose if filled(row) < 4], []))
    around.append(Section([], table.cells[stray & kept].to_numpy().tolist(), []))
    kept = kept & ~stray & ~_lots(table)
    notes = []
    if (count := accounts[kept].nunique()) > 1:
        notes.append(Note("accounts", f"Added up {count} tables or accounts: {listing(accounts[kept].unique())}."))
    if others := [
        labels[at]
        for at, (section, _) in enumerate(found)
        if at not in chosen and section.header and any(merit(section, _AMOUNT))
    ]:
        notes.append(Note("table", f"Left out other tables (table, --table): {listing(others, 8)}."))
    written = sum(sum(map(any, rows)) for _, rows in pages)
    alone = len(found) == 1 and written <= len(table.cells) + bool(found[0][0].header)
    balances = balances_in(around, table)
    return Statement(table.rows(kept), accounts[kept], balances, found[chosen[0]][1].formatted, alone, notes)


def _merit(section: Section, sheet: Sheet, column: str | None, asset_column: str | None) -> tuple[bool, ...]:
    """The tables that rank highest by this are the positions."""
    words = [squeezed(heading) for heading in section.header]
    sized, coded, named = merit(section, _AMOUNT)
    sized = sized or (column is not None and squeezed(column) in words)
    named = named or "description" in words or (asset_column is not None and squeezed(asset_column) in words)
    valued = any(re.search("weight|(market|position|current|total)val", word) for word in words)
    titles = map(squeezed, (section.title, sheet.title))
    active = any(map(_ACTIVITY_TITLE.fullmatch, titles)) or (not valued and any(map(_ACTIVITY.search, words)))
    # One row under "Fund name" describes the file, and a table of descriptions beside one of tickers lists payments.
    real = coded or (len(section.body) > 1 and "description" not in words)
    return not active, sized and named, named, sized, bool(words), real, not sheet.hidden


def _account_names(section: Section) -> set[str]:
    places = [
        at
        for at, heading in enumerate(section.header)
        if ACCOUNT.match(squeezed(heading)) or _FUND.match(squeezed(heading))
    ]
    return {row[at] for row in section.body for at in places[:1] if at < len(row)}


def _accounts(table: AssetTable, titles: pd.Series) -> pd.Series:
    funds = [name for name in table.headed(_FUND) if 2 * table.cells[name].nunique() <= len(titles)]
    for heading in [*table.headed(ACCOUNT), *funds][:1]:
        names = table.cells[heading]
        if not re.fullmatch(r".*%|-?\d*[.,]\d+", names.iloc[0]):
            return names.mask((names == "") | table.has(heading, TOTAL)).ffill().bfill().fillna(titles)
    return titles


def _lots(table: AssetTable) -> Flags:
    """Rows that only break down a row above."""
    for heading in table.headed(_DETAIL):
        if table.has(heading, "(?i)^summary$").any():
            return table.has(heading, "(?i)^lot$")
    return np.zeros(len(table.cells), dtype=bool)


def _doubt(found: list[tuple[Section, Sheet]], tables: list[AssetTable]) -> str:
    """Why the tables may not be parts of one portfolio, if they may not."""
    titles = [section.title for section, _ in found]
    if len({sheet.title for _, sheet in found}) > 1:
        return "on different sheets"
    if len({dates[-1] for title in titles if (dates := _DATE.findall(title))}) > 1:
        return "for different dates"
    if any(map(_NO_ACCOUNT.search, titles)):
        return "which may not all be held"
    held = []
    for table in tables:
        names = table.cells[table.key]
        held.append(set(names[~(is_cash(names) | table.has(table.key, TOTAL))]) - {"", "-", "--"})
    owned = [
        bool(_AN_ACCOUNT.search(" ".join([title, *table.cells.columns, table.cells[table.key].iloc[-1]])))
        for title, table in zip(titles, tables, strict=True)
    ]
    captions = [" ".join(next(filter(any, section.margin[::-1]), [])) for section, _ in found]
    if any(map(_SUMMARY.search, captions)) or not all(owned):
        for one, other in combinations(held, 2):
            if 2 * len(one & other) > min(len(one), len(other)):
                return "which list the same assets"
    return ""


def _stacked(tables: list[AssetTable], titles: list[str], labels: list[str]) -> AssetTable:
    """Under the first table's headings for the assets, their weights and their values."""
    if len(tables) == 1:
        return tables[0]
    roles = [
        [table.key, *(next(iter(best_columns(table, words)), None) for words in (WEIGHT, VALUE))] for table in tables
    ]
    units = {currency_in(own[2] or "") or currency_in(title) for own, title in zip(roles, titles, strict=True)}
    if len(units - {None}) > 1:
        raise several(labels, "in different currencies")
    first = [next(filter(None, headings), None) for headings in zip(*roles, strict=True)]
    frames = []
    for table, own in zip(tables, roles, strict=True):
        renamed = {heading: name for heading, name in zip(own, first, strict=True) if heading}
        clashing = [name for name in table.cells.columns if name in first and name not in renamed]
        frames.append(table.cells.drop(columns=clashing).rename(columns=renamed))
    return replace(tables[0], cells=pd.concat(frames, ignore_index=True).fillna(""))
