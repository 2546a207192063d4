"""Gives the factors their names, signs and units, and packs them into one covariance."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from eigenrisk.errors import listing
from eigenrisk.estimators.base import Estimate, Evidence
from eigenrisk.estimators.naming import names_and_signs
from eigenrisk.estimators.nested.factors import Factors, GroupFactors
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.estimators.nested.variances import minor_variances
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import positive_signs
from eigenrisk.model.group_labels import label_inside


class Local(NamedTuple):
    """One factor with a few members, on the cleaned scale."""

    name: str
    members: Integers
    loadings: Floats
    series: Floats
    variance: float


def group_locals(
    groups: list[GroupFactors], recency: Recency, assets: list[str], hierarchy: Hierarchy | None
) -> list[Local]:
    local: list[Local] = []
    for depth, group, members, (loadings, series) in groups:
        names = [assets[member] for member in members.tolist()]
        signs = positive_signs(loadings, names)
        finer = hierarchy.levels[depth + 1 :] if hierarchy else ()
        for vector, path, variance in zip(
            (loadings * signs).T, series * signs[:, None], minor_variances(series, recency), strict=True
        ):
            local.append(Local(label_inside(group, vector, members, names, finer), members, vector, path, variance))
    return local


def twin_locals(shared: list[tuple[Integers, Factors]], assets: list[str]) -> list[Local]:
    return [
        Local(
            f"Shared by {listing(sorted(assets[member] for member in members), 3)}",
            members,
            loadings[:, 0],
            series[0],
            1,
        )
        for members, (loadings, series) in shared
        if loadings.any()
    ]


def assembled(
    strong: Factors,
    strong_covariance: Floats,
    weak: Factors,
    local: list[Local],
    remainder: BlockDiagonal,
    recency: Recency,
    scale: Floats,
    evidence: Evidence,
) -> Estimate:
    """In the returns' own unit. Each factor's members load one in absolute value on average, so loadings are betas."""
    core = np.hstack([strong.loadings, weak.loadings])
    covariance = linalg.block_diag(strong_covariance, np.diag(minor_variances(weak.series, recency)))
    sizes = np.array([len(factor.members) for factor in local], dtype=np.intp)
    entries = np.concatenate([np.zeros(0), *(factor.loadings for factor in local)])
    rows = np.concatenate([sizes[:0], *(factor.members for factor in local)])
    loadings = sparse.csc_array((entries, rows, np.r_[0, sizes.cumsum()]), shape=(len(core), len(local)))
    structure = FactorCovariance(core, covariance, loadings, np.array([factor.variance for factor in local]), remainder)
    names, signs = names_and_signs(core / np.sqrt(structure.diagonal)[:, None], evidence)

    units = np.r_[signs * (scale @ np.abs(core)) / len(core), scale @ abs(loadings) / sizes]
    units[units == 0] = 1
    series = np.vstack([strong.series, weak.series, *(factor.series for factor in local)])
    names += [factor.name for factor in local]
    return Estimate(structure.scaled(scale).rescaled_factors(units), names, series.T * units, evidence.hierarchy)
