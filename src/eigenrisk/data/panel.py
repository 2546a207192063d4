"""Returns that have been examined: what the mathematics starts from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.data.frames import Frame
from eigenrisk.data.record import Record
from eigenrisk.data.spans import Quoted
from eigenrisk.findings import Finding, Note
from eigenrisk.linalg.arrays import Flags, Floats, Integers

UNDATED = 252
"""Periods a year for rows without dates, where results are not annualised. It sets only what counts as recent."""


def counts_of(values: Floats) -> Integers:
    """How many values each column has. One product finds the few columns that need counting."""
    counts = np.full(values.shape[1], len(values))
    gappy = np.isnan(np.ones(len(values)) @ values)
    counts[gappy] -= np.isnan(values[:, gappy]).sum(axis=0)
    return counts


@dataclass(frozen=True, eq=False)
class Panel:
    """Dates x assets of simple returns, oldest first. ``values`` may be the user's memory, so it is never written to.

    NaN is a missing return, and a return that follows missing ones spans the whole gap.
    """

    values: Floats
    dates: pd.Index
    assets: pd.Index
    periods_per_year: float
    additive: bool = False
    """True for changes in levels (yields, spreads), which add up instead of compounding."""
    notes: tuple[Note, ...] = ()
    repairs: tuple[Finding, ...] = ()
    """What a reader and the examination changed."""
    record: Record = field(default_factory=Record)
    """How it was read."""
    pinned: pd.DataFrame | None = None
    """A shallow copy of the user's frame. While it lives, pandas copies on write, so ``values`` cannot change."""

    @cached_property
    def counts(self) -> Integers:
        """How many returns each asset has."""
        return counts_of(self.values)

    @cached_property
    def quoted(self) -> Quoted:
        """The rows on which any asset has a return."""
        observed = ~np.isnan(self.values[:, :: len(self.assets) // 8 + 1]).all(axis=1)
        observed[~observed] = ~np.isnan(self.values[~observed]).all(axis=1)
        return Quoted.of(observed)

    def rows(self, start: int, stop: int) -> Self:
        return replace(self, values=self.values[start:stop], dates=self.dates[start:stop])

    def columns(self, keep: Flags | Integers) -> Self:
        return replace(self, values=self.values[:, keep], assets=self.assets[keep])

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "pinned": None}

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, self.dates, self.assets)


type Returns = Frame | Panel
"""Dates x assets of simple decimal returns."""


def value_paths(returns: Floats, additive: bool) -> Floats:
    """The value of 1 invested at the start or, for changes in levels, their running total."""
    if additive:
        return returns.cumsum(axis=0)
    return np.maximum(1 + returns, 0).cumprod(axis=0)  # a portfolio that loses everything stays at zero
