"""Names and signs for statistical factors, steady from one fit to the next."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.components.labels import label_components
from eigenrisk.components.matching import best_partners, cosines_between
from eigenrisk.data.names import distinct
from eigenrisk.estimators.base import Estimate, Evidence
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import positive_signs
from eigenrisk.model.parts import Role
from eigenrisk.model.risk_model import RiskModel

_MOST_LABELLED = 40
"""Later eigenvectors are noise, and go by their rank."""
_SAME_FACTOR = 0.7
"""The cosine from which two fits' factors can count as one."""
_SAME_RETURNS, _FEWEST_SHARED_DATES = 0.7, 20
"""Their returns must be as alike, on the dates that both have."""


def names_and_signs(vectors: Floats, evidence: Evidence, *, long: bool = False) -> tuple[list[str], Floats]:
    """For ``vectors``, assets x factors: loadings over volatility, largest factor first.

    ``long`` turns a factor that is only short, as a short exposure to "Short Energy" is a double negative.
    """
    if not evidence.named:
        return numbered(0, vectors.shape[1]), np.ones(vectors.shape[1])
    signs, assets = positive_signs(vectors, evidence.panel.assets), evidence.panel.assets
    labels = label_components((vectors * signs)[:, :_MOST_LABELLED], assets, evidence.hierarchy)
    signs[: len(labels)] *= [-1 if long and label.opposite else 1 for label in labels]
    names = [label.opposite if long and label.opposite else label.text for label in labels]
    return names + numbered(len(names), vectors.shape[1]), signs


def numbered(start: int, stop: int) -> list[str]:
    return [f"PC{rank + 1}" for rank in range(start, stop)]


def continued(estimate: Estimate, evidence: Evidence) -> Estimate:
    """The same covariance, with the previous model's name and sign on each factor that is clearly one of its own."""
    previous, structure = evidence.previous, estimate.structure
    if previous is None:
        return estimate
    rows = previous.assets.get_indexer(evidence.panel.assets)
    shared = np.flatnonzero(rows >= 0)
    names, signs, earlier_names = list(estimate.factors), np.ones(structure.n_factors), previous.factors.tolist()
    # A market or a style is the same factor by definition, however its members change.
    fixed = np.resize(np.isin(np.asarray(estimate.roles, dtype=str), [Role.MARKET, Role.STYLE]), len(names))
    if estimate.hierarchy:  # and so is a group's own move
        fixed |= np.isin(names, [name for level in estimate.hierarchy.levels for name in level.names])
    inherited, alike = fixed.copy(), _score_correlations(estimate, evidence, previous)
    for new, old, sign in _matches(structure.subset(shared), previous.structure.subset(rows[shared])):
        styles = previous.roles[old] == Role.STYLE or (estimate.roles and estimate.roles[new] == Role.STYLE)
        if not styles and not sign * alike(new, old) < _SAME_RETURNS:
            names[new], signs[new], inherited[new] = earlier_names[old], sign, True
    # A newcomer must not pass for an earlier factor, so it gets a number after any name that was in use.
    kept, newcomers = np.flatnonzero(inherited).tolist(), np.flatnonzero(~inherited).tolist()
    in_use = distinct([names[column] for column in kept])
    retired = [name for name, role in zip(earlier_names, previous.roles, strict=True) if role != Role.CALIBRATION]
    taken = list(dict.fromkeys([*in_use, *retired]))
    fresh = distinct([*taken, *(names[column] for column in newcomers)])[len(taken) :]
    for column, name in zip(kept + newcomers, in_use + fresh, strict=True):
        names[column] = name
    return replace(estimate, structure=structure.rescaled_factors(signs), factors=names, scores=estimate.scores * signs)


def _score_correlations(estimate: Estimate, evidence: Evidence, previous: RiskModel) -> Callable[[int, int], float]:
    """Of a new factor's returns with an earlier one's. NaN where they share too few dates, or one has none."""
    dated = (
        isinstance(evidence.panel.dates, pd.DatetimeIndex)
        and evidence.panel.dates.dtype.kind == previous.history.dates.dtype.kind
    )
    rows = previous.history.dates.get_indexer(evidence.panel.dates) if dated else np.full(len(estimate.scores), -1)
    if (rows >= 0).sum() < _FEWEST_SHARED_DATES:
        return lambda new, old: np.nan
    sides = (estimate.scores[rows >= 0], previous.scores[rows[rows >= 0]])
    one, other = ((side - side.mean(axis=0)) / np.where(side.any(axis=0), side.std(axis=0), np.nan) for side in sides)
    return lambda new, old: float(one[:, new] @ other[:, old]) / len(one)


def _matches(new: FactorCovariance, old: FactorCovariance) -> list[tuple[int, int, float]]:
    """Pairs of factors that are alike, with the sign of their cosine."""
    if not new.size:
        return []
    new, old = new.correlation(), old.correlation()
    core = _nearest(*(sparse.csc_array(side.core_loadings[:, :_MOST_LABELLED]) for side in (new, old)))
    local = _nearest(new.local_loadings, old.local_loadings)
    return [*core, *((new.n_core + i, old.n_core + j, sign) for i, j, sign in local)]


def _nearest(new: sparse.csc_array, old: sparse.csc_array) -> list[tuple[int, int, float]]:
    cosines = sparse.csr_array(cosines_between(new, old))
    rows, columns = best_partners(cosines, _SAME_FACTOR)
    signs = np.sign(cosines[rows, columns]).tolist() if len(rows) else []
    return list(zip(rows.tolist(), columns.tolist(), signs, strict=True))
