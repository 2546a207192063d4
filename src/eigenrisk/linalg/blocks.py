"""Symmetric block-diagonal matrices: the remainder of a structured covariance."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.threads import one_thread

_ROUNDING = 1e-12


class Block(NamedTuple):
    members: Integers
    matrix: Floats


@dataclass(frozen=True, eq=False)
class BlockDiagonal:
    """``diagonal`` is the whole matrix's. Blocks share no member, and their members need not be adjacent."""

    diagonal: Floats
    blocks: tuple[Block, ...] = ()

    @classmethod
    def of(cls, diagonal: Floats, blocks: list[Block]) -> Self:
        """``diagonal`` with ``blocks`` laid over it."""
        diagonal = diagonal.copy()
        for members, matrix in blocks:
            diagonal[members] = matrix.diagonal()
        return cls(diagonal, tuple(block for block in blocks if len(block.members) > 1))

    @classmethod
    def from_sparse(cls, matrix: sparse.sparray) -> Self:
        """With the smallest blocks that hold a symmetric matrix."""
        from scipy.sparse.csgraph import connected_components

        matrix = sparse.csr_array(matrix)
        parts = connected_components(matrix != 0, directed=False)[1]
        joined = (np.flatnonzero(parts == part) for part in np.flatnonzero(np.bincount(parts) > 1))
        return cls(matrix.diagonal(), tuple(Block(at, matrix[at][:, at].toarray()) for at in joined))

    @property
    def own(self) -> Self:
        """No asset here is a mix of others, so all of its risk is its own. Compare `LookThrough`."""
        return self

    @property
    def correlated(self) -> bool:
        return bool(self.blocks)

    def mixed(self, own_returns: Floats) -> Floats:
        return own_returns

    def multiply(self, x: Floats) -> Floats:
        product: Floats = (self.diagonal * x.T).T
        for members, matrix in self.blocks:
            product[members] = matrix @ x[members]
        return product

    def add_to(self, dense: Floats) -> None:
        diagonal = dense.diagonal() + self.diagonal
        for members, matrix in self.blocks:
            dense[np.ix_(members, members)] += matrix
        np.fill_diagonal(dense, diagonal)

    def scaled(self, scale: Floats | float) -> Self:
        """``diag(scale) @ self @ diag(scale)``."""
        scale = np.broadcast_to(scale, self.diagonal.shape)
        blocks = [Block(members, matrix * np.outer(scale[members], scale[members])) for members, matrix in self.blocks]
        return self.of(self.diagonal * scale**2, blocks)

    def extended(self, variances: Floats) -> Self:
        """With further assets, uncorrelated with all others."""
        return type(self)(np.r_[self.diagonal, variances], self.blocks)

    def subset(self, keep: Integers) -> Self:
        """The rows and columns ``keep``, in that order, none twice."""
        position = np.full(len(self.diagonal), -1)
        position[keep] = np.arange(len(keep))
        blocks = []
        for members, matrix in self.blocks:
            kept = position[members] >= 0
            blocks.append(Block(position[members[kept]], matrix[np.ix_(kept, kept)]))
        return self.of(self.diagonal[keep], blocks)

    def to_sparse(self) -> sparse.csc_array:
        return _assemble(self.diagonal, self.blocks)

    @one_thread()
    def eigenpairs(self) -> tuple[Floats, sparse.csc_array]:
        """Eigenvalues, none below zero, and eigenvectors as columns. A block's stand at its members' positions."""
        values, rotations = self.diagonal.copy(), []
        for members, matrix in self.blocks:
            values[members], vectors = np.linalg.eigh(matrix)
            rotations.append(Block(members, vectors))
        return np.maximum(values, 0), _assemble(np.ones(len(values)), tuple(rotations))

    def root(self) -> sparse.csc_array:
        """A matrix A with ``A @ A.T`` equal to this one."""
        scale, values, vectors = self._correlation_eigenpairs()
        return rescaled(vectors, scale, np.sqrt(values))

    def pseudo_inverse(self) -> sparse.csc_array:
        """Solves for any vector in the matrix's range."""
        scale, values, vectors = self._correlation_eigenpairs()
        half = rescaled(vectors, 1 / scale, 1 / np.sqrt(np.where(values > _ROUNDING, values, np.inf)))
        return sparse.csc_array(half @ half.T)

    def _correlation_eigenpairs(self) -> tuple[Floats, Floats, sparse.csc_array]:
        scale = np.sqrt(np.where(self.diagonal > 0, self.diagonal, 1))  # a quiet asset keeps its digits
        return scale, *self.scaled(1 / scale).eigenpairs()


def bordered(matrix: Floats, diagonal: Floats) -> Floats:
    """``matrix``, continued down its diagonal by ``diagonal``."""
    whole = np.diag(np.concatenate([matrix.diagonal(), diagonal]))
    whole[: len(matrix), : len(matrix)] = matrix
    return whole


def rescaled(matrix: sparse.csc_array, rows: Floats | None = None, columns: Floats | None = None) -> sparse.csc_array:
    """Each row and column times a number. SciPy's own broadcasting changes format twice to do it."""
    entries = matrix.data if rows is None else matrix.data * rows[matrix.indices]
    entries = entries if columns is None else entries * np.repeat(columns, np.diff(matrix.indptr))
    return sparse.csc_array((entries, matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)


def _assemble(diagonal: Floats, blocks: tuple[Block, ...]) -> sparse.csc_array:
    if not blocks:
        places = np.arange(len(diagonal) + 1)
        return sparse.csc_array((diagonal.copy(), places[:-1], places), shape=(len(diagonal), len(diagonal)))
    alone = np.ones(len(diagonal), dtype=bool)
    for block in blocks:
        alone[block.members] = False
    singles = np.flatnonzero(alone)
    rows = np.concatenate([singles, *(np.repeat(members, len(members)) for members, _ in blocks)])
    columns = np.concatenate([singles, *(np.tile(members, len(members)) for members, _ in blocks)])
    entries = np.concatenate([diagonal[singles], *(matrix.ravel() for _, matrix in blocks)])
    return sparse.csc_array((entries, (rows, columns)), shape=(len(diagonal), len(diagonal)))
