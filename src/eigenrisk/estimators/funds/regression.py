"""The long-only mix of other columns that follows a series most closely."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from eigenrisk.estimators.funds.fund import Past
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_JOINING = 48
"""Candidates that join at a time, at least."""
_MOST_ROUNDS, _FOLDS = 16, 4
_RIDGE, _EXACT, _DUST = 1e-10, 1e-12, 1e-6
_LEAST_FREE = 0.05
"""Of one less a date's leverage, by which its residual is divided."""
_NEAR, _CLOSE, _MOST_RISE = 0.25, 0.1, 10
"""The expected total may raise the residual variance this much, if the free total is near or its own fit is close."""


class Mix(NamedTuple):
    members: Integers
    weights: Floats
    spread: float
    """A further weight, shared equally by the whole pool. It stands for the many small holdings of a broad fund."""
    residuals: Floats
    """Each as if its date had been left out of the fit, which allows for the weights fitted. NaN on unused rows."""
    unexplained: float
    """Their share of the variance."""
    crowded: bool = False
    """True where the search stopped at the most members that the dates allow."""


@dataclass(frozen=True, eq=False)
class Regression:
    """Non-negative least squares of ``series`` on the columns ``pool``, over ``rows`` and under recency weights.

    A fund holds few of a large pool, so it is solved on a working set, which the best of the others keep joining.
    """

    past: Past
    series: Floats
    rows: Flags
    pool: Flags
    specific: Floats
    """Each column's specific variance. Candidates are ranked by their correlation in that part."""

    def best_of(self, products: Floats, count: int = _JOINING) -> Integers:
        """The candidates that a residual with these ``products`` calls for most."""
        merit = np.where(self.pool, products / np.sqrt(self.specific), 0)
        best = np.argpartition(merit, -count)[-count:] if count < len(merit) else np.arange(len(merit))
        return best[merit[best] > 0]

    def on(self, members: Integers, average: Floats) -> Mix:
        """A quick fit on these candidates and the pool's ``average`` return. All dates get the mean leverage."""
        design = self._design(members, average)
        weights = _least_squares(design, self._target, None)
        leverage = np.count_nonzero(weights) * (self._root**4).sum() / (self._root**2).sum() ** 2
        return self._mix(members, weights, (self._target - design @ weights) / max(1 - leverage, _LEAST_FREE))

    def solved(self, start: Integers, total: float | None = None, rounds: int = _MOST_ROUNDS) -> Mix:
        """With the whole pool, and weights that add up to ``total`` if that is given."""
        members, dates = start[self.pool[start]], len(self._root)
        # With more members than half the dates, chosen from yet more, anything would fit.
        most = dates / 2 if self.pool.sum() > 0.9 * dates else np.inf
        for remaining in reversed(range(rounds)):
            design = self._design(members, self._average)
            weights = _least_squares(design, self._target, total)
            left, held = self._target - design @ weights, members[weights[:-1] > 0]
            if not remaining or len(held) > most or left @ left < _EXACT * (self._target @ self._target):
                break
            pull = np.zeros(len(self.rows))
            pull[self.rows] = left * self._root
            products = self.past.products(pull)
            if total is not None:
                products -= weights @ (design.T @ left) / weights.sum()  # the price of the constraint
            products[members] = 0
            joining = self.best_of(products, max(_JOINING, len(held) // 2))
            if not len(joining):
                break
            members = np.r_[held, joining]
        mix = self._left_out(members, design, weights)
        return mix._replace(crowded=len(mix.members) > most)

    def settled(self, start: Integers, total: float) -> Mix:
        """As `solved`, adding up to ``total`` unless the fund clearly holds cash or borrows.

        A total that is off by chance would make the fund less its members a source of cash, for optimisers to tap.
        """
        free = self.solved(start)
        bound = self.solved(free.members, total) if total > 0 else free
        plausible = abs(free.weights.sum() + free.spread - total) < _NEAR * total or bound.unexplained < _CLOSE
        mix = bound if bound.unexplained <= (_MOST_RISE if plausible else 1) * free.unexplained + 1e-8 else free
        return self._validated(mix) if mix.crowded else mix

    def by_column(self, mix: Mix) -> Floats:
        weights: Floats = self.pool * (mix.spread / self.pool.sum())
        weights[mix.members] += mix.weights
        return weights

    def _validated(self, mix: Mix) -> Mix:
        """A search cut short has picked its members by luck too, which only dates that it never saw can show."""
        residuals, folds = mix.residuals.copy(), np.arange(len(self.rows)) % _FOLDS
        beyond_luck = mix.members[mix.weights > 0.025 * mix.weights.sum()]
        for fold in range(_FOLDS):
            rest = replace(self, rows=self.rows & (folds != fold))
            other, unseen = rest.solved(beyond_luck), self.rows & (folds == fold)
            fitted = self.past.columns(other.members) @ other.weights + other.spread * rest._average
            residuals[unseen] = (self.series - fitted)[unseen]
        return mix._replace(residuals=residuals)

    def _design(self, members: Integers, average: Floats) -> Floats:
        design = np.vstack([self.past.columns(members).T, average]).T
        return np.asarray((design if self.rows.all() else design[self.rows]) * self._root[:, None])

    def _left_out(self, members: Integers, design: Floats, weights: Floats) -> Mix:
        total, held = weights.sum(), weights > _DUST * weights.sum()
        weights = weights * held * (total / (weights @ held or 1))
        whitened = linalg.solve_triangular(_lower(design[:, held]), design[:, held].T, lower=True, check_finite=False)
        free = np.maximum(1 - np.vecdot(whitened.T, whitened.T), _LEAST_FREE)
        return self._mix(members, weights, (self._target - design @ weights) / free)

    def _mix(self, members: Integers, weights: Floats, left: Floats) -> Mix:
        residuals, held = np.full(len(self.rows), np.nan), weights[:-1] > 0
        residuals[self.rows] = left / self._root
        unexplained = float(left @ left / (self._target @ self._target or 1))
        return Mix(members[held], weights[:-1][held], float(weights[-1]), residuals, unexplained)

    @cached_property
    def _root(self) -> Floats:
        return np.sqrt(self.past.slow[self.rows])

    @cached_property
    def _target(self) -> Floats:
        return self.series[self.rows] * self._root

    @cached_property
    def _average(self) -> Floats:
        return self.past.mean(self.pool)


def _least_squares(design: Floats, target: Floats, total: float | None) -> Floats:
    from scipy.optimize import nnls

    if total is not None:
        heavy = 10 * np.sqrt(np.square(design).sum(axis=0).mean())
        design, target = np.vstack([design, np.full(design.shape[1], heavy)]), np.r_[target, heavy * total]
    lower = _lower(design)
    sides = linalg.solve_triangular(lower, design.T @ target, lower=True, check_finite=False)
    weights: Floats = nnls(lower.T, sides, maxiter=50 * len(lower))[0]
    return weights if total is None else weights * (total / weights.sum())


def _lower(design: Floats) -> Floats:
    gram = design.T @ design
    np.fill_diagonal(gram, gram.diagonal() * (1 + _RIDGE) + 1e-300)
    return np.asarray(np.linalg.cholesky(gram))
