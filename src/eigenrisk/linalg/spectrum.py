"""Eigenpairs of a structured covariance, by the cheapest exact route that its structure allows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import Block
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import gram_eigenpairs, lanczos_eigenpairs, suits_lanczos, symmetric_eigenpairs
from eigenrisk.linalg.grouped import GroupForm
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
    def __init__(self, form: GroupForm) -> None:
        factor_of = self._factor_of = form.factor_of
        self._blocks, self._direction = form.remainder.blocks, form.direction
        between, self._mixtures = symmetric_eigenpairs(form.between)

        parts = [between, *(np.linalg.eigvalsh(matrix)[:0:-1] for _, matrix in self._blocks)]
        sizes = [len(part) for part in parts]
        values = np.maximum(np.concatenate(parts), 0)
        order = np.argsort(values, stable=True, descending=True)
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


def spectrum(covariance: FactorCovariance, count: int | None = None) -> Spectrum:
    """At least the ``count`` largest eigenpairs (default: all) of a correlation matrix, less a low rank's zeros."""
    if form := covariance.group_form():
        return GroupSpectrum(form)
    if not covariance.remainder.diagonal.any() and not len(covariance.local_variances):
        return Eigenpairs(*gram_eigenpairs(covariance.core_root.T, count))
    if count is not None and suits_lanczos(covariance.size, count):
        return Eigenpairs(*lanczos_eigenpairs(covariance.multiply, covariance.size, count))
    require_room(
        covariance.size**2, f"Every component of {covariance.size:,} assets", "Ask for a few with n_components."
    )
    values, vectors = symmetric_eigenpairs(covariance.dense(), count)
    return Eigenpairs(np.maximum(values, 0), vectors)
