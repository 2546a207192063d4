"""Names and signs for factors that are eigenvectors, steady from one fit to the next."""

import numpy as np

from eigenrisk.estimators.base import Evidence
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.eigen import positive_signs
from eigenrisk.model.labels import distinct, label_components
from eigenrisk.model.risk_model import COMMON_BETA

_MOST_LABELLED = 30
"""Later eigenvectors are noise, and go by their rank."""
_SAME_FACTOR = 0.7
"""The cosine from which two fits' factors count as one; above 1 / sqrt(2), no factor could match two."""


def names_and_signs(vectors: Floats, evidence: Evidence) -> tuple[list[str], Floats]:
    """For ``vectors``, assets x factors: loadings over volatility, largest factor first."""
    assets = evidence.panel.assets
    signs = positive_signs(vectors, assets)
    leading = (vectors * signs)[:, :_MOST_LABELLED]
    names = label_components(leading / np.linalg.norm(leading, axis=0), assets, evidence.hierarchy)
    inherited = _inherited(vectors[:, :_MOST_LABELLED], evidence)
    # Inherited names come first, so that it is a newcomer that gets a number after a repeated name.
    order = [*inherited, *(column for column in range(len(names)) if column not in inherited)]
    for column, (name, sign) in inherited.items():
        names[column], signs[column] = name, sign
    for column, name in zip(order, distinct([names[column] for column in order]), strict=True):
        names[column] = name
    return [*names, *(f"PC{rank + 1}" for rank in range(len(names), vectors.shape[1]))], signs


def _inherited(vectors: Floats, evidence: Evidence) -> dict[int, tuple[str, float]]:
    """The previous model's name and sign, for each column that is clearly one of its factors."""
    previous = evidence.previous
    if previous is None:
        return {}
    rows = previous.assets.get_indexer(evidence.panel.assets)
    names = previous.factors[: min(previous.structure.n_core, _MOST_LABELLED)]
    earlier = previous.structure.core_loadings[:, : len(names)] / previous.standardised.volatility[:, None]
    cosines = matched_cosines(vectors[rows >= 0], earlier[rows[rows >= 0]][:, names != COMMON_BETA])
    return {new: (names[names != COMMON_BETA][old], np.sign(cosine)) for new, old, cosine in cosines}


def matched_cosines(new: Floats, old: Floats) -> list[tuple[int, int, float]]:
    lengths = np.outer(np.linalg.norm(new, axis=0), np.linalg.norm(old, axis=0))
    cosines = new.T @ old / np.where(lengths > 0, lengths, np.inf)
    return [(int(i), int(j), float(cosines[i, j])) for i, j in np.argwhere(np.abs(cosines) > _SAME_FACTOR)]
