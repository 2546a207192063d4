"""Short names for components, read from their loadings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats


def label_components(
    vectors: Floats, assets: pd.Index, hierarchy: Hierarchy | None, homes: Sequence[str | None] | None = None
) -> list[str]:
    """One label for each column of ``vectors``, assets x components, largest component first."""
    return [f"{assets[np.argmax(vector)]} vs {assets[np.argmin(vector)]}" for vector in vectors.T]


def distinct(labels: Sequence[str]) -> list[str]:
    """The labels, with a number after any that repeats an earlier one."""
    taken: dict[str, None] = {}
    for label in labels:
        name, number = label, 1
        while name in taken:
            number += 1
            name = f"{label} ({number})"
        taken[name] = None
    return list(taken)
