"""A file's values as dates x assets, and several such tables as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from eigenrisk.data.frames import clashing, refuse_cells, require_numbers
from eigenrisk.data.kinds import Table
from eigenrisk.data.names import match_names
from eigenrisk.data.numbers import MarkError, parse_numbers, ratio_of
from eigenrisk.errors import DataError
from eigenrisk.findings import Note
from eigenrisk.io.sources import require_size
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.writing import as_written


class NoTableError(DataError):
    """A file holds no dated numbers at all."""

    def __init__(self) -> None:
        super().__init__("Found no table of dates and numbers. It needs a column of dates, such as 2024-01-31.")


@dataclass(frozen=True)
class Choices:
    """What the user said about a file."""

    field: str | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    exclude: tuple[str, ...] = ()
    asset_column: str | None = None
    encoding: str | None = None
    separator: str = ","


def asset_name(cell: str) -> str:
    """Exports write a code as ="000003", so that a spreadsheet keeps its zeros."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else as_written(cell)


def took(field: str) -> Note:
    return Note("field", f"Took the field {field}.")


def kept_names(names: pd.Index, exclude: Sequence[str]) -> tuple[Flags, tuple[str, ...]]:
    """Which names stay, and which of ``exclude`` were found."""
    found = match_names(exclude, names) if exclude else np.empty(0, dtype=np.intp)
    keep = ~names.isin(names[found[found >= 0]])
    return keep, tuple(name for name, at in zip(exclude, found, strict=True) if at >= 0)


def table_numbers(cells: pd.DataFrame, choices: Choices) -> tuple[Floats, bool, list[Note]]:
    numbers = require_numbers(cells, choices.decimal, choices.separator)
    values, percent = numbers.values, bool(numbers.percent.any())
    refuse_cells(np.isinf(values), values, cells.index, cells.columns, "Correct it or empty the cell.")
    if percent:
        problem = (
            "Other values have a percent sign and it has none. Write them alike, or leave a column out (--exclude)."
        )
        refuse_cells(~numbers.percent & (np.abs(values) > 0), values, cells.index, cells.columns, problem)
    return values, percent, [Note("decimal", "The decimal mark is a comma.")] if numbers.decimal == "," else []


def side_numbers(cells: pd.DataFrame, choices: Choices) -> Floats:
    """The numbers or ratios in a field that was not asked for. Whatever else it holds is missing, and no error."""
    try:
        numbers = parse_numbers(cells, choices.decimal, choices.separator)
    except MarkError:
        return np.full(cells.shape, np.nan)
    if not numbers.text.any():
        return numbers.values
    codes, texts = pd.factorize(cells.to_numpy()[numbers.text])
    numbers.values[numbers.text] = np.array([ratio_of(str(text)) for text in texts])[codes]
    return numbers.values


def joined(tables: Sequence[Table]) -> Table:
    """Tables of different assets, or of different dates of the same assets, as one."""
    if len(tables) == 1:
        return tables[0]
    if len({table.percent for table in tables}) > 1:
        raise DataError("Some tables have percent signs and others have none. Read them separately.")
    return Table(
        _laid_over([table.frame for table in tables]),
        tables[0].percent,
        tables[0].field,
        tables[0].caption,
        tuple(dict.fromkeys(line for table in tables for line in table.how)),
        tuple(dict.fromkeys(line for table in tables for line in table.notes)),
        tuple(dict.fromkeys(name for table in tables for name in table.excluded)),
        tuple(dict.fromkeys(finding for table in tables for finding in table.findings)),
        {heading: partial(_joined_field, tables, heading) for table in tables for heading in table.beside},
    )


def _joined_field(tables: Sequence[Table], heading: str) -> pd.DataFrame:
    frames = [table.beside[heading]() for table in tables if heading in table.beside]
    return _laid_over(frames, strict=False)


def _laid_over(frames: list[pd.DataFrame], strict: bool = True) -> pd.DataFrame:
    dates = pd.DatetimeIndex(
        np.unique(np.concatenate([frame.index.to_numpy("datetime64[us]") for frame in frames])), name="date"
    )
    assets = pd.Index([asset for frame in frames for asset in frame.columns]).unique()
    require_size("The table", cells=len(dates) * len(assets))
    values = np.full((len(dates), len(assets)), np.nan, order="F")
    for frame in frames:
        place = np.ix_(dates.get_indexer(frame.index), assets.get_indexer(frame.columns))
        old, new = values[place], frame.to_numpy()
        for row, column in np.argwhere(np.abs(old - new) > 0)[: int(strict)].tolist():
            raise clashing(frame.columns[column], frame.index[row], old[row, column], new[row, column])
        values[place] = np.fmax(old, new)
    return pd.DataFrame(values, dates, assets, copy=False)
