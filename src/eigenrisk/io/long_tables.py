"""Tables with one row for each date and asset: which column names the asset, and the values as dates x assets."""

import re
from functools import partial

import numpy as np
import pandas as pd

from eigenrisk.data.adjustments import may_adjust
from eigenrisk.data.dates import parse_dates
from eigenrisk.data.frames import clashing, merged, require_dates
from eigenrisk.data.kinds import Table
from eigenrisk.data.timestamps import trading_days
from eigenrisk.data.vocabulary import asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing, option
from eigenrisk.io.cells import Block
from eigenrisk.io.headers import chosen_field
from eigenrisk.io.sources import require_size
from eigenrisk.io.tables import Choices, NoTableError, asset_name, kept_names, side_numbers, table_numbers, took

_LISTED_CODE = re.compile(r"\d{4,6}\.[A-Za-z]{1,4}|[A-Za-z]{2}\.?\d{6}|0\d{3,}")
_CODE_HEADING = re.compile(r"(?:st(?:oc)?k|sec(?:urity)?|ts|fund|local)(?:cd|code|id)|.*代码")


def column_named(headings: list[str], name: str) -> int:
    """The column with this heading or, counted from 1, this number."""
    for at in sorted(range(len(headings)), key=lambda at: headings[at] != name):
        if squeezed(headings[at]) == squeezed(name):
            return at
    if name.isdigit() and 1 <= int(name) <= len(headings):
        return int(name) - 1
    choices = listing(filter(None, headings), 20)
    raise DataError(f"There is no column '{name}' to name the assets. Choose from {choices}.")


def asset_column(body: pd.DataFrame, headings: list[str], date: int, words: list[int], rest: list[int]) -> int | None:
    """The column that says whose each row is, if the table is long."""
    if len(rest) < 2:
        return None
    ranked = sorted((rank, at) for at in rest if (rank := asset_rank(headings[at])) is not None)
    repeats = body[date].nunique() <= 0.8 * len(body)
    # Under a heading that is surely no ticker, the names may be numbers.
    named = [at for rank, at in ranked if at in words or (rank == 0 and headings[at] not in ("TIC", "RIC"))]
    if len(rest) >= 100:
        rest = [at for at in rest if at in words or at in named]
    if not repeats:
        found = [at for at in named if body[at].nunique() < len(body)]
        found += [at for at in rest if _is_code(body[at], headings[at]) and body[at].nunique() == 1]
        if found:
            return _lasting_id(body, headings, date, found[0])
        # Exchanges that stamp their rows at different times share days, but no stamps.
        if len(rest) > 12 or ":" not in str(body[date].iloc[0]):
            return None
        days = parse_dates(pd.Index(body[date]), dayfirst=True)[0].normalize()
        if days.nunique() > 0.8 * len(body):
            return None
        body = body.copy()
        body[date] = days
    headed = [at for _, at in ranked if at in rest]
    for at in headed:
        if _tells_apart(body, date, at):
            return _lasting_id(body, headings, date, at)
    # Under any other heading, it is the column that tells a date's rows apart with the fewest labels.
    labelled = [at for at in rest if at in words or (not field_meaning(headings[at]) and _are_labels(body[at]))]
    counts = {at: count for at in labelled if (count := body[at].nunique()) > 1}
    keys = [at for at in counts if (at in words or 2 * counts[at] <= len(body) + 1) and _tells_apart(body, date, at)]
    if keys := [at for at in keys if counts[at] == min(counts[key] for key in keys)]:
        _refuse_rivals(body, headings, keys)
        return next((at for at in keys if _is_code(body[at], headings[at])), keys[0])
    # None does, and the rows that clash will be named.
    worded = sorted((at for at in words if at in counts), key=counts.__getitem__, reverse=True)
    return next(iter(headed + worded), None) if repeats else None


def _tells_apart(body: pd.DataFrame, date: int, column: int) -> bool:
    """Whether few rows share both a date and a label, of those that differ at all."""
    sample = body[body[date].isin(body[date].iloc[:: len(body) // 20 + 1])] if len(body) > 5000 else body
    sample = sample.drop_duplicates()
    return bool(sample.duplicated([date, column]).sum() <= 0.1 * sample.duplicated(date).sum())


def _are_labels(cells: pd.Series) -> bool:
    """False for a column with fractions, as of prices."""
    sample = _labels(cells.iloc[:: len(cells) // 200 + 1])
    return not sample.str.fullmatch(r"-?\d*[.,]\d+").any() and (sample != "").mean() > 0.9


def _is_code(cells: pd.Series, heading: str) -> bool:
    """Whether a column's heading or first cell marks it as an exchange's codes."""
    return bool(_LISTED_CODE.fullmatch(str(cells.iloc[0])) or _CODE_HEADING.fullmatch(squeezed(heading)))


def _refuse_rivals(body: pd.DataFrame, headings: list[str], keys: list[int]) -> None:
    """A code and a name sort the rows alike. Two columns that sort them differently give different histories."""
    if len(keys) > 1 and len(body[keys].drop_duplicates()) > body[keys[0]].nunique():
        raise DataError(
            f"Each of the columns {listing(headings[at] or at + 1 for at in keys)} could name the assets. "
            f"Choose one with {option('asset_column', 'NAME')}.",
            code="ambiguous_asset",
        )


def _labels(cells: pd.Series) -> pd.Series:
    labels = cells.astype("str").fillna("").str.strip()
    return labels.str.removesuffix(".0") if cells.dtype.kind == "f" else labels


def _lasting_id(body: pd.DataFrame, headings: list[str], date: int, names: int) -> int:
    """The column of permanent identifiers if tickers change or are reused, which would cut or splice histories."""
    for at, heading in enumerate(headings):
        if squeezed(heading) in ("permno", "gvkey", "permid") and not body.duplicated([date, at]).any():
            pairs = body[[at, names]].drop_duplicates().to_numpy()
            if min(len(set(column)) for column in pairs.T) < len(pairs):
                return at
    return names


def long_table(block: Block, headings: list[str], date: int, owner: int, columns: list[int], choices: Choices) -> Table:
    if not columns:
        raise NoTableError
    fields = [headings[at] or f"column {at + 1}" for at in columns]
    field = chosen_field(fields, choices.field)
    codes, written = pd.factorize(_labels(block.body[owner]))
    names = pd.Index([asset_name(name) for name in written])
    keep, excluded = kept_names(names, choices.exclude)
    body = block.body
    if excluded:
        body, codes, names = body[keep[codes]], (np.cumsum(keep) - 1)[codes[keep[codes]]], names[keep]
    dates, how = require_dates(pd.Index(body[date]), choices.dayfirst)
    if "" in names:
        raise DataError(
            t"A row on {dates[names[codes] == ''][0]:date} has no {headings[owner]}. Fill it in or remove it.",
            code="nameless",
        )
    cells = body[columns[fields.index(field)]]
    notes = [took(field)] if len(fields) > 1 else []
    if field_meaning(field) == "return" and cells.dtype.kind not in "fiu":
        # Research databases write a letter for the reason why a return is missing.
        coded = cells.astype("str").str.fullmatch(r"\.?[A-Z]")
        cells = cells.mask(coded)
        notes += (
            [Note("missing_code", f"Read {counted(int(coded.sum()), 'letter code')} in {field} as missing.")]
            if coded.any()
            else []
        )
    numbers, percent, said = table_numbers(cells.to_frame(field).set_axis(dates), choices)
    rows, distinct = pd.factorize(dates, sort=True)
    if not pd.DatetimeIndex(distinct).is_normalized:
        days, moved = trading_days(pd.DatetimeIndex(distinct), pd.Index(body[date].iloc[:1]))
        places, distinct_days = pd.factorize(days, sort=True)
        if 2 * len(pd.unique(places[rows] * len(names) + codes)) > len(codes):
            rows, distinct, notes = places[rows], distinct_days, notes + moved
    require_size("The table", cells=len(distinct) * len(names))
    values = np.full((len(distinct), len(names)), np.nan)
    quoted = ~np.isnan(numbers[:, 0])

    def other(column: int) -> pd.DataFrame:
        spread = np.full(values.shape, np.nan)
        spread[rows, codes] = side_numbers(body[[column]], choices)[quoted, 0]
        return pd.DataFrame(spread, distinct, names, copy=False)

    beside = {each: partial(other, at) for each, at in zip(fields, columns, strict=True) if may_adjust(each, field)}
    rows, codes, quotes = rows[quoted], codes[quoted], numbers[quoted, 0]
    values[rows, codes] = quotes
    for at in np.flatnonzero(values[rows, codes] != quotes)[:1].tolist():
        row, column = int(rows[at]), int(codes[at])
        raise clashing(names[column], distinct[row], quotes[at], values[row, column])
    if np.count_nonzero(~np.isnan(values)) < len(quotes):
        notes.append(merged(distinct[rows[pd.Index(rows * len(names) + codes).duplicated()]]))
    frame = pd.DataFrame(values, distinct.rename("date"), names).sort_index(axis=1)
    layout = Note("layout", f"Each row is one date of one asset, named in {headings[owner] or f'column {owner + 1}'}.")
    return Table(frame, percent, field, how=(layout, *how, *said), notes=tuple(notes), excluded=excluded, beside=beside)
