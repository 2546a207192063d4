"""Gives the factors their names, signs and units, and packs them into one covariance."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from eigenrisk.components.group_labels import label_inside
from eigenrisk.estimators.base import Estimate, Evidence
from eigenrisk.estimators.naming import names_and_signs, numbered
from eigenrisk.estimators.nested.factors import Factors, GroupFactors
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.estimators.nested.variances import minor_variances
from eigenrisk.findings import listing
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal, bordered, rescaled
from eigenrisk.linalg.covariance import FactorCovariance


class Local(NamedTuple):
    """Factors with a few members each, on the cleaned scale."""

    names: list[str]
    loadings: sparse.csc_array
    series: Floats
    variances: Floats


def local_factors(
    groups: list[GroupFactors],
    twins: list[tuple[Integers, Factors]],
    recency: Recency,
    evidence: Evidence,
    levels: tuple[Level, ...],
) -> Local:
    """The groups' factors and then the twins'. Named ones run from coarse to fine, in the order of their groups."""
    twins = [(members, shared) for members, shared in twins if shared.loadings.any()]
    parts = [(each.members, each.loadings) for each in groups] + [(at[None], each.loadings.T) for at, each in twins]
    loadings = _columns(parts, len(evidence.panel.assets))
    series = np.vstack(
        [np.zeros((0, len(recency.slow))), *(each.series for each in groups), *(each.series for _, each in twins)]
    )
    n_grouped = len(series) - len(twins)
    variances = np.r_[minor_variances(series[:n_grouped], recency), np.ones(len(twins))]
    if not evidence.named:
        return Local([], loadings, series, variances)
    assets = [str(asset) for asset in evidence.panel.assets.tolist()]
    homes = np.array([(each.depth, group) for each in groups for group in each.groups.tolist()], int).reshape(-1, 2)
    order = np.lexsort(homes.T[::-1])
    names, signs = label_inside(loadings[:, order], homes[order], levels, assets)
    names += [f"Shared by {listing(sorted(assets[at] for at in members), 3)}" for members, _ in twins]
    order, signs = np.r_[order, n_grouped : len(series)], np.r_[signs, np.ones(len(twins))]
    return Local(names, rescaled(loadings[:, order], columns=signs), series[order] * signs[:, None], variances[order])


def _columns(parts: list[tuple[Integers, Floats]], n_assets: int) -> sparse.csc_array:
    """From pairs of factors x members: who they are, padded with -1, and their loadings."""
    rows = np.concatenate([np.zeros(0, dtype=np.intp), *(members.ravel() for members, _ in parts)])
    entries = np.concatenate([np.zeros(0), *(loadings.ravel() for _, loadings in parts)])
    ends = np.repeat([0, *(at.shape[1] for at, _ in parts)], [1, *(len(at) for at, _ in parts)]).cumsum()
    real = rows >= 0
    return sparse.csc_array((entries[real], rows[real], np.r_[0, real.cumsum()][ends]), shape=(n_assets, len(ends) - 1))


def assembled(
    strong: Factors,
    strong_covariance: Floats,
    weak: Factors,
    local: Local,
    remainder: BlockDiagonal,
    recency: Recency,
    scale: Floats,
    evidence: Evidence,
) -> Estimate:
    """In the returns' own unit. Each factor's members load one in absolute value on average, so loadings are betas."""
    core = np.hstack([strong.loadings, weak.loadings])
    covariance = bordered(strong_covariance, minor_variances(weak.series, recency))
    scores = np.vstack([strong.series, weak.series, local.series]).T
    structure = FactorCovariance(core, covariance, local.loadings, local.variances, remainder)
    if not evidence.named:
        return Estimate(structure.scaled(scale), numbered(0, structure.n_factors), scores, evidence.hierarchy)
    names, signs = names_and_signs(core / np.sqrt(structure.diagonal)[:, None], evidence)
    # A short exposure to "Short Energy" would be a double negative.
    signs *= [-1 if name.startswith("Short ") and name not in evidence.panel.assets else 1 for name in names]
    names = [name if name in evidence.panel.assets else name.removeprefix("Short ") for name in names]
    members = np.diff(local.loadings.indptr)
    units = np.r_[signs * (scale @ np.abs(core)) / len(core), abs(local.loadings).T @ scale / members]
    units[units == 0] = 1
    structure = structure.scaled(scale).rescaled_factors(units)
    return Estimate(structure, names + local.names, scores * units, evidence.hierarchy)
