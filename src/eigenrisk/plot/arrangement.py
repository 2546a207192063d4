"""Assets in an order along an axis, with their groups as runs and as many names as there is room for."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.plot.parts import Properties, named_axis

MOST_NAMED = 50
"""Up to this many assets are named on an axis. Beyond it their groups are."""


@dataclass(frozen=True, eq=False)
class Arrangement:
    assets: pd.Index
    groups: list[str]
    """The name of each run. There are none unless every group's members stand together."""
    edges: Floats
    """Where the runs start and end. The assets are at 0, 1, 2 and so on."""

    @classmethod
    def of(cls, assets: pd.Index, groups: Groups | None = None) -> Self:
        if groups is not None:
            level = Hierarchy.matched(groups, assets).levels[0]
            starts = np.flatnonzero(np.diff(level.codes, prepend=-1))
            if 1 < len(starts) == len(level.names):
                names = [level.names[code] for code in level.codes[starts]]
                return cls(assets, names, np.r_[starts, len(assets)] - 0.5)
        return cls(assets, [], np.zeros(0))

    def axis(self, room: int, longest: int, scale: float = 1.0) -> Properties:
        """Ticks for an axis with ``room`` for so many names, on which each asset takes up ``scale``."""
        count = len(self.assets)
        if count <= MOST_NAMED or not self.groups:
            places = np.arange(0, count, -(-count // (room if count <= MOST_NAMED else room // 2)), dtype=float)
            names = self.assets[places.astype(np.intp)].tolist()
        else:
            centres, kept = (self.edges[1:] + self.edges[:-1]) / 2, list[int]()
            for group in np.argsort(np.diff(self.edges), stable=True, descending=True)[: 4 * room].tolist():
                if (np.abs(centres[kept] - centres[group]) >= count / room).all():
                    kept.append(group)
            places, names = centres[sorted(kept)], [self.groups[group] for group in sorted(kept)]
        return named_axis(((places + 0.5) * scale - 0.5).tolist(), names, longest)


def within(axis_name: str, properties: Properties) -> Properties:
    """An axis's properties by dotted path."""
    return {f"{axis_name}.{name}": value for name, value in properties.items()}
