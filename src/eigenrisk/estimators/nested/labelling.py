"""Stage 5 gives the factors their names, roles, signs and units. The covariance stays as it is."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from eigenrisk.components.group_labels import label_inside
from eigenrisk.estimators.base import Estimate, Evidence
from eigenrisk.estimators.naming import names_and_signs, numbered
from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.loadings import Loadings
from eigenrisk.estimators.nested.risks import Risks
from eigenrisk.estimators.nested.styles import STYLES
from eigenrisk.findings import listing
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.parts import NO_PARENT, Role


def label(risks: Risks, found: Loadings, cleaned: Cleaned, evidence: Evidence) -> Estimate:
    """A factor's members load one on average, so loadings are betas. A style's are standardised ranks."""
    structure, forecast, n_found = risks.structure, risks.forecast, risks.forecast.structure.n_core
    n_added, n_local = structure.n_core - n_found, len(structure.local_variances)
    scores = np.insert(forecast.series, [n_found] * n_added, 0, axis=0).T
    roles = risks.roles + [Role.GROUP] * n_local
    parents = [0 if role == Role.CALIBRATION else NO_PARENT for role in risks.roles]
    if not evidence.named:
        names, parents = numbered(0, len(roles)), parents + [0] * n_local
        return Estimate(structure, names, scores, evidence.hierarchy, (), roles, parents, risks.term_structure)

    core, local = forecast.structure.core_loadings, structure.local_loadings
    names, signs = names_and_signs(core / np.sqrt(forecast.structure.diagonal)[:, None], evidence, long=True)
    names += ["Market (beta of one)"] * roles.count(Role.CALIBRATION)
    if risks.styles:
        names += STYLES
        structure = _given_to_styles(structure, scores, np.array(risks.roles), risks.styles.portfolios)
        scores[:, structure.n_core - len(STYLES) : structure.n_core] += found.residuals.T @ (
            risks.styles.portfolios * cleaned.scale[:, None]
        )
    assets = [str(asset) for asset in evidence.panel.assets.tolist()]
    inside, local_signs = label_inside(
        found.local, found.homes, found.hierarchy.levels if found.hierarchy else (), assets
    )
    names += inside + [f"Shared by {listing(sorted(assets[at] for at in members), 3)}" for members in forecast.twins]
    local_units = np.r_[local_signs, np.ones(len(forecast.twins))] * abs(local).sum(axis=0) / np.diff(local.indptr)
    units = np.r_[signs * np.abs(structure.core_loadings[:, :n_found]).mean(axis=0), np.ones(n_added), local_units]
    units[units == 0] = 1
    parents += _enclosing(found, structure.n_core) + [0] * len(forecast.twins)
    structure = structure.rescaled_factors(units)
    return Estimate(structure, names, scores * units, evidence.hierarchy, (), roles, parents, risks.term_structure)


def _given_to_styles(
    structure: FactorCovariance, scores: Floats, roles: NDArray[np.str_], portfolios: Floats
) -> FactorCovariance:
    """The same covariance, with the part of each statistical factor that lies along a style moved into that style.

    Otherwise a momentum book's risk would show under the names of whatever sectors have lately won. ``scores`` follow.
    """
    n_core, change = structure.n_core, np.eye(structure.n_core)
    change[np.ix_(roles == Role.STYLE, roles == Role.STATISTICAL)] = (
        portfolios.T @ structure.core_loadings[:, roles == Role.STATISTICAL]
    )
    scores[:, :n_core] = scores[:, :n_core] @ change.T
    loadings = structure.core_loadings @ (2 * np.eye(n_core) - change)  # its inverse
    return replace(structure, core_loadings=loadings, core_covariance=change @ structure.core_covariance @ change.T)


def _enclosing(found: Loadings, first: int) -> list[int]:
    """For each group's factor, the first factor of the nearest group around it that has one, or else the market."""
    parents, above = np.zeros(len(found.homes), dtype=np.intp), np.zeros(1, dtype=np.intp)
    for depth, level in enumerate(found.hierarchy.levels if found.hierarchy else ()):
        above, own = above[level.parents], np.flatnonzero(found.homes[:, 0] == depth)
        parents[own] = above[found.homes[own, 1]]
        groups, leading = np.unique(found.homes[own, 1], return_index=True)
        above[groups] = first + own[leading]
    return parents.tolist()
