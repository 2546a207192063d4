"""A file or frame of splits."""

import re

import numpy as np
import pandas as pd

from eigenrisk.data.frames import holds_dates, require_dates
from eigenrisk.data.numbers import is_missing, ratio_of
from eigenrisk.data.splits import Split
from eigenrisk.data.vocabulary import asset_rank
from eigenrisk.errors import DataError
from eigenrisk.io.cells import Block, block_of, sheets
from eigenrisk.io.headers import headings_of
from eigenrisk.io.layout import dated_blocks
from eigenrisk.io.sources import Location, naming, sources
from eigenrisk.writing import as_written

_RATIO_HEADING = re.compile(r"(?i)ratio|split|factor")
_FORM = "Give the columns asset, date and ratio, as in ACME,2024-06-10,3:2."


def read_splits(given: Location | pd.DataFrame, dayfirst: bool | None = None) -> tuple[Split, ...]:
    """From one row a split, or from dates x assets of ratios, where 0, 1 or nothing means no split."""
    if isinstance(given, pd.DataFrame | pd.Series):
        return tuple(dict.fromkeys(_splits(block_of(pd.DataFrame(given)), dayfirst)))
    splits = []
    for source in sources(given):
        with naming(source):
            blocks = [block for sheet in sheets(source) for block in dated_blocks(sheet)]
            if not blocks:
                raise DataError(f"Found no splits. {_FORM}")
            splits += _splits(blocks[0], dayfirst)
    return tuple(dict.fromkeys(splits))


def _is_ratio(cell: str) -> bool:
    return not np.isnan(ratio_of(cell))


def _splits(block: Block, dayfirst: bool | None) -> list[Split]:
    if block.body.empty:
        return []
    cells, headings = block.body.astype("str").fillna(""), headings_of(block)
    dated = [at for at, heading in enumerate(headings) if holds_dates(pd.Index(block.body[at], name=heading))]
    if not dated:
        raise DataError(f"The splits have no dates. {_FORM}")
    date = next((at for at in dated if re.search(r"(?i)\bex|effective", headings[at])), dated[0])
    dates = require_dates(pd.Index(block.body[date]), dayfirst)[0].normalize()
    rest = [at for at in range(len(headings)) if at not in dated]
    numeric = [at for at in rest if all(_is_ratio(cell) or is_missing(cell) for cell in cells[at].unique())]
    owners = sorted((rank, at) for at in rest if (rank := asset_rank(headings[at])) is not None)
    ratios = [at for at in rest if _RATIO_HEADING.search(headings[at])]
    others = [at for at in rest if at not in ratios and (ratios or at not in numeric)]
    if owners or ratios or others:
        owner = owners[0][1] if owners else next(iter(others), None)
        ratios = [at for at in ratios if at in numeric] or ratios or [at for at in numeric if at != owner]
        if owner is None or len(ratios) != 1:
            raise DataError(f"Cannot tell which columns of the splits hold the asset and the ratio. {_FORM}")
        rows = list(zip(cells[owner], dates, cells[ratios[0]], strict=True))
    else:
        rows = [(headings[at], dates[row], cells.iat[row, at]) for at in rest for row in _filled(cells[at])]
    splits = [Split(as_written(asset), when, ratio_of(cell)) for asset, when, cell in rows]
    for split, (*_, cell) in zip(splits, rows, strict=True):
        if np.isnan(split.ratio):
            raise DataError(t"The split of {split.asset:asset} on {split.date:date} has the ratio '{cell}'. {_FORM}")
    return [split for split in splits if split.ratio not in (0, 1)]


def _filled(cells: pd.Series) -> list[int]:
    nothing = [cell for cell in cells.unique() if is_missing(cell) or ratio_of(cell) in (0, 1)]
    return np.flatnonzero(~cells.isin(nothing)).tolist()
