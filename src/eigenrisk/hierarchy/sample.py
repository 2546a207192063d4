"""Standardised returns with the assets in the order of their names, so that ties never go by column order."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.data.completion import gap_notes, standardise
from eigenrisk.data.examination import examine
from eigenrisk.data.names import name_order
from eigenrisk.data.panel import UNDATED, Returns
from eigenrisk.data.universe import usable
from eigenrisk.findings import Note
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class SortedReturns:
    """``z`` is dates x ``assets``, sorted; ``assets[restore]`` is the order they came in."""

    z: Floats
    assets: pd.Index
    restore: Integers
    notes: tuple[Note, ...] = ()
    observed: Flags | None = None
    """Where there are gaps: which entries of ``z`` were given, and not filled in."""

    @classmethod
    def of(cls, z: Floats, assets: pd.Index, notes: tuple[Note, ...] = ()) -> Self:
        order = name_order(assets)
        return cls(z if (np.diff(order) > 0).all() else z[:, order], assets[order], order.argsort(), notes)

    @classmethod
    def read(cls, returns: Returns, periods_per_year: float | None = None) -> Self:
        """From a user's returns. Assets that no longer trade are kept, since this describes the past."""
        panel = usable(examine(returns, periods_per_year, undated=UNDATED), live_only=False)
        data = standardise(panel.values)
        sample = cls.of(data.z, panel.assets, (*panel.notes, *gap_notes(panel, data.gappy)))
        if not data.gappy.any():
            return sample
        return replace(sample, observed=~np.isnan(panel.values)[:, sample.restore.argsort()])

    def taxonomy(self, groups: Groups | None) -> Hierarchy | None:
        return None if groups is None else Hierarchy.matched(groups, self.assets)
