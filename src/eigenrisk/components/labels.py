"""Short names for components, read from their loadings.

A set of assets accounts for the share of a component that one common loading on them would reproduce: the squared
sum of their loadings, over their number. The whole market, every group at every level and every single asset compete
on that share. The few that win make the name, unless together they leave most of the component unexplained.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from eigenrisk.components.curves import Curves, find_curves, sign_changes
from eigenrisk.data.names import name_order
from eigenrisk.hierarchy.levels import Hierarchy, Level
from eigenrisk.linalg.arrays import Floats, Integers

NAMED, _LEANING = 0.5, 0.25
"""The shares from which a name stands for a component, and from which it is at least worth a mention."""
MINOR = 0.2
"""A part with less than this share of the leading part's is left out of the name."""
_COARSER = 1.1
"""How much more a set must account for, to be preferred to one a level above it."""
_INSIDE = 0.75
"""The share of squared loadings from which a component lies inside a group."""
_PARTS_A_SIDE = 2
SHAPES = ("Level", "Slope", "Curvature")
_CELLS_AT_ONCE = 200_000


class Label(NamedTuple):
    text: str
    opposite: str | None = None
    """For a component that is only short, the name of its negative."""
    shape: int | None = None
    """On a single curve, its place in ``SHAPES``."""


def label_components(
    vectors: Floats, assets: pd.Index, hierarchy: Hierarchy | None, homes: Sequence[str | None] | None = None
) -> list[Label]:
    """One label for each column of ``vectors``, assets x components, largest component first.

    ``homes`` names the group that each component is known to lie inside, if any.
    """
    names = [str(asset) for asset in assets.tolist()]
    if len(names) == 1 or not vectors.shape[1]:
        return [Label(names[0])] * len(vectors.T)
    curves = find_curves(vectors, assets)
    levels = hierarchy.levels if hierarchy else ()
    if curves and not levels and len(curves.names) > 1:
        levels = (Level(curves.codes, curves.names, np.zeros(len(curves.names), dtype=np.intp)),)
    sets = _Sets.of(names, levels, "Level" if curves else "Market")
    width = max(1, _CELLS_AT_ONCE // len(names))
    labels: list[Label] = []
    for start in range(0, vectors.shape[1], width):
        rows = vectors[sets.order, start : start + width].T
        for parts, home in zip(sets.leading(rows), sets.homes(rows), strict=True):
            labels.append(sets.describe(parts, (homes[len(labels)] if homes else None) or home))
    shapes = _shapes(vectors, curves) if curves else {}
    return [shapes.get(column, label) for column, label in enumerate(labels)]


class _Part(NamedTuple):
    set: int
    share: float
    long: bool


@dataclass(frozen=True, eq=False)
class _Sets:
    """The market, then the groups from coarse to fine, then the assets. In ``order``, each is a run of assets."""

    order: Integers
    names: list[str]
    starts: Integers
    stops: Integers
    preference: Floats
    parents: list[int]
    """0, the market, for a set that no named group contains."""
    n_coarsest: int

    @classmethod
    def of(cls, assets: list[str], levels: Sequence[Level], market: str) -> Self:
        order = name_order(assets)
        finest = levels[-1].codes if levels else np.zeros(len(assets), dtype=np.intp)
        order = order[np.argsort(finest[order], stable=True)]
        names, sizes, parents = [market], [np.array([len(assets)])], [np.zeros(1, dtype=np.intp)]
        preference, stands_for = [np.ones(1)], parents[0]
        for depth, level in enumerate(levels, 1):
            size, above = np.bincount(level.codes), stands_for[level.parents]
            named = (size > 1) & (size < len(assets)) & level.labelled
            stands_for = np.where(named, np.arange(len(size)) + len(names), above)
            names += level.names
            sizes.append(size)
            parents.append(above)
            preference.append(named / _COARSER**depth)
        names += [assets[position] for position in order.tolist()]
        sizes.append(np.ones(len(assets), dtype=np.intp))
        parents.append(stands_for[finest[order]])
        preference.append(np.full(len(assets), _COARSER ** -(len(levels) + 1)))
        stops = np.concatenate([size.cumsum() for size in sizes])
        starts, n_coarsest = stops - np.concatenate(sizes), len(levels[0].names) if levels else 0
        flat_parents = np.concatenate(parents).tolist()
        return cls(order, names, starts, stops, np.concatenate(preference), flat_parents, n_coarsest)

    def leading(self, rows: Floats) -> list[list[_Part]]:
        """For each row, the sets that account for most of it, longs and shorts in turn. They do not overlap."""
        running = np.zeros((len(rows), rows.shape[1] + 1))
        np.cumsum(rows, axis=1, out=running[:, 1:])
        n_groups = len(self.names) - rows.shape[1]
        starts, stops = self.starts[:n_groups], self.stops[:n_groups]
        sums = np.hstack([(running[:, stops] - running[:, starts]) / np.sqrt(stops - starts), rows])
        sums /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
        # Single precision turns rounding noise into ties, which go by name.
        merit = (sums**2 * self.preference).astype(np.float32)
        merit[:, 0] *= sums[:, 0] ** 2 >= NAMED
        parts: list[list[_Part]] = [[] for _ in rows]
        everyone = np.arange(len(rows))
        eligible = np.ones(merit.shape, dtype=bool)
        long = sums > 0
        for turn in range(2 * _PARTS_A_SIDE):
            offered = merit * eligible
            best = offered.argmax(axis=1)
            found = np.where(offered[everyone, best] > 1e-12, sums[everyone, best], 0)
            eligible = ~eligible if turn else long != long[everyone, best, None]
            for own, chosen, value in zip(parts, best.tolist(), found.tolist(), strict=True):
                if value:
                    own.append(_Part(chosen, value**2, value > 0))
            start, stop = self.starts[best, None], self.stops[best, None] * (found != 0)[:, None]
            merit *= (self.stops <= start) | (self.starts >= stop)
        return parts

    def homes(self, rows: Floats) -> list[str | None]:
        """The group at the coarsest level that each row lies inside."""
        if not self.n_coarsest:
            return [None] * len(rows)
        coarsest = slice(1, 1 + self.n_coarsest)
        held = np.add.reduceat(rows**2, self.starts[coarsest], axis=1)
        inside = (held > _INSIDE * held.sum(axis=1, keepdims=True)) & (self.preference[coarsest] > 0)
        return [self.names[1 + row.index(True)] if True in row else None for row in inside.tolist()]

    def describe(self, parts: list[_Part], home: str | None) -> Label:
        major = [part for part in parts if part.share >= MINOR * parts[0].share]
        share = sum(part.share for part in major)
        if not major or (share < _LEANING and self.n_coarsest and not home):
            return Label("Mixed")
        if share < NAMED and self.n_coarsest:
            major = major[:2]
        common = self._common_group(major)
        if share >= NAMED and len(major) > 1:
            home = common
        elif not common:
            home = None
        long, short = (
            " + ".join(self.names[part.set].removeprefix(f"{home} / ") for part in major if part.long == side)
            for side in (True, False)
        )
        text = f"{long} vs {short}" if long and short else long or short
        if share < NAMED:
            return Label(f"{home}: mixed, led by {text}" if home else f"Mixed, led by {text}")
        sided = text if long else f"Short {text}"
        return Label(f"{home}: {sided}") if home else Label(sided, None if long else text)

    def _common_group(self, parts: list[_Part]) -> str | None:
        first, last = min(self.starts[part.set] for part in parts), max(self.stops[part.set] for part in parts)
        group = self.parents[parts[0].set]
        while self.starts[group] > first or self.stops[group] < last:
            group = self.parents[group]
        return self.names[group] if group else None


def _shapes(vectors: Floats, curves: Curves) -> dict[int, Label]:
    """Level, slope and curvature: the first components that cross zero never, once and twice along their curves."""
    leading = vectors[:, : 4 * len(SHAPES) * len(curves.names)]
    along = [leading[members] for members in curves.members]
    held = np.array([(part**2).sum(axis=0) for part in along])
    changes = np.array([sign_changes(part) for part in along])
    # A component concentrated in one or two of many maturities is not a shape of the curve.
    broad = np.array([np.abs(part).sum(axis=0) ** 2 / len(part) for part in along]) > 0.35 * held
    short_end = np.array([part[: (len(part) + 2) // 3].sum(axis=0) for part in along])
    names, found = np.array(curves.names), dict[Label, int]()
    for column, weights in enumerate(held.T):
        major = weights >= MINOR * weights.max()
        shape = changes[weights.argmax(), column]
        alike = major & (changes[:, column] == shape) & broad[:, column]
        if shape >= len(SHAPES) or weights[alike].sum() <= _INSIDE * weights.sum():
            continue
        if len(names) == 1:
            found.setdefault(Label(SHAPES[shape], shape=int(shape)), column)
        elif shape or alike.sum() == 1:
            long = short_end[:, column] > 0
            sides = [" + ".join(names[side]) for side in (alike & long, alike & ~long) if side.any()]
            found.setdefault(Label(f"{' vs '.join(sides)}: {SHAPES[shape]}"), column)
    return {column: name for name, column in found.items()}
