"""Eigenpairs of a structured covariance, by the cheapest exact route that its structure allows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import Block
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import gram_eigenpairs, lanczos_eigenpairs, suits_lanczos, symmetric_eigenpairs
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.threads import one_thread

BETWEEN = -1


class Spectrum(Protocol):
    """Eigenvalues, largest first. Eigenvectors, which take far more room, come on request."""

    @property
    def values(self) -> Floats: ...

    def vectors(self, count: int) -> Floats:
        """The first ``count`` eigenvectors, as columns."""


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    values: Floats
    columns: Floats

    def vectors(self, count: int) -> Floats:
        return self.columns[:, :count]


class GroupSpectrum:
    """HPCA's closed form: each factor loads on one block, along that block's null vector.

    The factors then span an invariant subspace, which holds the components between groups, and every other
    component is an eigenvector of one block. ``home`` is each component's factor, or ``BETWEEN``.
    """

    @one_thread()
    def __init__(self, covariance: FactorCovariance, factor_of: Integers) -> None:
        self._blocks = covariance.remainder.blocks
        self._factor_of = factor_of
        beta = covariance.core_loadings[np.arange(covariance.size), factor_of]
        length = np.sqrt(np.bincount(factor_of, beta**2))
        self._direction = beta / length[factor_of]
        between, self._mixtures = symmetric_eigenpairs(covariance.core_covariance * np.outer(length, length))

        parts = [between, *(np.linalg.eigvalsh(matrix)[:0:-1] for _, matrix in self._blocks)]
        sizes = [len(part) for part in parts]
        values = np.maximum(np.concatenate(parts), 0)
        order = np.argsort(-values, kind="stable")
        self.values: Floats = values[order]
        self._source = np.repeat(np.arange(len(parts)) - 1, sizes)[order]
        self.home: Integers = np.array([*(factor_of[members[0]] for members, _ in self._blocks), BETWEEN])[self._source]

    @one_thread()
    def vectors(self, count: int) -> Floats:
        size = len(self._direction)
        require_room(size * count, f"{count:,} components of {size:,} assets", "Ask for a few with n_components.")
        vectors, sources = np.zeros((size, count)), self._source[:count]
        for source in np.unique(sources):
            columns = np.flatnonzero(sources == source)
            if source == BETWEEN:
                vectors[:, columns] = self._direction[:, None] * self._mixtures[self._factor_of, : len(columns)]
            else:
                block = self._blocks[source]
                vectors[np.ix_(block.members, columns)] = self._inside(block, len(columns))
        return vectors

    def _inside(self, block: Block, count: int) -> Floats:
        # Pushing the factor's direction below zero keeps it apart from any other null vector of the block.
        direction = self._direction[block.members]
        return symmetric_eigenpairs(block.matrix - np.outer(direction, direction), count)[1]


def _factor_of_each_asset(covariance: FactorCovariance) -> Integers | None:
    """Each asset's only factor, if the covariance has the form that ``GroupSpectrum`` needs."""
    loadings, remainder = covariance.core_loadings, covariance.remainder
    loaded = loadings != 0
    if len(covariance.local_variances) or loaded.sum(axis=1).max() != 1 or not loaded.any(axis=0).all():
        return None
    factor_of, beta = loaded.argmax(axis=1), loadings.sum(axis=1)
    for members, _ in remainder.blocks:
        factor_of[members] = factor_of[members].max()  # a member's beta may be exactly zero
    n_parts = covariance.size - sum(len(members) - 1 for members, _ in remainder.blocks)
    if n_parts != covariance.n_core or loaded[np.arange(covariance.size), factor_of].sum() != loaded.sum():
        return None
    in_null_space = np.abs(remainder.multiply(beta)).max() <= 1e-10 * covariance.diagonal.max() ** 1.5
    return factor_of if in_null_space else None


def spectrum(covariance: FactorCovariance, count: int | None = None) -> Spectrum:
    """At least the ``count`` largest eigenpairs (default: all), less any that a low rank makes zero."""
    factor_of = _factor_of_each_asset(covariance)
    if factor_of is not None:
        return GroupSpectrum(covariance, factor_of)
    if not covariance.remainder.diagonal.any() and not len(covariance.local_variances):
        return Eigenpairs(*gram_eigenpairs(covariance.core_root.T, count))
    if count is not None and suits_lanczos(covariance.size, count):
        return Eigenpairs(*lanczos_eigenpairs(covariance.multiply, covariance.size, count))
    require_room(
        covariance.size**2, f"Every component of {covariance.size:,} assets", "Ask for a few with n_components."
    )
    values, vectors = symmetric_eigenpairs(covariance.dense(), count)
    return Eigenpairs(np.maximum(values, 0), vectors)
