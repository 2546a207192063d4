"""Finding groups by the names that a user types."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from eigenrisk.data.lookup import folded, unknown_name
from eigenrisk.errors import SettingError
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Integers


class GroupFinder:
    """Groups of every level, by name. ``industry: Energy`` picks one where two levels use a name differently."""

    def __init__(self, hierarchy: Hierarchy | None) -> None:
        self.names: list[str] = []
        self._found: dict[str, dict[str, Integers]] = defaultdict(dict)
        for title, level in zip(hierarchy.frame.columns, hierarchy.levels, strict=True) if hierarchy else ():
            self.names += level.names
            for name, members in zip(level.names, level.members, strict=True):
                for spelling in (name, f"{title}: {name}", f"{title}:{name}"):
                    self._found[folded(spelling)][f"{title}: {name}"] = members

    def __contains__(self, name: Hashable) -> bool:
        return folded(name) in self._found

    def members(self, name: Hashable) -> Integers:
        if not self.names:
            raise SettingError(f'The model has no groups, so there is no "{name}". Fit it with a groups table.')
        if name not in self:
            raise unknown_name("group", name, self.names)
        readings = self._found[folded(name)]
        first, *others = readings.values()
        if not all(np.array_equal(first, other) for other in others):
            choices = " or ".join(f'"{reading}"' for reading in readings)
            raise SettingError(f'"{name}" names different groups at different levels. Write {choices}.')
        return first
