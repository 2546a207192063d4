"""Gives the factors their names, signs and units, and packs them into one covariance."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.estimators.nested.factors import GroupFactors
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import positive_signs
from eigenrisk.model.labels import label_components

_ONE_SIDED = 0.5
"""The share of a factor that equal loadings must reproduce, for it to go by its group's name alone."""


class Local(NamedTuple):
    """One factor with a few members, in the returns' own unit."""

    name: str
    members: Integers
    loadings: Floats
    series: Floats
    variance: float


def group_locals(
    found: GroupFactors, variances: Floats, scale: Floats, assets: pd.Index, hierarchy: Hierarchy
) -> list[Local]:
    depth, group, members, (loadings, series) = found
    signs = positive_signs(loadings, assets[members])
    loadings = loadings * signs
    names = [group] * len(signs)
    spreads = np.flatnonzero(loadings.sum(axis=0) ** 2 < _ONE_SIDED * len(members) * (loadings**2).sum(axis=0))
    if len(spreads):
        finer = Hierarchy(hierarchy.frame.iloc[members, depth + 1 : depth + 2])
        labels = label_components(loadings[:, spreads], assets[members], finer)
        for column, label in zip(spreads, labels, strict=True):
            names[column] = f"{group}: {label.replace('Mixed', 'mixed', 1).replace(f'{group} / ', '')}"
    loadings *= scale[members, None]
    return [
        Local(name, members, loadings[:, column], signs[column] * series[column], variances[column])
        for column, name in enumerate(names)
    ]


def packed(core: Floats, covariance: Floats, local: list[Local], remainder: BlockDiagonal) -> FactorCovariance:
    entries = np.concatenate([np.zeros(0), *(factor.loadings for factor in local)])
    rows = np.concatenate([np.zeros(0, dtype=np.intp), *(factor.members for factor in local)])
    starts = np.cumsum([0, *(len(factor.members) for factor in local)])
    loadings = sparse.csc_array((entries, rows, starts), shape=(len(core), len(local)))
    return FactorCovariance(core, covariance, loadings, np.array([factor.variance for factor in local]), remainder)


def beta_units(structure: FactorCovariance) -> Floats:
    """Each factor's mean absolute loading among its members. In that unit, loadings read as betas."""
    local = structure.local_loadings
    units = np.r_[np.abs(structure.core_loadings).mean(axis=0), abs(local).sum(axis=0) / np.diff(local.indptr)]
    return np.where(units > 0, units, 1)
