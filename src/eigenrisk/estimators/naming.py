"""Names and signs for statistical factors, steady from one fit to the next."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from eigenrisk.components.labels import label_components
from eigenrisk.components.matching import best_partners, cosines_between
from eigenrisk.data.names import distinct
from eigenrisk.estimators.base import Estimate, Evidence
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import positive_signs

_MOST_LABELLED = 40
"""Later eigenvectors are noise, and go by their rank."""
_SAME_FACTOR = 0.7
"""The cosine from which two fits' factors can count as one."""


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
    inherited = np.zeros(len(names), dtype=bool)
    for new, old, sign in _matches(structure.subset(shared), previous.structure.subset(rows[shared])):
        names[new], signs[new], inherited[new] = earlier_names[old], sign, True
    # Inherited names go first, so that it is a newcomer that gets a number after a repeated name.
    order = np.argsort(~inherited, stable=True).tolist()
    for column, name in zip(order, distinct([names[column] for column in order]), strict=True):
        names[column] = name
    return replace(estimate, structure=structure.rescaled_factors(signs), factors=names, scores=estimate.scores * signs)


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
