"""What a reader decided, as it rides in ``frame.attrs``."""

import json
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from eigenrisk.findings import Finding, Note, notes_of
from eigenrisk.linalg.arrays import Flags

_KEY = "eigenrisk"
_MOST_REPAIRS = 1000


@dataclass(frozen=True)
class Record:
    """pandas carries this through arithmetic too, so it describes a frame's origin and never vouches for its values."""

    kind: str | None = None
    """What the values were before they became returns; None while they are unconverted."""
    frequency: str | None = None
    how: tuple[Note, ...] = ()
    """How the file was read."""
    notes: tuple[Note, ...] = ()
    """What was assumed, dropped or repaired."""
    repairs: str = "[]"
    """Findings as JSON text, which costs nothing to copy."""
    size: float | None = None
    """The typical size of the values when their unit was known. The unit is trusted only while this holds."""
    periods_per_year: float | None = None
    """As the user gave it. It is trusted only while ``frequency`` and ``spacing`` hold, which resampling ends."""
    spacing: float = 0.0

    @property
    def findings(self) -> list[Finding]:
        return [Finding(*row) for row in json.loads(self.repairs)]

    def attach(self, frame: pd.DataFrame | pd.Series) -> None:
        frame.attrs[_KEY] = dict(vars(self))


def packed(findings: list[Finding]) -> str:
    return json.dumps(findings[:_MOST_REPAIRS])


def record_of(frame: object) -> Record:
    if isinstance(record := getattr(frame, "record", None), Record):
        return record
    stored = getattr(frame, "attrs", {}).get(_KEY)
    if not isinstance(stored, dict) or set(stored) != {field.name for field in fields(Record)}:
        return Record()
    return Record(**{**stored, **{name: notes_of(stored[name], "reading") for name in ("how", "notes")}})


def how_read(frame: object) -> list[Note]:
    """Sentences on how a reader's result was read: the layout, the kind of values, and what was assumed or dropped."""
    record = record_of(frame)
    return [*record.how, *record.notes]


def findings_at(cells: Flags, dates: pd.Index, assets: pd.Index, code: str) -> list[Finding]:
    if not cells.any():
        return []
    rows, columns = np.nonzero(cells)
    places = zip(assets[columns].tolist(), dates[rows].astype(str).tolist(), strict=True)
    return [Finding(code, str(asset), date) for asset, date in places]
