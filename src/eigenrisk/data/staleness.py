"""Spells in which a price stands still for longer than chance allows."""

import numpy as np

from eigenrisk.data.panel import Panel
from eigenrisk.findings import Finding, counted, day
from eigenrisk.linalg.arrays import Flags, Floats

_LEAST_ROWS = 5
_NEIGHBOURS = 60
_HABIT = 0.25
_MOST_EXPECTED = 0.01
"""A spell is unlikely if chance would bring fewer than this many as long in the asset's whole history."""


def stale_spells(panel: Panel, gaps: Flags, ended: Flags) -> list[Finding]:
    """One finding a spell, dated by its first zero return.

    ``gaps`` marks the zeros that models read as gaps. Assets that have ``ended`` are reported as frozen or constant,
    which covers their last spell.
    """
    zeros, findings = panel.values == 0, []
    for column in np.flatnonzero((zeros[1:] & zeros[:-1]).any(axis=0) | gaps.any(axis=0)).tolist():
        # A holiday does not end a spell.
        rows = np.flatnonzero(~np.isnan(panel.values[:, column]))
        still = zeros[rows, column]
        starts, stops = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2).T
        long = np.logical_or.reduceat(gaps[rows, column], starts)
        spells = (long | (stops - starts >= _LEAST_ROWS)) & ~(ended[column] & (stops == len(rows)))
        lengths = np.zeros(len(rows))
        lengths[still] = np.repeat(stops - starts, stops - starts)
        for start, stop, is_gap in zip(starts[spells], stops[spells], long[spells], strict=True):
            if is_gap or _is_unlikely(lengths, start, stop):
                detail = f"{counted(stop - start, 'row')}, to {day(panel.dates[rows[stop - 1]])}"
                code = "stale" if is_gap else "short_stale"
                findings.append(Finding(code, str(panel.assets[column]), day(panel.dates[rows[start]]), detail))
    return findings


def _is_unlikely(lengths: Floats, start: int, stop: int) -> bool:
    """``lengths`` has, for each return, the length of the run of zeros that it lies in.

    A price stands still more often while it is low or thinly traded, so the rows nearby count as well as all rows.
    Spells are left out, lest they excuse each other, unless short runs show that standing still is the asset's habit.
    """
    samples = (lengths, lengths[max(start - _NEIGHBOURS, 0) : stop + _NEIGHBOURS])
    ordinary = (sample[sample < _LEAST_ROWS] for sample in samples)
    chance = max((np.count_nonzero(sample) + 1) / (len(sample) + 2) for sample in ordinary)
    if chance > _HABIT:
        chance = max(chance, np.count_nonzero(lengths) / len(lengths))
    return bool(len(lengths) * chance ** (stop - start) < _MOST_EXPECTED)
