"""Undated tables with one row an asset, as groups and holdings come."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.data.numbers import NUMBER_SHAPE, MarkError, Numbers, is_missing, parse_numbers
from eigenrisk.data.vocabulary import ACCOUNT, COUNTRY, CURRENCY, GROUP, NAME_RANK, VENUE, asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing, option
from eigenrisk.io.cells import Sheet, sheets, text_frame
from eigenrisk.io.sections import Section, sections
from eigenrisk.io.sources import Location, Source, sources
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.writing import as_written

_CODE = r"\d*[A-Z][A-Z0-9./-]{0,11}"


@dataclass(frozen=True)
class AssetTable:
    cells: pd.DataFrame
    """Text, under the file's headings."""
    key: str
    """The heading over the assets' names."""
    separator: str
    decimal: str | None = None
    """As the user gave it."""
    _parsed: dict[str, Numbers] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, section: Section, sheet: Sheet, asset_column: str | None = None, decimal: str | None = None) -> Self:
        cells = _cells(section)
        if asset_column is None:
            _refuse_side_by_side(section.header)
        key = _key(cells) if asset_column is None else _column(cells, asset_column)
        return cls(cells, key, sheet.separator, decimal)

    def column(self, name: str) -> str:
        """The heading that a user's spelling means."""
        return _column(self.cells, name)

    def headed(self, words: re.Pattern[str]) -> list[str]:
        """The headings, other than the key, that have these words once squeezed."""
        return [name for name in self.cells.columns if name != self.key and words.search(squeezed(name))]

    def ranked(self, rank: int) -> list[str]:
        """The headings, other than the key, of this `asset_rank`."""
        return [name for name in self.cells.columns if name != self.key and asset_rank(name) == rank]

    def has(self, heading: str, pattern: str) -> Flags:
        return self.cells[heading].str.contains(pattern).to_numpy(dtype=bool)

    def rows(self, kept: Flags) -> Self:
        return self if kept.all() else replace(self, cells=self.cells[kept].reset_index(drop=True))

    def numbers(self, heading: str) -> Numbers:
        if heading not in self._parsed:
            self._parsed[heading] = self.parsed(self.cells[[heading]])
        return self._parsed[heading]

    def parsed(self, cells: pd.DataFrame) -> Numbers:
        """Exports mix decimal marks, so the table's counts only if these cells settle none."""
        try:
            return parse_numbers(cells, self.decimal, ";")
        except MarkError:
            return parse_numbers(cells, self.mark)

    def values(self, heading: str) -> Floats:
        return self.numbers(heading).values[:, 0]

    @cached_property
    def mark(self) -> str:
        """The decimal mark of most of the table."""
        return self.decimal or parse_numbers(self.cells.drop(columns=self.key), None, self.separator).decimal

    @cached_property
    def filled(self) -> Floats:
        """How many cells of each row say anything."""
        return np.asarray((~self.cells.isin(["", "-", "--"])).sum(axis=1), dtype=float)


def one_source(path: Location, encoding: str | None = None) -> Source:
    found = list(sources(path))
    if len(found) > 1:
        raise DataError(f"{path} holds several files: {listing(source.name for source in found)}. Give one of them.")
    return replace(found[0], encoding=encoding)


def no_table() -> DataError:
    return DataError("Found no table. It needs a column of asset names, and at least one row and one more column.")


def title_of(section: Section, sheet: Sheet) -> str:
    return ": ".join(filter(None, (sheet.title, section.title)))


def whole_tables(source: Source, expected: re.Pattern[str], joined: bool = True) -> list[tuple[Section, Sheet]]:
    """The tables of all sheets, by `merit`. With ``joined``, a header that is repeated continues its table."""
    found = []
    for sheet in sheets(source):
        by_header: dict[tuple[str, ...], Section] = {}
        for section in sections(sheet.rows(), expected):
            if joined and (first := by_header.setdefault(tuple(section.header), section)) is not section:
                first.body.extend(section.body)
            else:
                found.append((section, sheet))
    if not found:
        raise no_table()
    return sorted(found, key=lambda pair: (*merit(pair[0], expected), bool(pair[0].header)), reverse=True)


def merit(section: Section, expected: re.Pattern[str]) -> tuple[bool, bool, bool]:
    """Whether a table has a heading that ``expected`` matches, one of assets' codes, and any of assets."""
    ranks = {asset_rank(heading) for heading in section.header} - {None}
    wanted = any(expected.search(squeezed(heading)) for heading in section.header)
    return wanted, bool(ranks - {NAME_RANK}), bool(ranks)


def read_asset_table(source: Source, expected: re.Pattern[str]) -> AssetTable:
    """The first table with a heading that ``expected`` matches once squeezed, or else the first of any kind."""
    return AssetTable.of(*whole_tables(source, expected)[0])


def _refuse_side_by_side(header: list[str]) -> None:
    keys = [at for at, heading in enumerate(header) if asset_rank(heading) == 0]
    if any(not header[at - 1] and at > keys[0] + 2 for at in keys[1:]):
        raise DataError(
            f"Tables stand side by side, under {listing(header[at] for at in keys)}. Put one below the other, or name "
            f"the columns of one, starting with {option('asset_column', header[keys[0]])}.",
            code="ambiguous_column",
        )


def _column(cells: pd.DataFrame, name: str) -> str:
    for heading in sorted(cells.columns, key=lambda heading: heading != name):
        if squeezed(heading) == squeezed(str(name)):
            return heading
    raise DataError(f"There is no column '{name}'. Choose from {listing(cells.columns, 20)}.")


def _cells(section: Section) -> pd.DataFrame:
    width = max(len(section.header), *map(len, section.body))
    header = section.header + [""] * (width - len(section.header))
    cells = text_frame([[as_written(cell.rstrip("\0")) for cell in row] for row in section.body], width)
    used = [at for at in range(width) if header[at] or (cells[at] != "").any()]
    if section.header and (strays := [at for at in used if at >= len(section.header)]):
        row = cells[cells[strays[0]] != ""].iloc[0]
        raise DataError(
            f"The row '{' '.join(filter(None, row))[:60]}' has more cells than the header. "
            "Put quotes around any cell that holds the separator."
        )
    names = [as_written(header[at]) or f"column {at + 1}" for at in used]
    if len(set(names)) < len(names):
        twice = [name for name, count in Counter(names).items() if count > 1]
        raise DataError(f"More than one column is named {listing(twice)}. Remove or rename the repeats.")
    return cells[used].set_axis(names, axis=1)


def _is_given(names: pd.Series) -> bool:
    """Rows of cash and of totals have no ticker, and may be most of a short statement."""
    return bool(names.iloc[:: len(names) // 500 + 1].map(is_missing).mean() <= 0.75)


def _key(cells: pd.DataFrame) -> str:
    ranks = {name: rank for name in cells.columns if (rank := asset_rank(name)) is not None}

    ranks = {name: rank for name, rank in ranks.items() if _is_given(cells[name])}
    # Tickers outrank company names, also under no heading, as a frame's index is written, or one in unknown words.
    first = cells.iloc[:, 0]
    unknown = not any(words.search(squeezed(cells.columns[0])) for words in (ACCOUNT, COUNTRY, CURRENCY, GROUP, VENUE))
    coded = unknown and len(first) > 2 and first.is_unique and first.str.fullmatch(_CODE).all()
    if coded or (first.name == "column 1" and not first.str.isdigit().all()):
        ranks.setdefault(cells.columns[0], NAME_RANK - 1)
    if ranks:
        return min(ranks, key=ranks.__getitem__)
    numeric = {name: cells[name].map(lambda cell: bool(NUMBER_SHAPE.fullmatch(cell))).all() for name in cells.columns}
    distinct = [name for name in cells.columns if not numeric[name] and cells[name].nunique() > 0.8 * len(cells)]
    emptied = any(asset_rank(name) == 0 and (cells[name] == "").all() for name in cells.columns)
    if emptied or (not distinct and ACCOUNT.match(squeezed(cells.columns[0]))):
        raise DataError(
            f"None of {listing(cells.columns)} seems to name the assets. Give {option('asset_column', 'NAME')}.",
            code="no_asset_column",
        )
    return distinct[0] if distinct else cells.columns[0]
