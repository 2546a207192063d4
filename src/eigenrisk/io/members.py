"""Tables of who is in a universe or a benchmark, by date."""

import re

import pandas as pd

from eigenrisk.data.frames import holds_dates, require_dates
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.io.asset_tables import AssetTable, one_source, read_asset_table
from eigenrisk.io.holdings import read_weights
from eigenrisk.io.reading import read_table
from eigenrisk.io.sources import Location, naming

_START = re.compile(r"^(date)?(start|from|added|entry)(date)?$")
_END = re.compile(r"^(date)?(end|to|thru|removed|exit)(date)?$")
FLAGS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0, "": 0}


def spell_columns(frame: pd.DataFrame) -> list[str]:
    """The headings of the start and the end, if the table has one of each."""
    found = [[name for name in frame.columns if word.match(squeezed(str(name)))] for word in (_START, _END)]
    return [*found[0], *found[1]] if len(found[0]) == len(found[1]) == 1 else []


def spell_dates(spells: pd.DataFrame, dayfirst: bool | None = None) -> pd.DataFrame:
    """Two columns as days, with NaT for an open end. They are read together, so one date settles the order in all."""
    stamps = pd.concat([column for _, column in spells.items()], ignore_index=True)
    given = stamps[stamps.notna() & (stamps != "")]
    parsed = require_dates(pd.Index(given.tolist()), dayfirst)[0] if len(given) else pd.DatetimeIndex([])
    days = pd.Series(parsed.normalize().as_unit("us"), given.index).reindex(stamps.index)
    return pd.DataFrame(days.to_numpy().reshape(2, -1).T, spells.index, spells.columns)


def read_members(path: Location, dayfirst: bool | None = None) -> pd.DataFrame:
    """One row a spell, or dates x assets."""
    source = one_source(path)
    with naming(source):
        table = read_asset_table(source, _START)
        if (ends := spell_columns(table.cells)) and table.key not in ends:
            return spell_dates(table.cells.set_index(table.key)[ends], dayfirst)
        if _is_dates_by_assets(table) and table.cells.map(str.lower).isin(FLAGS.keys() - {""}).any(axis=None):
            dates = require_dates(pd.Index(table.cells.iloc[:, 0]), dayfirst)[0]
            return table.cells.iloc[:, 1:].set_axis(dates)  # flags in words are no numbers to the reader of prices
    try:
        return read_table(path, dayfirst=dayfirst)
    except DataError as error:
        raise DataError(
            t"{error} A membership table has the columns asset, start and end, or else a row for each date and a "
            t"column for each asset, with 1 for a member.",
            code=error.code,
        ) from None


def read_benchmark(path: Location, dayfirst: bool | None = None) -> pd.DataFrame | pd.Series:
    """Weights by asset, or dates x assets."""
    source = one_source(path)
    with naming(source):
        dated = _is_dates_by_assets(read_asset_table(source, re.compile("weight|value")))
    return read_table(path, dayfirst=dayfirst) if dated else read_weights(path)


def _is_dates_by_assets(table: AssetTable) -> bool:
    """Not so a long table, whose dates stand beside a column such as ``ticker``. A stock may be called ID."""
    names = any(asset_rank(name) is not None and not name.isupper() for name in table.cells.columns[1:])
    return holds_dates(pd.Index(table.cells.iloc[:, 0])) and table.cells.iloc[:, 0].is_unique and not names
