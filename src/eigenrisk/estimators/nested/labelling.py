"""Stage 5 gives the factors their names, roles, signs and units. The covariance stays as it is."""

import numpy as np

from eigenrisk.components.group_labels import label_inside
from eigenrisk.estimators.base import Estimate, Evidence
from eigenrisk.estimators.naming import names_and_signs, numbered
from eigenrisk.estimators.nested.loadings import Loadings
from eigenrisk.estimators.nested.variances import Forecast
from eigenrisk.findings import listing
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.parts import NO_PARENT, Role


def label(structure: FactorCovariance, found: Loadings, forecast: Forecast, evidence: Evidence) -> Estimate:
    """``structure`` is the forecast's, after any calibration. Members load one on average, so loadings are betas."""
    n_core, n_added = forecast.structure.n_core, structure.n_core - forecast.structure.n_core
    scores = np.insert(forecast.series, [n_core] * n_added, 0, axis=0).T
    roles = [Role.MARKET, *[Role.STATISTICAL] * (n_core - 1), *[Role.CALIBRATION] * n_added]
    roles += [Role.GROUP] * len(structure.local_variances)
    parents = [NO_PARENT] * n_core + [0] * n_added
    if not evidence.named:
        parents += [0] * len(structure.local_variances)
        return Estimate(structure, numbered(0, len(roles)), scores, evidence.hierarchy, (), roles, parents)

    core, local = forecast.structure.core_loadings, structure.local_loadings
    names, signs = names_and_signs(core / np.sqrt(forecast.structure.diagonal)[:, None], evidence, long=True)
    assets = [str(asset) for asset in evidence.panel.assets.tolist()]
    inside, local_signs = label_inside(
        found.local, found.homes, found.hierarchy.levels if found.hierarchy else (), assets
    )
    names += ["Market (beta of one)"] * n_added + inside
    names += [f"Shared by {listing(sorted(assets[at] for at in members), 3)}" for members in forecast.twins]
    local_units = np.r_[local_signs, np.ones(len(forecast.twins))] * abs(local).sum(axis=0) / np.diff(local.indptr)
    units = np.r_[signs * np.abs(core).mean(axis=0), np.ones(n_added), local_units]
    units[units == 0] = 1
    parents += _enclosing(found, structure.n_core) + [0] * len(forecast.twins)
    return Estimate(structure.rescaled_factors(units), names, scores * units, evidence.hierarchy, (), roles, parents)


def _enclosing(found: Loadings, first: int) -> list[int]:
    """For each group's factor, the first factor of the nearest group around it that has one, or else the market."""
    parents, above = np.zeros(len(found.homes), dtype=np.intp), np.zeros(1, dtype=np.intp)
    for depth, level in enumerate(found.hierarchy.levels if found.hierarchy else ()):
        above, own = above[level.parents], np.flatnonzero(found.homes[:, 0] == depth)
        parents[own] = above[found.homes[own, 1]]
        groups, leading = np.unique(found.homes[own, 1], return_index=True)
        above[groups] = first + own[leading]
    return parents.tolist()
