"""Hierarchical PCA (Avellaneda, 2019), over any number of levels."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from scipy.linalg import lapack

from eigenrisk.errors import require_choice, require_count
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.levels import Level, members_of
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import Block, BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import positive_signs, symmetric_eigenpairs
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.shrinkage import shrunk_correlation, unit_diagonal
from eigenrisk.linalg.threads import one_thread
from eigenrisk.model.parts import Role

_LEAST_EIGENVALUE = 0.02
"""A block with a smaller one is ill conditioned. For two assets it means a correlation above 0.98."""
_CROWDED = 0.25
"""Members per date from which an ill-conditioned block is put down to noise, and not to duplicates alone."""


@dataclass(frozen=True)
class HPCA(Estimator):
    """Keeps the correlations inside each group, and links groups through their first components alone.

    Without groups, it clusters the assets first. ``fit`` returns a `RiskModel`, whose covariance is per period.
    It has one factor of unit variance for each group of the finest level used.

    Parameters
    ----------
    depth
        How many of the hierarchy's levels to use, from the coarsest. By default, all.
    blocks
        ``"auto"`` is the textbook model wherever a group's correlation matrix is well conditioned, and regularises it,
        with a note, where it is not. ``"shrunk"`` filters the noise in every group by nonlinear shrinkage.
        ``"textbook"`` never changes a block, and may be singular.

    Examples
    --------
    >>> returns, groups = er.simulate(30, 300, ragged=False)
    >>> model = er.HPCA(depth=1).fit(returns, groups)
    >>> set(model.factors) == set(groups.iloc[:, 0])
    True
    """

    depth: int | None = None
    blocks: Literal["auto", "shrunk", "textbook"] = "auto"

    uses_groups: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_choice("blocks", self.blocks, ("auto", "shrunk", "textbook"))
        if self.depth is not None:
            require_count("depth", self.depth)

    def estimate(self, evidence: Evidence) -> Estimate:
        data = evidence.data
        hierarchy, notes = evidence.groups_or_clusters()
        levels = hierarchy.levels[: self.depth]
        finest, repaired = levels[-1], list[str]()
        with one_thread():
            correlation, weights = self._correlation(data.z, finest.codes, levels, repaired)
        if repaired:
            notes.append(
                Note(
                    "regularised",
                    f"Regularised the correlations inside {listing(dict.fromkeys(repaired))}, which were "
                    "nearly singular (duplicates, share classes, or too many members for the dates).",
                )
            )
        signs = positive_signs(correlation.core_loadings, evidence.panel.assets)
        structure = FactorCovariance.of(
            correlation.core_loadings * signs * data.volatility[:, None],
            correlation.core_covariance * np.outer(signs, signs),
            correlation.remainder.scaled(data.volatility),
        )
        factors, portfolio = weights
        means = np.bincount(finest.codes, portfolio * data.mean / data.volatility)
        return Estimate(structure, finest.names, (factors + means) * signs, hierarchy, notes, [Role.GROUP] * len(signs))

    def _correlation(
        self, z: Floats, codes: Integers, levels: tuple[Level, ...], repaired: list[str]
    ) -> tuple[FactorCovariance, tuple[Floats, Floats]]:
        """The HPCA matrix of the columns of ``z``, whose groups at the last of ``levels`` are ``codes``.

        Also gives the groups' factors, dates x groups, and each column's weight in its own group's.
        """
        names, groups = levels[-1].names, members_of(codes)
        require_room(
            max(sum(len(members) ** 2 for members in groups), len(codes) * len(groups)),
            f"HPCA on {len(codes):,} assets in {counted(len(groups), 'group')}",
            "Use another depth, or the default model, which has no such limit.",
        )
        loadings, factors = np.zeros((len(codes), len(groups))), np.empty((len(z), len(groups)), order="F")
        portfolio, blocks = np.empty(len(codes)), []
        for group, members in enumerate(groups):
            part = z.T[members].T
            block = self._block(part, names[group], repaired)
            value, vector = symmetric_eigenpairs(block, 1)
            factor = part @ vector[:, 0]
            spread = np.sqrt(factor @ factor / (len(z) - 1))
            factors[:, group], portfolio[members] = factor / spread, vector[:, 0] / spread
            loadings[members, group] = beta = np.sqrt(value) * vector[:, 0]
            if len(members) > 1:
                blocks.append(Block(members, block - np.outer(beta, beta)))
        if len(levels) == 1:
            between = self._block(factors, "the top level", repaired)
        else:
            between = self._correlation(factors, levels[-1].parents, levels[:-1], repaired)[0].dense()
        remainder = BlockDiagonal.of(np.zeros(len(codes)), blocks)
        return FactorCovariance.of(loadings, between, remainder), (factors, portfolio)

    def _block(self, z: Floats, name: str, repaired: list[str]) -> Floats:
        size, degrees = z.shape[1], len(z) - 1
        block: Floats = z.T @ z / degrees
        if self.blocks == "textbook" or size == 1:
            return block
        if self.blocks == "shrunk":
            block = shrunk_correlation(block, degrees)
        if _well_conditioned(block):
            return block
        repaired.append(name)
        if self.blocks == "auto" and size > _CROWDED * degrees:
            block = shrunk_correlation(block, degrees)
        values, vectors = np.linalg.eigh(block)
        return unit_diagonal(vectors * np.maximum(values, _LEAST_EIGENVALUE) @ vectors.T)


def _well_conditioned(block: Floats) -> bool:
    return not lapack.dpotrf(block - _LEAST_EIGENVALUE * np.eye(len(block)), overwrite_a=True, clean=False)[1]
