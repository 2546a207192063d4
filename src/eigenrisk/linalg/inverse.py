"""Inverses of correlation matrices that are factors plus a sparse remainder."""

from typing import Protocol

import numpy as np
from scipy import linalg, sparse

from eigenrisk.errors import NumericalError
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.blocks import Block, BlockDiagonal, rescaled
from eigenrisk.linalg.grouped import GroupForm
from eigenrisk.linalg.look_through import LookThrough, Remainder

SINGULAR = 1e-11
"""An eigenvalue of a correlation matrix this small is rounding error."""
_THIN = 1e-6
"""Woodbury's identity divides by the remainder, and below this would lose too many digits."""
_CANCELLED = 1e-13
"""What rounding leaves of a fund's loadings less its members'. Kept, it would tie all local factors together."""


class SingularMatrixError(NumericalError):
    """``riskless`` is a combination of the assets that has no variance, where one was found."""

    def __init__(self, riskless: Floats | None = None) -> None:
        super().__init__("The covariance matrix is singular.")
        self.riskless = riskless


class Inverse(Protocol):
    log_determinant: float
    """Of the matrix itself, not of its inverse."""

    def solve(self, x: Floats) -> Floats: ...


class Cholesky:
    """For a matrix that is small, or no larger than its own loadings."""

    def __init__(self, matrix: Floats) -> None:
        self._lower, failed = linalg.lapack.dpotrf(matrix, lower=True)
        norm = np.abs(matrix).sum(axis=0).max()
        if failed or norm * linalg.lapack.dpocon(self._lower, norm, uplo="L")[0] < SINGULAR:
            raise SingularMatrixError(linalg.eigh(matrix, subset_by_index=[0, 0])[1][:, 0])
        self.log_determinant = 2 * float(np.log(self._lower.diagonal()).sum())

    def solve(self, x: Floats) -> Floats:
        return np.asarray(linalg.cho_solve((self._lower, True), x, check_finite=False))


class _Diagonal:
    def __init__(self, values: Floats) -> None:
        self._values, self.log_determinant = values, float(np.log(values).sum())

    def solve(self, x: Floats) -> Floats:
        return np.asarray((x.T / self._values).T)


class _Local:
    """Of ``diag(values) + local @ local.T``, for sparse ``local``."""

    def __init__(self, values: Floats, local: sparse.csc_array) -> None:
        from scipy.sparse.linalg import splu

        self._diagonal, self._solved = _Diagonal(values), rescaled(local, rows=1 / values)
        self._rows = self._solved.T
        capacitance = (self._rows @ local).T + sparse.eye_array(local.shape[1], format="csc")
        # Positive definite, so no pivoting is needed, and nested groups then cause no fill-in.
        self._capacitance = splu(capacitance, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        pivots = self._capacitance.U.diagonal()
        self.log_determinant = self._diagonal.log_determinant + float(np.log(np.abs(pivots)).sum())

    def solve(self, x: Floats) -> Floats:
        return np.asarray(self._diagonal.solve(x) - self._solved @ self._capacitance.solve(self._rows @ x))


class _Rebased:
    """Of ``A @ inner @ A.T``, where the sparse ``dual`` is the inverse of ``A.T`` and has a determinant of size one."""

    def __init__(self, inner: Inverse, dual: sparse.csc_array) -> None:
        self._inner, self._dual, self.log_determinant = inner, dual, inner.log_determinant

    def solve(self, x: Floats) -> Floats:
        return np.asarray(self._dual @ self._inner.solve(self._dual.T @ x))


class _Updated:
    """Of ``base + sign * columns @ columns.T``, by Woodbury's identity."""

    def __init__(self, base: Inverse, columns: Floats, sign: int) -> None:
        solved = base.solve(columns)
        values, vectors = np.linalg.eigh(np.eye(columns.shape[1]) + sign * columns.T @ solved)
        if values[0] < SINGULAR:
            raise SingularMatrixError(solved @ vectors[:, 0])
        self._base, self._sign, self._solved, self._root = base, sign, solved, vectors / np.sqrt(values)
        self.log_determinant = base.log_determinant + float(np.log(values).sum())

    def solve(self, x: Floats) -> Floats:
        along = self._root @ (self._root.T @ (self._solved.T @ x))
        return np.asarray(self._base.solve(x) - self._solved @ (self._sign * along))


class Grouped:
    """Of HPCA's form. Its factors' directions and the rest are invariant subspaces, so each is inverted alone."""

    def __init__(self, form: GroupForm) -> None:
        factor_of, direction, between, remainder = form
        self._basis = sparse.csr_array((direction, factor_of, np.arange(len(direction) + 1)))
        blocks = [Block(at, matrix + np.outer(direction[at], direction[at])) for at, matrix in remainder.blocks]
        values, vectors = BlockDiagonal.of(np.ones(len(direction)), blocks).eigenpairs()
        if values.min() < SINGULAR:
            raise SingularMatrixError(vectors[:, [values.argmin()]].toarray()[:, 0])
        try:
            self._between = Cholesky(between)
        except SingularMatrixError as singular:
            raise SingularMatrixError(self._basis @ singular.riskless) from None
        self._inside = _Rebased(_Diagonal(values), vectors)
        self.log_determinant = self._between.log_determinant + self._inside.log_determinant

    def solve(self, x: Floats) -> Floats:
        along = self._basis.T @ x
        return np.asarray(self._inside.solve(x) + self._basis @ (self._between.solve(along) - along))


def woodbury(core: Floats, local: sparse.csc_array, remainder: Remainder) -> Inverse:
    """The inverse of ``core @ core.T + local @ local.T + remainder``, a matrix with a unit diagonal.

    The remainder may be singular. Its thin directions are lent one unit of variance,
    which is taken back once the factors are in.
    """
    if isinstance(remainder, LookThrough):
        unmix = sparse.eye_array(len(core), format="csr") - remainder.weights
        local = sparse.csc_array(unmix @ local)
        local.data[np.abs(local.data) < _CANCELLED] = 0
        local.eliminate_zeros()
        try:
            return _Rebased(woodbury(unmix @ core, local, remainder.own), unmix.T)
        except SingularMatrixError as singular:
            raise SingularMatrixError(None if singular.riskless is None else unmix.T @ singular.riskless) from None
    values, vectors = remainder.eigenpairs() if remainder.blocks else (remainder.diagonal, None)
    if np.count_nonzero(values < SINGULAR) > core.shape[1] + local.shape[1]:
        raise SingularMatrixError
    thin = values < _THIN
    if vectors is not None:
        local = sparse.csc_array(vectors.T @ local)
    inverse: Inverse = _Local(values + thin, local) if local.shape[1] else _Diagonal(values + thin)
    if vectors is not None:
        inverse = _Rebased(inverse, vectors)
    if core.shape[1]:
        inverse = _Updated(inverse, core, 1)
    if thin.any():
        directions = sparse.eye_array(len(values), format="csc") if vectors is None else vectors
        inverse = _Updated(inverse, directions[:, thin].toarray(), -1)
    return inverse
