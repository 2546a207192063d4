"""The remainder of a covariance in which some assets are mixes of others, as a fund is of its members."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal


@dataclass(frozen=True, eq=False)
class LookThrough:
    """The covariance of specific returns ``x = weights @ x + e``, where ``e`` has the covariance ``own``.

    Row i of ``weights`` is what asset i holds. Nothing holds itself, even through others, so in some order
    ``mix = inverse(I - weights)`` is unit triangular, and the matrix is ``mix @ own @ mix.T``.
    """

    own: BlockDiagonal
    weights: sparse.csr_array

    correlated: ClassVar[bool] = True

    @cached_property
    def mix(self) -> sparse.csr_array:
        return holdings(self.weights)

    @cached_property
    def is_mix(self) -> Flags:
        return np.asarray(np.diff(self.weights.indptr) > 0)

    @cached_property
    def diagonal(self) -> Floats:
        diagonal, rows = self.own.diagonal.copy(), self.mix[self.is_mix]
        diagonal[self.is_mix] = np.maximum((rows @ self.own.to_sparse() * rows).sum(axis=1), 0)
        return diagonal

    def mixed(self, own_returns: Floats) -> Floats:
        """Specific returns, from the assets' own."""
        return np.asarray(self.mix @ own_returns)

    def multiply(self, x: Floats) -> Floats:
        return self.mixed(self.own.multiply(self.mix.T @ x))

    def add_to(self, dense: Floats) -> None:
        entries = self.to_sparse().tocoo()
        dense[entries.coords] += entries.data

    def scaled(self, scale: Floats | float) -> Self:
        """``diag(scale) @ self @ diag(scale)``, for scales other than zero."""
        scale, weights = np.broadcast_to(scale, self.own.diagonal.shape), self.weights.copy()
        weights.data *= np.repeat(scale, np.diff(weights.indptr)) / scale[weights.indices]
        return type(self)(self.own.scaled(scale), weights)

    def extended(self, variances: Floats) -> Self:
        """With further assets, uncorrelated with all others."""
        own, weights = self.own.extended(variances), self.weights.copy()
        weights.resize((len(own.diagonal),) * 2)
        return type(self)(own, weights)

    def subset(self, keep: Integers) -> Remainder:
        """The rows and columns ``keep``, exactly: the risk of a member that goes becomes its holders' own."""
        plain = ~self.is_mix[keep]
        if plain.all():
            return self.own.subset(keep)
        gone = np.ones(len(self.is_mix))
        gone[keep] = 0
        through = holdings(self.weights @ sparse.diags_array(gone))[keep]
        weights = (through @ self.weights)[:, keep]
        if through.nnz == len(keep):
            return looking_through(self.own.subset(keep), weights)
        # What a lost member shares with the others in its block passes to them, or one fund would join all blocks.
        heirs, own = np.diff(through.indptr) > 1, self.own.to_sparse()
        kept = sparse.eye_array(len(gone), format="csr")[keep]
        shared = (_only(heirs) @ through @ own @ kept.T @ _only(plain)).tocsr()
        if shared.nnz:
            passed = (shared[:, plain] @ self.own.subset(keep[plain]).pseudo_inverse()) @ _only(plain)[plain]
            weights, through = weights + passed, through - passed @ kept
        left = (through @ own @ through.T).tocoo()
        left.data[(heirs[left.row] & plain[left.col]) | (plain[left.row] & heirs[left.col])] = 0
        return looking_through(BlockDiagonal.from_sparse((left + left.T) / 2), weights)

    def to_sparse(self) -> sparse.csc_array:
        return sparse.csc_array(self.mix @ self.own.to_sparse() @ self.mix.T)

    def root(self) -> sparse.csc_array:
        """A matrix A with ``A @ A.T`` equal to this one."""
        return sparse.csc_array(self.mix @ self.own.root())


type Remainder = BlockDiagonal | LookThrough


def looking_through(own: BlockDiagonal, weights: sparse.sparray) -> Remainder:
    """``own`` itself where no asset holds another."""
    weights = sparse.csr_array(weights, copy=True)
    weights.sum_duplicates()
    weights.eliminate_zeros()
    return LookThrough(own, weights) if weights.nnz else own


def holdings(weights: sparse.sparray) -> sparse.csr_array:
    """``inverse(I - weights)``: each asset itself, what it holds, what those hold, and so on."""
    total = step = sparse.eye_array(weights.shape[0], format="csr")
    for _ in range(weights.shape[0]):
        if not (step := step @ weights).nnz:
            return total
        total = total + step
    raise ValueError("An asset holds itself.")


def _only(rows: Flags) -> sparse.csr_array:
    return sparse.diags_array(rows.astype(float), format="csr")
