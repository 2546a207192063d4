"""A block of cells to a table of dates x assets, whether it is written wide or long."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from eigenrisk.data.dates import DATE_HEADER
from eigenrisk.data.frames import (
    clashing,
    holds_dates,
    in_date_order,
    merged,
    refuse_cells,
    require_dates,
    require_distinct,
    require_numbers,
)
from eigenrisk.data.kinds import Table
from eigenrisk.data.names import match_names
from eigenrisk.data.numbers import NUMBER_SHAPE, is_missing
from eigenrisk.data.vocabulary import are_fields, asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing
from eigenrisk.io.cells import Block
from eigenrisk.io.headers import assets_and_fields, chosen_field, refuse_bars
from eigenrisk.io.sources import require_size
from eigenrisk.io.tables import Choices, NoTableError, joined
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.writing import as_written


def tabulate(block: Block, name: str, choices: Choices) -> Table:
    """``name`` is for an asset that the header does not name."""
    block = _with_whole_dates(block)
    body, headings = block.body, _headings(block)
    textual = [at for at, dtype in enumerate(body.dtypes) if dtype.kind not in "fiu"]
    named = [at for at, heading in enumerate(headings) if DATE_HEADER.match(heading)]
    dated = [at for at in dict.fromkeys([*named, *textual]) if _is_dates(body[at], headings[at], at == 0)]
    if not dated and len(body.columns) and holds_dates(pd.Index(body[0], name="date")):
        dated = [0]
    if not dated:
        raise NoTableError
    words = [at for at in textual if at not in dated and _is_words(body[at])]
    if kept := _rows_of_one_field(block, words, choices.field):
        block, field = kept
        table = tabulate(block, name, replace(choices, field=None))
        return replace(table, field=field, caption=f"{table.caption} {field}", notes=(*table.notes, _took(field)))
    rest = [at for at in range(body.shape[1]) if at not in dated and (headings[at] or _has_values(body[at]))]
    owner = _asset_column(body, headings, dated[0], words, rest)
    columns = [at for at in rest if at != owner and at not in words]
    if owner is not None:
        table = _long(block, headings, dated[0], owner, columns, choices)
    else:
        starts = sorted(dated)
        parts = [
            [at for at in columns if start < at < stop]
            for start, stop in zip(starts, [*starts[1:], np.inf], strict=True)
        ]
        # One asset's bars may have a time of opening and one of closing.
        titles = [headings[at] for at in columns]
        bars = len(set(titles)) == len(titles) and len(block.header) == 1 and len(starts) > 1 and are_fields(titles)
        if len(starts) > 1 and all(parts) and sum(map(len, parts)) == len(columns) and not bars:
            table = joined([_side(block, start, part, choices) for start, part in zip(starts, parts, strict=True)])
        else:
            table = _wide(block, dated[0], columns, name, choices)
        if words and not table.field:
            left = Note(
                "text_column",
                f"Left out columns of text: {listing(headings[at] or f'column {at + 1}' for at in words)}.",
            )
            table = replace(table, notes=(*table.notes, left))
    return replace(table, caption=f"{name} {block.title} {table.field}", notes=(*block.notes, *table.notes))


def _headings(block: Block) -> list[str]:
    lowest = [next(filter(None, cells), "") for cells in zip(*reversed(block.header), strict=True)]
    return lowest or [""] * block.body.shape[1]


def _with_whole_dates(block: Block) -> Block:
    """Columns of year, month and perhaps day as one column of dates."""
    headings = [heading.lower() for heading in _headings(block)]
    if not {"year", "month"} <= set(headings[:4]) or "date" in headings:
        return block
    parts = [headings.index(part) for part in ("year", "month", "day") if part in headings[:5]]
    year, *finer = (block.body[at].astype("str").str.removesuffix(".0") for at in parts)
    order = [parts[0], *(at for at in range(len(headings)) if at not in parts)]
    body = block.body[order].set_axis(range(len(order)), axis=1)
    body[0] = year.str.cat(pd.concat(finer, axis=1), sep="-")
    return replace(block, header=[[row[at] for at in order] for row in block.header], body=body)


def _rows_of_one_field(block: Block, words: list[int], asked: str | None) -> tuple[Block, str] | None:
    """Where a column says which field each row holds: the wanted field's rows without that column, and the field."""
    headings = _headings(block)
    for at in words:
        if asset_rank(headings[at]) in (0, 1, 2):
            continue
        fields = [str(field) for field in block.body[at].dropna().unique()]
        if len(fields) > 1 and (squeezed(asked) in map(squeezed, fields) if asked else are_fields(fields)):
            field = chosen_field(fields, asked)
            body = block.body[block.body[at] == field].drop(columns=at).reset_index(drop=True)
            header = [row[:at] + row[at + 1 :] for row in block.header]
            return replace(block, header=header, body=body.set_axis(range(body.shape[1]), axis=1)), field
    return None


def _is_dates(cells: pd.Series, heading: str, first: bool) -> bool:
    if cells.dtype.kind == "M":
        return True
    sample = cells.iloc[:: len(cells) // 20 + 1].tolist()
    if not (first or DATE_HEADER.match(heading)) and all(
        NUMBER_SHAPE.fullmatch(str(cell)) and str(cell).count(".") < 2 for cell in sample if cell
    ):
        return False
    return holds_dates(pd.Index([cell for cell in sample if cell != ""], name=heading or "date"))


def _is_words(cells: pd.Series) -> bool:
    """Whether a column has text and no number at all."""
    if NUMBER_SHAPE.fullmatch(str(cells.iloc[-1])):
        return False
    written = [cell for cell in map(str, cells.dropna().unique()) if not is_missing(cell)]
    return bool(written) and not any(re.match(r"\W*\d", cell) for cell in written)


def _has_values(cells: pd.Series) -> bool:
    """False for an empty column, and for one that only numbers the rows."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if cells.name == 0 and (numbers % 1 == 0).all():
        return False
    return not all(is_missing(str(cell)) for cell in cells.dropna().unique())


def _asset_column(body: pd.DataFrame, headings: list[str], date: int, words: list[int], rest: list[int]) -> int | None:
    """The column that says whose each row is, if the table is long."""
    if len(rest) < 2:
        return None
    ranked = sorted((rank, at) for at in rest if (rank := asset_rank(headings[at])) is not None)
    repeats = body[date].nunique() <= 0.8 * len(body)
    for rank, at in ranked:
        # Under a heading that is surely no ticker, the names may be numbers.
        named = at in words or (rank == 0 and headings[at] not in ("TIC", "RIC"))
        if (repeats and len(rest) < 100) or (named and body[at].nunique() < len(body)):
            return _lasting_id(body, headings, date, at)
    counts = {at: body[at].nunique() for at in words} if repeats else {}
    return max(counts, key=counts.__getitem__) if counts and max(counts.values()) > 1 else None


def _lasting_id(body: pd.DataFrame, headings: list[str], date: int, names: int) -> int:
    """The column of permanent identifiers if tickers change or are reused, which would cut or splice histories."""
    for at, heading in enumerate(headings):
        if squeezed(heading) in ("permno", "gvkey", "permid") and not body.duplicated([date, at]).any():
            pairs = body[[at, names]].drop_duplicates().to_numpy()
            if min(len(set(column)) for column in pairs.T) < len(pairs):
                return at
    return names


def _side(block: Block, date: int, columns: list[int], choices: Choices) -> Table:
    """One of several tables side by side, each with its own dates. Its asset's name may stand over those."""
    names = [row[date] for row in block.header if row[date] and not DATE_HEADER.match(row[date])]
    filled = block.body[date].notna() & (block.body[date] != "")
    return _wide(replace(block, body=block.body[filled]), date, columns, names[-1] if names else "", choices)


def _wide(block: Block, date: int, columns: list[int], name: str, choices: Choices) -> Table:
    if not columns:
        raise NoTableError
    header = [[row[at] for at in columns] for row in block.header]
    assets, fields = assets_and_fields(header, [row[date] for row in block.header], choices.field)
    field, notes = "", []
    if fields is not None:
        field = chosen_field(fields, choices.field)
        assets = assets or [name] * len(columns)
        taken = {asset for asset, each in zip(assets, fields, strict=True) if each == field}
        lacking = [asset for asset in dict.fromkeys(assets) if asset not in taken] if len(taken) > 1 else []
        # An asset without the preferred field still has its close.
        own = {
            asset: chosen_field([f for a, f in zip(assets, fields, strict=True) if a == asset], choices.field)
            for asset in lacking
        }
        picks = [at for at, asset in enumerate(assets) if fields[at] == own.get(asset, field)]
        columns, assets = [columns[at] for at in picks], [assets[at] for at in picks]
        notes += [_took(field)] if len(set(fields)) > 1 else []
        notes += [Note("field", t"Took {each} for {asset:asset}.") for asset, each in own.items()]
    elif choices.field is not None:
        raise DataError(f"There is no field '{choices.field}'. The columns are {listing(assets or ['unnamed'], 12)}.")
    elif assets is None:
        assets = [name] if len(columns) == 1 else [f"column {at + 1}" for at in columns]
        notes.append(Note("no_header", t"The table has no header row, so its assets are called {assets:assets 3}."))
    if "" in assets:
        raise DataError(
            f"Column {columns[assets.index('')] + 1} has values but no name. Name it, or look for a row with a "
            "separator too many, as when a number such as 1,234.5 is not in quotes."
        )
    names = pd.Index([as_written(asset) for asset in assets])
    keep, excluded = _kept(names, choices.exclude)
    names = names[keep]
    require_distinct(names)
    dates, how = require_dates(pd.Index(block.body[date]), choices.dayfirst)
    cells = block.body.iloc[:, np.array(columns)[keep]].set_axis(names, axis=1).set_axis(dates)
    values, percent, said = _numbers(cells, choices)
    if fields is None:
        refuse_bars(values, names.tolist())
    if _one_a_day(values, dates):
        dates = dates.normalize()
    values, ordered, more = in_date_order(values, dates, names)
    frame = pd.DataFrame(values, ordered.rename("date"), names, copy=False)
    return Table(frame, percent, field, how=(*how, *said), notes=(*notes, *more), excluded=excluded)


def _one_a_day(values: Floats, dates: pd.DatetimeIndex) -> bool:
    """Whether the times of day only say when each market closed."""
    if dates.is_normalized or not values.size:
        return True
    busiest = dates[~np.isnan(values[:, np.isnan(values).sum(axis=0).argmin()])]
    return 1.5 * busiest.normalize().nunique() >= busiest.nunique()


def _long(block: Block, headings: list[str], date: int, owner: int, columns: list[int], choices: Choices) -> Table:
    if not columns:
        raise NoTableError
    fields = [headings[at] or f"column {at + 1}" for at in columns]
    field = chosen_field(fields, choices.field)
    codes, written = pd.factorize(block.body[owner].astype("str").fillna("").str.strip())
    names = pd.Index([as_written(name) for name in written])
    keep, excluded = _kept(names, choices.exclude)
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
    notes = [_took(field)] if len(fields) > 1 else []
    if field_meaning(field) == "return" and cells.dtype.kind not in "fiu":
        # Research databases write a letter for the reason why a return is missing.
        coded = cells.astype("str").str.fullmatch(r"\.?[A-Z]")
        cells = cells.mask(coded)
        notes += (
            [Note("missing_code", f"Read {counted(int(coded.sum()), 'letter code')} in {field} as missing.")]
            if coded.any()
            else []
        )
    numbers, percent, said = _numbers(cells.to_frame(field).set_axis(dates), choices)
    rows, distinct = pd.factorize(dates, sort=True)
    if not pd.DatetimeIndex(distinct).is_normalized:
        days, distinct_days = pd.factorize(dates.normalize(), sort=True)
        if 2 * len(pd.unique(days * len(names) + codes)) > len(codes):
            rows, distinct = days, distinct_days
    require_size("The table", cells=len(distinct) * len(names))
    values = np.full((len(distinct), len(names)), np.nan)
    quoted = ~np.isnan(numbers[:, 0])
    rows, codes, quotes = rows[quoted], codes[quoted], numbers[quoted, 0]
    values[rows, codes] = quotes
    for at in np.flatnonzero(values[rows, codes] != quotes)[:1].tolist():
        row, column = int(rows[at]), int(codes[at])
        raise clashing(names[column], distinct[row], quotes[at], values[row, column])
    if np.count_nonzero(~np.isnan(values)) < len(quotes):
        notes.append(merged(distinct[rows[pd.Index(rows * len(names) + codes).duplicated()]]))
    frame = pd.DataFrame(values, distinct.rename("date"), names).sort_index(axis=1)
    layout = Note("layout", f"Each row is one date of one asset, named in {headings[owner] or f'column {owner + 1}'}.")
    return Table(frame, percent, field, how=(layout, *how, *said), notes=tuple(notes), excluded=excluded)


def _took(field: str) -> Note:
    return Note("field", f"Took the field {field}.")


def _kept(names: pd.Index, exclude: Sequence[str]) -> tuple[Flags, tuple[str, ...]]:
    """Which names stay, and which of ``exclude`` were found."""
    found = match_names(exclude, names) if exclude else np.empty(0, dtype=np.intp)
    keep = ~names.isin(names[found[found >= 0]])
    return keep, tuple(name for name, at in zip(exclude, found, strict=True) if at >= 0)


def _numbers(cells: pd.DataFrame, choices: Choices) -> tuple[Floats, bool, list[Note]]:
    numbers = require_numbers(cells, choices.decimal, choices.separator)
    values, percent = numbers.values, bool(numbers.percent.any())
    refuse_cells(np.isinf(values), values, cells.index, cells.columns, "Correct it or empty the cell.")
    if percent:
        problem = (
            "Other values have a percent sign and it has none. Write them alike, or leave a column out (--exclude)."
        )
        refuse_cells(~numbers.percent & (np.abs(values) > 0), values, cells.index, cells.columns, problem)
    return values, percent, [Note("decimal", "The decimal mark is a comma.")] if numbers.decimal == "," else []
