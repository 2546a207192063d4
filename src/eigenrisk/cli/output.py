"""Results go to standard output; notes and progress go to standard error."""

import json
import re
import sys
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from eigenrisk.findings import day

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_NEVER_WRAP = 10_000


def plain(text: Hashable) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub(" ", str(text))


def print_line(text: str) -> None:
    print(plain(text))


def print_notes(*sources: Iterable[str]) -> None:
    """Each distinct note, once."""
    for note in dict.fromkeys(note for source in sources for note in source):
        print(f"Note: {plain(note)}", file=sys.stderr)


def print_table(frame: pd.DataFrame, title: str = "", formats: Mapping[str, str] | None = None) -> None:
    """``formats`` maps columns to format specifications, such as ``.2%``. No cell is cut short."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column(Text(plain(frame.index.name or "")))
    for name, dtype in frame.dtypes.items():
        table.add_column(Text(plain(name)), justify="right" if pd.api.types.is_numeric_dtype(dtype) else "left")
    specs = ["", *((formats or {}).get(name, ".4g") for name in frame.columns)]
    for row in frame.itertuples():
        table.add_row(*(Text(_cell(value, spec)) for value, spec in zip(row, specs, strict=True)))
    if title:
        print_line(title)
    Console(width=_NEVER_WRAP).print(table)
    print()


def _cell(value: Hashable, spec: str) -> str:
    if _is_missing(value):
        return "-"
    if isinstance(value, pd.Timestamp):
        return day(value)
    return format(value, spec) if isinstance(value, float) else plain(value)


def _is_missing(value: object) -> bool:
    return value is None or value is pd.NaT or value is pd.NA or (isinstance(value, float) and not np.isfinite(value))


def print_json(result: Mapping[str, object]) -> None:
    """A frame becomes ``{row: {column: value}}``, a Series ``{row: value}``, and a missing number ``null``."""
    print(json.dumps(_jsonable(result), indent=2))


def _jsonable(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, Mapping | pd.Series):
        return {str(_jsonable(key)): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | pd.Index | np.ndarray):
        return [_jsonable(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if _is_missing(value):
        return None
    return value if isinstance(value, str | int | float) else day(value)
