"""Which columns to take from a table, and which asset each belongs to."""

import re
from collections.abc import Hashable, Sequence
from itertools import permutations

import numpy as np

from eigenrisk.data.dates import DATE_HEADER, DATE_SHAPE
from eigenrisk.data.vocabulary import WANTED_FIELDS, are_fields, asset_rank, field_meaning, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing, option
from eigenrisk.io.cells import Block, Rows
from eigenrisk.linalg.arrays import Floats

_JOINT = re.compile(r"[\s._:|/,-]+")


def headings_of(block: Block) -> list[str]:
    """The lowest heading over each column."""
    lowest = [next(filter(None, cells), "") for cells in zip(*reversed(block.header), strict=True)]
    return lowest or [""] * block.body.shape[1]


def field_headings(block: Block, asked: str | None) -> list[str]:
    """As `headings_of`, unless a higher row has the name asked for, or the fields: units may stand under them."""
    full = [row for row in reversed(block.header) if all(row[1:])]
    named = (row for row in full if (squeezed(asked) in map(squeezed, row) if asked else are_fields(row)))
    return next(named, None) or headings_of(block)


def assets_and_fields(header: Rows, labels: list[str], field: str | None) -> tuple[list[str] | None, list[str] | None]:
    """Each column's asset and field; None where the header does not tell.

    ``header`` covers the columns of values, and ``labels`` is what each of its rows says over the dates.
    """
    rows = [(label, row) for label, row in zip(labels, header, strict=True) if any(row)]
    if not rows:
        return None, None
    asked = squeezed(field) if field else None
    # "Start date, 2024-03-01" names no asset, though the lowest row may name futures by their dates.
    rows = [
        pair
        for pair in rows[:-1]
        if not all(DATE_SHAPE.fullmatch(cell) and not cell.isdigit() for cell in pair[1] if cell)
    ] + rows[-1:]
    label, lowest = rows[-1]
    named = len(lowest) > 1 and all(lowest) and len(set(lowest)) == len(lowest)
    if named and (DATE_HEADER.match(label) or not label):
        # Over a row that heads every column, "Field, Close, Currency, USD" is a title.
        rows = [pair for pair in rows[:-1] if not _is_title(pair[1], lowest, asked)] + rows[-1:]
    fields = [row for _, row in rows if are_fields(row) or (asked and asked in map(squeezed, row))]
    if fields:
        chosen = next((row for row in fields if asked and asked in map(squeezed, row)), fields[-1])
        others = [(label, row) for label, row in rows if row not in fields]
        chosen = _spread(chosen) if others and all(others[-1][1]) else chosen
        if named and lowest not in fields and all(field_meaning(each) in WANTED_FIELDS for each in chosen):
            return lowest, chosen
        return _owners(others, chosen), chosen

    def merit(at: int) -> tuple[bool, bool, bool, bool, int]:
        label, row = rows[at]
        full = 2 * sum(map(bool, row)) > len(row)
        return full, asset_rank(label) in (0, 1), bool(DATE_HEADER.fullmatch(label)), len(set(row)) == len(row), at

    names = rows[max(range(len(rows)), key=merit)][1]
    if len(set(names)) < len(names) and (owners := _owners([pair for pair in rows if pair[1] != names], names)):
        return owners, names
    return _parted(names, asked) or (names, None)


def _is_title(row: list[str], lowest: list[str], asked: str | None) -> bool:
    """Whether a row that mentions a field does so in passing, and not to say what each column holds."""
    known = [bool(field_meaning(cell)) or squeezed(cell) == asked for cell in row if cell]
    if are_fields(lowest) or (asked and asked in map(squeezed, lowest)):
        return False
    return any(known) and (not all(known) or (1 < len(known) < len(row)) or not row[0])


def _spread(row: list[str]) -> list[str]:
    """A heading written once over a block of columns, repeated for each."""
    spread = row[:1]
    for cell in row[1:]:
        spread.append(cell or spread[-1])
    return spread


def _owners(rows: list[tuple[str, list[str]]], fields: list[str]) -> list[str] | None:
    """The row that tells apart the columns of one field."""
    several = len(set(fields)) < len(fields)
    nearest_first = rows[::-1]
    for label, row in sorted(nearest_first, key=lambda pair: asset_rank(pair[0]) not in (0, 1)):
        if several:
            if len(set(row) - {""}) > 1:
                return _spread(row) if len(set(fields)) > 1 else row
        elif row[0] and (asset_rank(label) is not None or not label):
            return _spread(row)
    return None


def _parted(names: list[str], asked: str | None) -> tuple[list[str], list[str]] | None:
    """``AAPL.Close`` or ``Close_AAPL`` as an asset and a field, if most names are built so."""
    if 4 * sum(_JOINT.search(name) is not None for name in names) <= 3 * len(names):
        return None
    pairs = []
    for name in names:
        text = re.sub(r"[()']", "", name)
        cuts = [(text[: joint.start()], text[joint.end() :]) for joint in _JOINT.finditer(text)]
        readings = [*cuts, *((right, left) for left, right in reversed(cuts))]
        known = [pair for pair in readings if field_meaning(pair[1]) or squeezed(pair[1]) == asked]
        pairs.append(known[0] if known else (name, ""))
    assets, fields = [asset for asset, _ in pairs], [field for _, field in pairs]
    split = 4 * sum(map(bool, fields)) > 3 * len(names)
    return (assets, fields) if split and (asked or are_fields(fields)) else None


def chosen_field(fields: Sequence[str], asked: str | None) -> str:
    """The field asked for, else the adjusted close, else the close."""
    distinct = [field for field in dict.fromkeys(fields) if field]
    if asked is not None:
        for field in sorted(distinct, key=lambda field: field != asked):
            if squeezed(field) == squeezed(asked):
                return field
        raise DataError(f"There is no field '{asked}'. Choose from {listing(distinct, 20)}.")
    # A return beside an unadjusted price already allows for splits and dividends.
    raw = any(field.upper().endswith("PRC") for field in distinct)
    order = ("adjusted", "return", "close", "price") if raw else WANTED_FIELDS
    for meaning in order:
        for field in distinct:
            if field_meaning(field) == meaning:
                return field
    values = [field for field in distinct if squeezed(field) in ("value", "obsvalue")] or distinct
    if len(values) == 1:
        return values[0]
    raise DataError(
        f"None of the fields {listing(distinct, 12)} is a close. Name one with {option('field', 'NAME')}.",
        code="ambiguous_field",
    )


def refuse_bars(values: Floats, names: Sequence[Hashable]) -> None:
    """Refuse one asset's bars, or its close and previous close, under any headings: they would pass for assets."""
    if values.shape[1] > 12:
        return
    recent = values[-250:]
    for close, previous in permutations(range(values.shape[1]), 2):
        lagged = (recent[1:, previous] == recent[:-1, close]) & (recent[1:, close] != recent[:-1, close])
        if lagged.sum() > max(0.7 * len(lagged), 9) and len(np.unique(recent[:, close])) > 9:
            raise DataError(
                f"{names[previous]} is {names[close]} of the row before, so the columns {listing(names, 12)} are one "
                f"asset's fields. Name the closing price with {option('field', 'NAME')}.",
                code="ambiguous_field",
            )
    for high, low in permutations(range(values.shape[1]), 2):
        rows = recent[(recent[:, low] > 0) & np.isfinite(recent[:, high])]
        if len(rows) < 5:
            continue
        top, bottom = rows[:, [high]], rows[:, [low]]
        inside = np.flatnonzero(((rows <= top) & (rows >= bottom)).mean(axis=0) > 0.98)
        middle = [column for column in inside if column not in (high, low)]
        if len(middle) < 2:
            continue
        one, other = rows[:, middle[0]], rows[:, middle[1:]]
        crossings = (np.diff(np.sign(other - one[:, None]), axis=0) != 0).mean(axis=0).max()
        if crossings > 0.2 and np.median(top - bottom) < 5 * np.median(np.abs(np.diff(one))):
            raise DataError(
                f"{names[high]} and {names[low]} look like one asset's high and low, so the columns "
                f"{listing(names, 12)} are its fields. Name the closing price with {option('field', 'NAME')}.",
                code="ambiguous_field",
            )
