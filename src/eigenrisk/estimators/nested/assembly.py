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
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal, rescaled
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.group_labels import label_inside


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
    assets: list[str],
    levels: tuple[Level, ...],
) -> Local:
    """The groups' factors, coarse to fine and in the order of their names, and then the twins'."""
    twins = [(members, shared) for members, shared in twins if shared.loadings.any()]
    series = np.vstack([np.zeros((0, len(recency.slow))), *(each.series for each in groups)])
    homes = np.array([(each.depth, group) for each in groups for group in each.groups.tolist()], int).reshape(-1, 2)
    order = np.lexsort(homes.T[::-1])
    loadings = _columns([(each.members, each.loadings) for each in groups], len(assets))[:, order]
    names, signs = label_inside(loadings, homes[order], levels, assets)
    names += [f"Shared by {listing(sorted(assets[at] for at in members), 3)}" for members, _ in twins]
    shared = _columns([(members[None], factor.loadings.T) for members, factor in twins], len(assets))
    return Local(
        names,
        sparse.hstack([rescaled(loadings, columns=signs), shared], format="csc"),
        np.vstack([series[order] * signs[:, None], *(factor.series for _, factor in twins)]),
        np.r_[minor_variances(series, recency)[order], np.ones(len(twins))],
    )


def _columns(parts: list[tuple[Integers, Floats]], n_assets: int) -> sparse.csc_array:
    """From pairs of factors x members: who they are, padded with -1, and their loadings."""
    none = np.zeros(0, dtype=np.intp)
    rows = np.concatenate([none, *(members[members >= 0] for members, _ in parts)])
    entries = np.concatenate([np.zeros(0), *(loadings[members >= 0] for members, loadings in parts)])
    sizes = np.concatenate([none, *((members >= 0).sum(axis=1) for members, _ in parts)])
    return sparse.csc_array((entries, rows, np.r_[0, sizes.cumsum()]), shape=(n_assets, len(sizes)))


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
    covariance = linalg.block_diag(strong_covariance, np.diag(minor_variances(weak.series, recency)))
    structure = FactorCovariance(core, covariance, local.loadings, local.variances, remainder)
    names, signs = names_and_signs(core / np.sqrt(structure.diagonal)[:, None], evidence)
    # A short exposure to "Short Energy" would be a double negative.
    signs *= [-1 if name.startswith("Short ") and name not in evidence.panel.assets else 1 for name in names]
    names = [name if name in evidence.panel.assets else name.removeprefix("Short ") for name in names]
    members = np.diff(local.loadings.indptr)
    units = np.r_[signs * (scale @ np.abs(core)) / len(core), abs(local.loadings).T @ scale / members]
    units[units == 0] = 1
    scores = np.vstack([strong.series, weak.series, local.series]).T * units
    return Estimate(structure.scaled(scale).rescaled_factors(units), names + local.names, scores, evidence.hierarchy)
