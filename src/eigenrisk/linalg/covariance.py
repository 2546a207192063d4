"""The structured covariance that every estimator ends in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import Block, BlockDiagonal, rescaled
from eigenrisk.linalg.grouped import GroupForm, group_form, one_factor_each
from eigenrisk.linalg.inverse import Cholesky, Grouped, Inverse, woodbury
from eigenrisk.linalg.look_through import LookThrough, Remainder, holdings, looking_through
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.threads import one_thread

_DENSE_UP_TO = 150


@dataclass(frozen=True, eq=False)
class FactorCovariance:
    """``loadings @ factor_covariance @ loadings.T + remainder``, both terms positive semidefinite.

    Core factors come first and may be correlated. Local factors follow: there may be thousands, each with a few
    members and uncorrelated with every other factor. Vectors are (assets,) or (assets, portfolios).
    """

    core_loadings: Floats
    core_covariance: Floats
    local_loadings: sparse.csc_array
    local_variances: Floats
    remainder: Remainder

    @classmethod
    def of(cls, loadings: Floats, factor_covariance: Floats, remainder: Remainder) -> Self:
        """A covariance without local factors."""
        return cls(loadings, factor_covariance, sparse.csc_array((len(loadings), 0)), np.zeros(0), remainder)

    @property
    def size(self) -> int:
        return len(self.core_loadings)

    @property
    def n_core(self) -> int:
        return len(self.core_covariance)

    @property
    def n_factors(self) -> int:
        return self.n_core + len(self.local_variances)

    @property
    def factor_variances(self) -> Floats:
        return np.concatenate([self.core_covariance.diagonal(), self.local_variances])

    def exposures(self, weights: Floats) -> Floats:
        """``loadings.T @ weights``."""
        return np.concatenate([self.core_loadings.T @ weights, self._local_rows @ weights])

    def factor_multiply(self, exposures: Floats) -> Floats:
        """``factor_covariance @ exposures``."""
        core, local = exposures[: self.n_core], exposures[self.n_core :]
        return np.concatenate([self.core_covariance @ core, (self.local_variances * local.T).T])

    def response(self, factor_moves: Floats) -> Floats:
        """``loadings @ factor_moves``."""
        moves: Floats = self.core_loadings @ factor_moves[: self.n_core]
        moves += self.local_loadings @ factor_moves[self.n_core :]
        return moves

    def multiply(self, x: Floats) -> Floats:
        return self.response(self.factor_multiply(self.exposures(x))) + self.remainder.multiply(x)

    def variance(self, weights: Floats) -> Floats:
        """The variance of each portfolio; rounding cannot take it below zero."""
        return np.asarray(np.maximum((weights * self.multiply(weights)).sum(axis=0), 0))

    def solve(self, x: Floats) -> Floats:
        """Raises ``SingularMatrixError`` where there is no inverse. A singular remainder alone is no obstacle."""
        scale = np.sqrt(self.diagonal)
        with one_thread():
            solved: Floats = (self._correlation_inverse.solve((x.T / scale).T).T / scale).T
        return solved

    def log_determinant(self) -> float:
        return self._correlation_inverse.log_determinant + float(np.log(self.diagonal).sum())

    @cached_property
    def diagonal(self) -> Floats:
        if one_factor_each(self.core_loadings):
            core = np.einsum("ij,ij,j->i", self.core_loadings, self.core_loadings, self.core_covariance.diagonal())
        else:
            core = np.einsum("ij,ij->i", self.core_root, self.core_root)
        return np.asarray(
            core + np.bincount(self.local_root.indices, self.local_root.data**2, self.size) + self.remainder.diagonal
        )

    @cached_property
    def core_root(self) -> Floats:
        """Loadings on uncorrelated core factors of unit variance."""
        variances = self.core_covariance.diagonal()
        scale = np.sqrt(variances)
        if np.count_nonzero(self.core_covariance) == np.count_nonzero(variances):
            return self.core_loadings * scale
        # Factors differ in scale by orders of magnitude, and their correlations do not.
        unit = np.where(scale > 0, scale, 1)
        values, vectors = np.linalg.eigh(self.core_covariance / np.outer(unit, unit))
        return np.asarray(self.core_loadings @ (scale[:, None] * vectors * np.sqrt(np.maximum(values, 0))))

    @cached_property
    def local_root(self) -> sparse.csc_array:
        """Loadings on local factors of unit variance."""
        return rescaled(self.local_loadings, columns=np.sqrt(self.local_variances))

    def root(self) -> sparse.csc_array:
        """A matrix A, assets x (factors + assets), with ``A @ A.T`` equal to the covariance."""
        return sparse.hstack([sparse.csc_array(self.core_root), self.local_root, self.remainder.root()], format="csc")

    def dense(self) -> Floats:
        require_room(
            self.size**2,
            f"A dense matrix of {self.size:,} assets",
            "Risk and weights do not need one; for a part of it, take model.subset(assets) first.",
        )
        matrix: Floats = self.core_root @ self.core_root.T
        if len(self.local_variances):
            local = (self.local_root @ self.local_root.T).tocoo()
            matrix[local.coords] += local.data
        self.remainder.add_to(matrix)
        return matrix

    def among(self, assets: Integers) -> Floats:
        """The dense covariance of a few assets. Quicker than ``subset(assets).dense()``, as it builds no structure."""
        local, place = self.local_root, np.full(self.size, -1)
        place[assets] = np.arange(len(assets))
        entries = (place[local.indices] >= 0).nonzero()[0]
        factors, columns = np.unique(local.indptr.searchsorted(entries, "right"), return_inverse=True)
        root = np.hstack([np.zeros((len(assets), len(factors))), self.core_root[assets]])
        root[place[local.indices[entries]], columns] = local.data[entries]
        matrix: Floats = root @ root.T
        self.remainder.subset(assets).add_to(matrix)
        return matrix

    def subset(self, keep: Integers) -> Self:
        """The covariance of the assets ``keep``, in that order, on the same factors."""
        return self._with(self.core_loadings[keep], self.local_loadings[keep], self.remainder.subset(keep))

    def scaled(self, scale: Floats) -> Self:
        """The covariance of the assets, each multiplied by its ``scale``."""
        local = rescaled(self.local_loadings, rows=scale)
        return self._with(self.core_loadings * scale[:, None], local, self.remainder.scaled(scale))

    def widened(self, places: Integers, added: BlockDiagonal) -> Self:
        """These assets and then ``added``, which have no loadings, moved to ``places``. No asset may be a mix yet."""
        own, order = self.remainder.own, np.argsort(places)
        blocks = (*own.blocks, *(Block(members + self.size, matrix) for members, matrix in added.blocks))
        spread = sparse.eye_array(len(places), self.size, format="csr")[order]
        remainder = BlockDiagonal(np.r_[own.diagonal, added.diagonal], blocks).subset(order)
        return self._with(spread @ self.core_loadings, sparse.csc_array(spread @ self.local_loadings), remainder)

    def holding(self, weights: sparse.csr_array) -> Self:
        """The covariance once each asset also holds its row of ``weights``, assets x assets, with all that those hold.

        A fund has no loadings of its own, and holds its members. A foreign stock has its own, and holds its currency.
        """
        mix, remainder = holdings(weights), self.remainder
        if isinstance(remainder, LookThrough):
            weights = weights + remainder.weights - remainder.weights @ weights
        local = sparse.csc_array(mix @ self.local_loadings)
        return self._with(mix @ self.core_loadings, local, looking_through(remainder.own, weights))

    def rescaled_factors(self, units: Floats) -> Self:
        """The same covariance, with each factor's returns multiplied by its unit and its loadings divided."""
        core, local = units[: self.n_core], units[self.n_core :]
        return type(self)(
            self.core_loadings / core,
            self.core_covariance * np.outer(core, core),
            rescaled(self.local_loadings, columns=1 / local),
            self.local_variances * local**2,
            self.remainder,
        )

    def correlation(self) -> Self:
        return self.scaled(1 / np.sqrt(self.diagonal))

    def group_form(self) -> GroupForm | None:
        """HPCA's closed form, if this is a correlation matrix that has it."""
        if len(self.local_variances) or isinstance(self.remainder, LookThrough):
            return None
        return group_form(self.core_loadings, self.core_covariance, self.remainder)

    def _with(self, core: Floats, local: sparse.csc_array, remainder: Remainder) -> Self:
        return type(self)(core, self.core_covariance, local, self.local_variances, remainder)

    @cached_property
    def _local_rows(self) -> sparse.csr_array:
        return self.local_loadings.T

    @cached_property
    @one_thread()
    def _correlation_inverse(self) -> Inverse:
        # On the correlation matrix, one threshold for "singular" suits assets of any scale.
        scale = 1 / np.sqrt(self.diagonal)
        if self.size > _DENSE_UP_TO and self.remainder.own.blocks and (form := self.scaled(scale).group_form()):
            return Grouped(form)
        if self.size <= max(_DENSE_UP_TO, 2 * self.n_core):
            return Cholesky(self.dense() * np.outer(scale, scale))
        return woodbury(self.core_root * scale[:, None], rescaled(self.local_root, scale), self.remainder.scaled(scale))

    def __getstate__(self) -> dict[str, object]:
        # A sparse factorisation cannot be pickled, and is quick to redo.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
