"""Names and signs for factors that live inside one group. A model has thousands, so all are read at once."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from eigenrisk.components.labels import MINOR, NAMED
from eigenrisk.hierarchy.levels import UNLABELLED, Level
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import rescaled


def label_inside(
    loadings: sparse.csc_array, homes: Integers, levels: Sequence[Level], assets: list[str]
) -> tuple[list[str], Floats]:
    """For ``loadings``, assets x factors, and each factor's level and group in ``homes``, factors x 2.

    A factor whose members move as one takes its group's name. Failing that it is a spread of subgroups, or of assets,
    or else mixed. Its sign makes it long the first part of its name.
    """
    if not len(homes):
        return [], np.zeros(0)
    starts = loadings.indptr[:-1]
    unit = rescaled(loadings, columns=np.add.reduceat(loadings.data**2, starts) ** -0.5)
    sums = np.add.reduceat(unit.data, starts)
    signs, spreads = np.where(sums < 0, -1.0, 1.0), dict[int, str]()
    unnamed = sums**2 < NAMED * np.diff(unit.indptr)
    everyone = Level(np.arange(len(assets)), tuple(assets), np.zeros(0, dtype=np.intp))
    for depth, level in enumerate([*levels[1:], everyone], 1):
        columns = np.flatnonzero(unnamed & (homes[:, 0] < depth))
        sizes, places = np.bincount(level.codes), np.arange(len(assets) + 1)
        means = sparse.csc_array((sizes[level.codes] ** -0.5, level.codes, places), shape=(len(sizes), len(assets)))
        parts = sparse.csc_array(means @ unit[:, columns])
        for at, ends, values in _large_ends(parts, 2 if level is everyone else 1):
            names = [level.names[end] if level is everyone else level.names[end].rpartition(" / ")[2] for end in ends]
            if UNLABELLED not in names and (level is everyone or sizes[ends].max() > 1):
                column = int(columns[at])
                spreads[column], signs[column] = _spread(names, values)
                unnamed[column] = False
    spreads |= dict.fromkeys(np.flatnonzero(unnamed).tolist(), "mixed")
    groups = [levels[depth].names[group] for depth, group in homes.tolist()]
    return [f"{group}: {spreads[at]}" if at in spreads else group for at, group in enumerate(groups)], signs


def _large_ends(parts: sparse.csc_array, a_side: int) -> list[tuple[int, list[int], list[float]]]:
    """The columns that their largest longs and shorts account for, with the rows and values of those."""
    counts = np.diff(parts.indptr)
    order = np.lexsort((parts.data, np.repeat(np.arange(len(counts)), counts)))
    steps = np.r_[0:a_side, -a_side:0]
    places = np.where(steps < 0, counts[:, None] + steps, steps)
    entries = order[parts.indptr[:-1, None] + np.clip(places, 0, counts[:, None] - 1)]
    values = parts.data[entries] * ((places >= 0) & (places < counts[:, None]))
    values *= (values > 0) == (steps < 0)
    values *= values**2 >= MINOR * (values**2).max(axis=1, keepdims=True)
    named = np.flatnonzero((values**2).sum(axis=1) >= NAMED).tolist()
    rows, large = parts.indices[entries], values != 0
    return [(at, rows[at, large[at]].tolist(), values[at, large[at]].tolist()) for at in named]


def _spread(names: list[str], values: list[float]) -> tuple[str, float]:
    """The side with the first name in the alphabet is long."""
    ranked = sorted(zip(names, values, strict=True))
    sign = 1.0 if ranked[0][1] > 0 else -1.0
    sides = (" + ".join(name for name, value in ranked if value * sign * side > 0) for side in (1, -1))
    return " vs ".join(filter(None, sides)), sign
