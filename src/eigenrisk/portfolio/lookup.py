"""Finding a model's groups and factors by the names that a user types."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from eigenrisk.errors import SettingError, listing
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Integers


def folded(name: object) -> str:
    return " ".join(str(name).casefold().split())


def unknown_name(what: str, name: object, known: Iterable[object]) -> SettingError:
    spellings = {folded(other): str(other) for other in known}
    near = get_close_matches(folded(name), spellings) or [key for key in spellings if folded(name) in key][:3]
    offer = f"Did you mean {' or '.join(spellings[key] for key in near)}?"
    return SettingError(
        f'There is no {what} "{name}". {offer if near else f"There are {listing(spellings.values(), 12)}."}'
    )


def position(what: str, name: object, known: list[str]) -> int:
    """Where ``name`` stands in ``known``, whatever its case and spacing."""
    if str(name) in known:
        return known.index(str(name))
    found = [at for at, other in enumerate(known) if folded(other) == folded(name)]
    if len(found) != 1:
        raise unknown_name(what, name, known)
    return found[0]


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

    def __contains__(self, name: object) -> bool:
        return folded(name) in self._found

    def members(self, name: object) -> Integers:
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
