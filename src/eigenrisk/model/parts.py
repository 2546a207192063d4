"""What a model is made of: all that its file holds."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenrisk.data.panel import Panel
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.term_structure import TermStructure


class Role(StrEnum):
    """What a factor stands for. Code goes by this, and never by a factor's name or position."""

    MARKET = auto()
    STATISTICAL = auto()
    GROUP = auto()
    STYLE = auto()
    OUTSIDE = auto()
    CURRENCY = auto()
    CALIBRATION = auto()
    """The error in its parent's loadings. It has no returns of its own, and its risk counts as its parent's."""


NO_PARENT = -1


def follow_the_market(roles: Sequence[str] | NDArray[np.str_]) -> Flags:
    """The factors whose variance moves with the market's. An error in betas is as large as the market's moves."""
    return np.isin(roles, [Role.MARKET, Role.CALIBRATION])


@dataclass(frozen=True, eq=False, repr=False)
class ModelParts:
    structure: FactorCovariance
    factors: pd.Index
    roles: NDArray[np.str_]
    """Each factor's `Role`."""
    parents: Integers
    """The position of the factor that each one is nested in, or ``NO_PARENT``."""
    history: Panel
    """The returns that it was fitted on, with the notes made on the way."""
    scores: Floats
    """Dates x factors: the returns of the factors' portfolios, not centred."""
    hierarchy: Hierarchy | None
    estimator: str
    settings: Mapping[str, Hashable]
    term_structure: TermStructure | None = None
    """None where the forecast is the same at every horizon."""
