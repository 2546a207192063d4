"""HPCA's special form, which gives its eigenpairs and its inverse from small matrices alone."""

from typing import NamedTuple

import numpy as np

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal


class GroupForm(NamedTuple):
    """A correlation matrix ``W @ between @ W.T + remainder``, where ``remainder @ W`` is zero.

    W has one column for each block of the remainder: the unit vector ``direction`` on that block's members.
    """

    factor_of: Integers
    direction: Floats
    between: Floats
    remainder: BlockDiagonal


def one_factor_each(loadings: Floats) -> bool:
    return bool(0 < np.count_nonzero(loadings) <= len(loadings) and np.count_nonzero(loadings, axis=1).max() == 1)


def group_form(loadings: Floats, factor_covariance: Floats, remainder: BlockDiagonal) -> GroupForm | None:
    """For the parts of a correlation matrix; ``None`` unless they have that form."""
    if not one_factor_each(loadings):
        return None
    factor_of, beta = (loadings != 0).argmax(axis=1), loadings.sum(axis=1)
    for members, _ in remainder.blocks:
        factor_of[members] = factor_of[members].max()  # a member's beta may be exactly zero
    n_parts = len(beta) - sum(len(members) - 1 for members, _ in remainder.blocks)
    length = np.sqrt(np.bincount(factor_of, beta**2, loadings.shape[1]))
    if n_parts != len(length) or not length.all() or (loadings[np.arange(len(beta)), factor_of] != beta).any():
        return None
    direction = beta / length[factor_of]
    if np.abs(remainder.multiply(direction)).max() > 1e-10:
        return None
    return GroupForm(factor_of, direction, factor_covariance * np.outer(length, length), remainder)
