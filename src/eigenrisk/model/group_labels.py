"""Names for factors that live inside one group. A model has thousands, so each is named in a few array steps."""

from collections.abc import Sequence

import numpy as np

from eigenrisk.hierarchy.levels import UNLABELLED, Level
from eigenrisk.linalg.arrays import Floats, Integers

_NAMED = 0.5
"""The share of a factor's squared loadings that its name must account for, as with components."""
_MINOR = 0.2


def label_inside(group: str, loadings: Floats, members: Integers, assets: list[str], finer: Sequence[Level]) -> str:
    """The group's own name if its members move as one; else a spread of subgroups or of assets; else "mixed"."""
    unit = loadings / np.sqrt(loadings @ loadings)
    if unit.sum() ** 2 >= _NAMED * len(unit):
        return group
    for level in finer:
        codes = level.codes[members]
        first = int(codes.min())  # a group's descendants are numbered in a row
        sizes = np.bincount(codes - first)
        if 1 < len(sizes) < len(members):
            names = [name.rpartition(" / ")[2] for name in level.names[first : first + len(sizes)]]
            spread = _spread(np.bincount(codes - first, unit) / np.sqrt(sizes), names, 1)
            if spread and UNLABELLED not in spread:
                return f"{group}: {spread}"
    return f"{group}: {_spread(unit, assets, 2) or 'mixed'}"


def _spread(parts: Floats, names: list[str], most_a_side: int) -> str | None:
    """The largest longs against the largest shorts, if their squares add up to enough."""
    order = np.argsort(parts).tolist()
    ends = sorted({*order[:most_a_side], *order[-most_a_side:]}, key=names.__getitem__)
    values = parts[ends].tolist()
    least = _MINOR * max(value**2 for value in values)
    major = [(names[end], value) for end, value in zip(ends, values, strict=True) if value**2 >= least]
    if sum(value**2 for _, value in major) < _NAMED:
        return None
    long, short = (" + ".join(name for name, value in major if value * side > 0) for side in (1, -1))
    return f"{long} vs {short}" if long and short else long or f"Short {short}"
