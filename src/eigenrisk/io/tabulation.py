"""A block of cells to a table of dates x assets, whether it is written wide or long."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from eigenrisk.data.adjustments import may_adjust
from eigenrisk.data.dates import DATE_HEADER, PACKED_DATE
from eigenrisk.data.frames import (
    holds_dates,
    in_date_order,
    require_dates,
    require_distinct,
)
from eigenrisk.data.kinds import Table, level_like
from eigenrisk.data.numbers import NUMBER_SHAPE, is_missing
from eigenrisk.data.timestamps import one_a_day, trading_days
from eigenrisk.data.vocabulary import WANTED_FIELDS, are_fields, asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Finding, Note, listing
from eigenrisk.io.cells import Block
from eigenrisk.io.headers import assets_and_fields, chosen_field, field_headings, headings_of, refuse_bars
from eigenrisk.io.layout import undated_rows
from eigenrisk.io.long_tables import asset_column, column_named, long_table
from eigenrisk.io.tables import Choices, NoTableError, asset_name, joined, kept_names, side_numbers, table_numbers, took
from eigenrisk.linalg.arrays import Floats


def tabulate(block: Block, name: str, choices: Choices) -> Table:
    """``name`` is for an asset that the header does not name."""
    block = _with_whole_dates(block)
    body, headings = block.body, headings_of(block)
    textual = [at for at, dtype in enumerate(body.dtypes) if dtype.kind not in "fiu"]
    named = [at for at, heading in enumerate(headings) if DATE_HEADER.match(heading)]
    packed = [] if named else [at for at in range(min(len(headings), 4)) if body[at].dtype.kind == "i"]
    dated = [at for at in dict.fromkeys([*named, *textual, *packed]) if _is_dates(body[at], headings[at], at == 0)]
    # Beside real dates, a number such as 20240115 is a volume or a price.
    dated = [at for at in dated if at == 0 or at in named or not str(body[at].iloc[0]).isdigit()] or dated[:1]
    if not dated and len(body.columns) and holds_dates(pd.Index(body[0], name="date")):
        dated = [0]
    if not dated:
        raise NoTableError
    if len(dated) > 1 and 0 in dated and 0 not in named and _are_codes(body[0]):
        dated.remove(0)
    asked = (
        None
        if choices.asset_column is None
        else column_named(field_headings(block, choices.asset_column), choices.asset_column)
    )
    if asked is not None and not (dated := [at for at in dated if at != asked]):
        raise NoTableError
    words = [at for at in textual if at not in dated and _is_words(body[at])]
    if kept := _rows_of_one_field(block, [at for at in words if at != asked], choices.field):
        block, field = kept
        table = tabulate(block, name, replace(choices, field=None))
        return replace(table, field=field, caption=f"{table.caption} {field}", notes=(*table.notes, took(field)))
    rest = [at for at in range(body.shape[1]) if at not in dated and (headings[at] or _has_values(body[at]))]
    owner = asset_column(body, headings, dated[0], words, rest) if asked is None else asked
    columns = [at for at in rest if at != owner and at not in words]
    if owner is not None:
        table = long_table(block, field_headings(block, choices.field), dated[0], owner, columns, choices)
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
        labels = [headings[at] for at in words if 1 < body[at].nunique() <= len(body) / 2 and at not in named]
        if labels and table.frame.shape[1] == 1:
            table = replace(table, findings=(*table.findings, Finding("unread_labels", detail=listing(labels))))
        if words and not table.field:
            left = Note(
                "text_column",
                f"Left out columns of text: {listing(headings[at] or f'column {at + 1}' for at in words)}.",
            )
            table = replace(table, notes=(*table.notes, left))
    return replace(table, caption=f"{name} {block.title} {table.field}", notes=(*block.notes, *table.notes))


def _with_whole_dates(block: Block) -> Block:
    """Columns of year, month and perhaps day as one column of dates."""
    headings = [heading.lower() for heading in headings_of(block)]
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
    headings = headings_of(block)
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
    packed = all(PACKED_DATE.fullmatch(str(cell).removesuffix(".0")) for cell in sample)
    if not (first or packed or DATE_HEADER.match(heading)) and all(
        NUMBER_SHAPE.fullmatch(str(cell)) and str(cell).count(".") < 2 for cell in sample if cell
    ):
        return False
    return holds_dates(pd.Index([cell for cell in sample if cell != ""], name=heading or "date"))


def _are_codes(cells: pd.Series) -> bool:
    """Whether a first column that reads as years or months, beside a column of dates, is of codes such as 200011."""
    return re.fullmatch(r"\d{4}|\d{6}", str(cells.iloc[0])) is not None and 2 * cells.nunique() <= len(cells)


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


def _side(block: Block, date: int, columns: list[int], choices: Choices) -> Table:
    """One of several tables side by side, each with its own dates. Its asset's name may stand over those."""
    names = [row[date] for row in block.header if row[date] and not DATE_HEADER.match(row[date])]
    body = block.body[block.body[date].notna() & (block.body[date] != "")]
    lost = len(body) > 1 and is_missing(str(body[date].iloc[0]))
    table = _wide(replace(block, body=body.iloc[int(lost) :]), date, columns, names[-1] if names else "", choices)
    undated = [list(map(str, body.iloc[0][[date, *columns]]))] if lost else []
    return replace(table, notes=(*table.notes, *undated_rows(undated)))


def _wide(block: Block, date: int, columns: list[int], name: str, choices: Choices) -> Table:
    if not columns:
        raise NoTableError
    header = [[row[at] for at in columns] for row in block.header]
    assets, fields = assets_and_fields(header, [row[date] for row in block.header], choices.field)
    field, notes, others = "", [], dict[str, dict[str, int]]()
    if fields is not None:
        field = chosen_field(fields, choices.field)
        assets = assets or [name] * len(columns)
        taken = {asset for asset, each in zip(assets, fields, strict=True) if each == field}
        priced = {asset for asset, each in zip(assets, fields, strict=True) if field_meaning(each) in WANTED_FIELDS}
        lacking = [
            asset for asset in dict.fromkeys(assets) if asset not in taken and (len(taken) > 1 or asset in priced)
        ]
        # An asset without the preferred field still has its close.
        own = {
            asset: chosen_field([f for a, f in zip(assets, fields, strict=True) if a == asset], choices.field)
            for asset in lacking
        }
        picks = [at for at, asset in enumerate(assets) if fields[at] == own.get(asset, field)]
        for at in sorted(set(range(len(columns))) - set(picks)):
            others.setdefault(fields[at], {})[asset_name(assets[at])] = columns[at]
        columns, assets = [columns[at] for at in picks], [assets[at] for at in picks]
        notes += [took(field)] if len(set(fields)) > 1 else []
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
    names = pd.Index([asset_name(asset) for asset in assets])
    keep, excluded = kept_names(names, choices.exclude)
    names = names[keep]
    require_distinct(names)
    dates, how = require_dates(pd.Index(block.body[date]), choices.dayfirst)
    cells = block.body.iloc[:, np.array(columns)[keep]].set_axis(names, axis=1).set_axis(dates)
    values, percent, said = table_numbers(cells, choices)
    if one_a_day(values, dates) and not dates.is_normalized:
        dates, moved = trading_days(dates, pd.Index(block.body[date]))
        notes += moved

    def other(places: dict[str, int]) -> pd.DataFrame:
        numbers = side_numbers(block.body[list(places.values())], choices)
        return pd.DataFrame(numbers, dates, list(places)).groupby(level=0).last()

    beside = {each: partial(other, places) for each, places in others.items() if may_adjust(each, field)}
    unread = _unread(values, others, block, choices) if len(names) == 1 and choices.field is None else ()
    values, ordered, more = in_date_order(values, dates, names)
    if fields is None:
        refuse_bars(values, names.tolist())
    frame = pd.DataFrame(values, ordered.rename("date"), names, copy=False)
    return Table(
        frame,
        percent,
        field,
        how=(*how, *said),
        notes=(*notes, *more),
        excluded=excluded,
        findings=unread,
        beside=beside,
    )


def _unread(values: Floats, others: dict[str, dict[str, int]], block: Block, choices: Choices) -> tuple[Finding, ...]:
    """Where one asset is all that is left of a table: the columns left out that may be other assets."""
    if {"high", "low"} <= set(map(field_meaning, others)):
        return ()
    doubtful = {
        heading or f"column {at + 1}": at
        for heading, places in others.items()
        # LOW and OPEN are also tickers.
        if not field_meaning(heading) or (heading.isupper() and len(heading) <= 4) or len(places) > 1
        for at in places.values()
    }
    numbers = side_numbers(block.body[list(doubtful.values())], choices)
    # A previous close is the same asset's, and a factor hardly ever moves.
    moves = (np.abs(np.diff(numbers, axis=0)) > 0).sum(axis=0) > 0.3 * (~np.isnan(numbers)).sum(axis=0)
    lagged = np.maximum((numbers[1:] == values[:-1]).sum(axis=0), (numbers[:-1] == values[1:]).sum(axis=0))
    alike = moves & (2 * lagged < len(values) - 1) & (level_like(numbers) == level_like(values))
    names = [heading for heading, is_alike in zip(doubtful, alike, strict=True) if is_alike]
    return (Finding("unread_columns", detail=listing(names)),) if names else ()
