"""Nested groups, matched to a set of assets."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.data.frames import Frame
from eigenrisk.data.names import match_names
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Note, listing
from eigenrisk.hierarchy.tables import clean_groups
from eigenrisk.linalg.arrays import Flags, Integers

UNLABELLED = "Unlabelled"


@dataclass(frozen=True, eq=False)
class Level:
    """One partition of the assets. Groups are numbered in the order of their names, parent by parent."""

    codes: Integers
    """Each asset's group."""
    names: tuple[str, ...]
    """Unique: a label that recurs under two parents carries its parent's name."""
    parents: Integers
    """Each group's number at the level above; 0 at the top."""

    @cached_property
    def labelled(self) -> Flags:
        """False for a group of the assets that have no label."""
        return np.array([not name.endswith(UNLABELLED) for name in self.names])

    @cached_property
    def members(self) -> list[Integers]:
        return members_of(self.codes)


def members_of(codes: Integers) -> list[Integers]:
    """The positions that hold 0, those that hold 1, and so on."""
    return np.split(np.argsort(codes, stable=True), np.bincount(codes).cumsum()[:-1])


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """``frame`` is assets x levels, coarse to fine. Assets without a label form one group under their parent."""

    frame: pd.DataFrame

    @classmethod
    def matched(cls, groups: Groups, assets: pd.Index) -> Self:
        """The hierarchy of ``assets``, from a groups frame, Series or dict, or from a wider hierarchy."""
        table = groups.frame if isinstance(groups, Hierarchy) else clean_groups(groups)
        if table.index.equals(assets):
            return groups if isinstance(groups, cls) else cls(table)
        rows = match_names(assets, table.index)
        if (rows < 0).all():
            raise DataError(
                f"The groups table lists none of the assets. It has {listing(table.index, 3)}, and the returns have "
                f"{listing(assets, 3)}. Label it with the same names.",
                code="no_common_assets",
            )
        return cls(table.reset_index(drop=True).reindex(rows).set_axis(assets))

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        levels: list[Level] = []
        above = Level(np.zeros(len(self.frame), dtype=np.intp), ("",), np.zeros(1, dtype=np.intp))
        for _, column in self.frame.items():
            label_codes, found = pd.factorize(column, sort=True)
            labels = [*map(str, found.tolist()), UNLABELLED]
            label_codes[label_codes < 0] = labels.index(UNLABELLED)
            pairs, codes = np.unique(above.codes * len(labels) + label_codes, return_inverse=True)
            parents, own = np.divmod(pairs, len(labels))
            uses = Counter(own.tolist())
            names = tuple(
                f"{above.names[parent]} / {labels[label]}" if uses[label] > 1 else labels[label]
                for parent, label in zip(parents.tolist(), own.tolist(), strict=True)
            )
            above = Level(codes, names, parents)
            levels.append(above)
        return tuple(levels)

    def level(self, level: Hashable) -> Level:
        """By its name or, failing that, by its position from the coarsest."""
        names = self.frame.columns.tolist()
        if isinstance(level, Hashable) and level in names:
            return self.levels[names.index(level)]
        if isinstance(level, int | np.integer) and -len(names) <= level < len(names):
            return self.levels[level]
        raise SettingError(f"The groups have no level {level!r}. Their levels are {listing(names)}.")

    def take(self, rows: Integers) -> Self:
        """The hierarchy of these assets. Its groups keep their names, and need not be found again."""
        if np.array_equal(rows, np.arange(len(self.frame))):
            return self
        taken, levels, above = type(self)(self.frame.take(rows)), [], np.zeros(1, dtype=np.intp)
        for level in self.levels:
            kept, codes = np.unique(level.codes[rows], return_inverse=True)
            names = tuple(level.names[group] for group in kept.tolist())
            levels.append(Level(codes, names, np.searchsorted(above, level.parents[kept])))
            above = kept
        vars(taken)["levels"] = tuple(levels)
        return taken

    def top(self, depth: int | None) -> Self:
        """The ``depth`` coarsest levels; ``None`` keeps them all."""
        return self if depth is None or depth >= self.frame.shape[1] else type(self)(self.frame.iloc[:, :depth])

    @property
    def notes(self) -> tuple[Note, ...]:
        coarsest = self.levels[0]
        if UNLABELLED not in coarsest.names:
            return ()
        names = self.frame.index[coarsest.codes == coarsest.names.index(UNLABELLED)]
        words = t'No group is given for {names:count}, put together as "{UNLABELLED}": {names:assets}.'
        return (Note("unlabelled", words),)


type Groups = Frame | Hierarchy
"""Assets x levels, coarse to fine, or a Series or dict for one level."""
