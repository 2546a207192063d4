"""What a reader decided, as it rides in ``frame.attrs``."""

import json
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.errors import counted, listing
from eigenrisk.linalg.arrays import Flags

_KEY = "eigenrisk"
_MOST_REPAIRS = 1000


class Finding(NamedTuple):
    """One row of an audit. ``what`` is a kind of fault, then perhaps a colon and the particulars."""

    asset: str | None
    date: str | None
    what: str
    action: str


@dataclass(frozen=True)
class Record:
    """pandas carries this through arithmetic too, so it describes a frame's origin and never vouches for its values."""

    kind: str | None = None
    """What the values were before they became returns; None while they are unconverted."""
    frequency: str | None = None
    how: tuple[str, ...] = ()
    """How the file was read."""
    notes: tuple[str, ...] = ()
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
    stored = getattr(frame, "attrs", {}).get(_KEY)
    if not isinstance(stored, dict) or set(stored) != {field.name for field in fields(Record)}:
        return Record()
    return Record(**{**stored, "how": tuple(stored["how"]), "notes": tuple(stored["notes"])})


def how_read(frame: object) -> list[str]:
    """Sentences on how a reader's result was read: the layout, the kind of values, and what was assumed or dropped."""
    record = record_of(frame)
    return [*record.how, *record.notes]


def findings_at(cells: Flags, dates: pd.Index, assets: pd.Index, what: str, action: str) -> list[Finding]:
    if not cells.any():
        return []
    rows, columns = np.nonzero(cells)
    places = zip(assets[columns].tolist(), dates[rows].astype(str).tolist(), strict=True)
    return [Finding(str(asset), date, what, action) for asset, date in places]


def finding_lines(findings: list[Finding]) -> list[str]:
    """One sentence for each kind of finding, however many there are."""
    kinds: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        kinds.setdefault((finding.what.partition(":")[0], finding.action), []).append(finding)
    lines = []
    for (kind, action), group in kinds.items():
        count = f" ({counted(len(group), 'case')})" if len(group) > 1 else ""
        lines.append(f"{kind[0].upper()}{kind[1:]}{count}, {action}: {listing(map(_example, group), 3)}.")
    return lines


def _example(finding: Finding) -> str:
    place = " on ".join(part for part in (finding.asset, finding.date) if part)
    detail = finding.what.partition(":")[2].strip()
    return f"{place} ({detail})" if place and detail else place or detail


def option(name: str, value: object) -> str:
    """An option as both Python and the command line spell it."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    if isinstance(value, str):
        typed = value if value.isalnum() else f'"{value}"'
        return f'{name}="{value}" (--{flag} {typed})'
    return f"{name}={value} (--{flag} {value})"
