"""Finds the columns that are mixes of other columns.

In a factor model, an asset less any basket of others keeps its own specific risk and gains the basket's. A fund less
its members loses both. So a column is a fund if a mix of others leaves about no more than that mix's specific risk.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenrisk.estimators.funds.fund import Fund, Past
from eigenrisk.estimators.funds.regression import Mix, Regression
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance

_FEWEST_ROWS = 50
_SHARE_CLASSES = 4
"""A local factor with no more members is their specific risk, held in common."""
_MOST_SPECIFIC = 0.3
"""The share of a suspect's variance. A fund has diversified most of it away."""
_MOST_SUSPECTS = 20
"""At first. The number doubles for as long as funds keep turning up."""
_ALL_PAIRS_UP_TO = 300
_FIRST_UNEXPLAINED, _POOR_CANDIDATES = 0.09, 2.2
_LEAST_PROGRESS = 0.7
_MOST_EXCESS = 2.0
"""The residual's variance over the mix's specific variance."""
_MOST_UNEXPLAINED = 0.05
"""The share of its variance, with four standard errors added."""
_EXACT = 1e-4
_LEAST_MISFIT = 2.0
"""The fitted model's variance for the hedge, over the residual's. Below it there is little to put right."""
_FEWEST_MEMBERS, _FEWEST_IF_EXACT = 4.0, 1.1
"""Effective numbers. A share class has one, and a point on a curve about two."""
_DISTINCT = 0.06
"""The members' own mean share of specific variance. Points on a curve have less, each being a mix of the others."""


def find_funds(past: Past, structure: FactorCovariance, scores: Floats) -> list[Fund]:
    """``structure`` and its factors' ``scores`` are from a fit to all the columns, which tells where to look."""
    if past.panel.additive or structure.size < 3 or len(scores) < _FEWEST_ROWS:
        return []
    search = _Search(past, structure, scores[:, : structure.n_core])
    suspects, count = search.suspects(), min(8 + structure.size // 40, _MOST_SUSPECTS)
    while True:
        found, deepest = search.among(suspects[:count])
        if count >= len(suspects) or 2 * deepest < count:
            break
        count *= 2
    pool = ~np.isin(np.arange(structure.size), list(found))
    return [_fund(column, replace(regression, pool=pool), mix) for column, (regression, mix) in sorted(found.items())]


@dataclass(frozen=True, eq=False)
class _Search:
    past: Past
    structure: FactorCovariance
    scores: Floats

    @cached_property
    def specific(self) -> Floats:
        local = self.structure.local_root
        sizes = np.diff(local.indptr)
        shared = np.bincount(local.indices, local.data**2 * np.repeat(sizes <= _SHARE_CLASSES, sizes), local.shape[0])
        return np.maximum(self.structure.remainder.diagonal + shared, 1e-8 * self.structure.diagonal)

    @cached_property
    def _total(self) -> float:
        return float(self.specific.sum())

    def suspects(self) -> Integers:
        """The likeliest first. A fund has less specific risk than its members, so it comes before them."""
        share = self.specific / self.structure.diagonal
        low = np.flatnonzero((share < _MOST_SPECIFIC) & (self.past.panel.counts >= _FEWEST_ROWS))
        low, exact = low[np.argsort((share * self.specific)[low])], self._exact()
        return np.r_[exact, low[~np.isin(low, exact)]]

    def _exact(self) -> Integers:
        """Mixes of a few assets keep much specific risk. In a small panel, every regression can be had at once."""
        columns = np.flatnonzero(self.past.panel.counts >= _FEWEST_ROWS)
        if not 2 < len(columns) <= min(_ALL_PAIRS_UP_TO, 0.8 * len(self.scores)):
            return columns[:0]
        values = self.past.columns(columns)
        gram = values.T @ values
        scale = np.sqrt(gram.diagonal())
        precision = np.linalg.inv(gram / np.outer(scale, scale) + 1e-8 * np.eye(len(gram)))
        slopes = np.eye(len(gram)) - precision / precision.diagonal()[:, None]
        short = np.maximum(-slopes, 0).sum(axis=1) / (np.abs(slopes).sum(axis=1) + 1e-12)
        close = np.flatnonzero((precision.diagonal() > 100) & (short < 0.3))
        return np.asarray(columns[close[np.argsort(short[close])]])

    def among(self, suspects: Integers) -> tuple[dict[int, tuple[Regression, Mix]], int]:
        """The funds, and the rank of the last suspect that others explain at all well."""
        found: dict[int, tuple[Regression, Mix]] = {}
        if not len(suspects):
            return found, 0
        series, rows = self.past.columns(suspects), self.past.rows_of(suspects)
        weighted = self.scores.T * self.past.slow
        left = series - self.scores @ np.linalg.lstsq(weighted @ self.scores, weighted @ series)[0]
        products = self.past.products(left * rows * self.past.slow[:, None])
        pool, deepest = ~np.isin(np.arange(self.structure.size), suspects), 0
        average = self.past.mean(pool)
        # From the least likely, so that members are back in the pool in time, and no fund explains another.
        for rank, column in reversed(list(enumerate(suspects.tolist()))):
            regression = Regression(self.past, series[:, rank], rows[:, rank], pool.copy(), self.specific)
            pool[column], count = True, int(rows[:, rank].sum())
            if count < _FEWEST_ROWS or not regression.pool.any():
                continue
            mix = regression.on(regression.best_of(products[:, rank], min(48, count // 4)), average)
            # A stock keeps about its specific share. Far more than that means only that the candidates were poor.
            if (
                _FIRST_UNEXPLAINED
                < mix.unexplained
                < _POOR_CANDIDATES * self.specific[column] / self.structure.diagonal[column]
            ):
                continue
            # More candidates bring a fund much closer, and a stock hardly at all.
            first, mix = mix, regression.solved(mix.members, rounds=2)
            if mix.unexplained > max(_MOST_UNEXPLAINED, _LEAST_PROGRESS * first.unexplained):
                continue
            mix = regression.solved(mix.members)
            if mix.unexplained * (1 + 4 * np.sqrt(2 / count)) < _MOST_UNEXPLAINED:
                # Two share classes among the suspects are no sign of more funds beyond them.
                twins = np.isin(mix.members[mix.weights > 0.8 * mix.weights.sum()], suspects).any()
                deepest = deepest if twins else max(deepest, rank)
                if self._is_close(column, mix) and self._is_fund(column, regression.by_column(mix), mix):
                    found[column], pool[column] = (regression, mix), False
        return found, deepest

    def _is_close(self, column: int, mix: Mix) -> bool:
        specific = mix.weights**2 @ self.specific[mix.members] + (mix.spread / self.structure.size) ** 2 * self._total
        return bool(mix.unexplained * self.structure.diagonal[column] < _MOST_EXCESS * specific)

    def _is_fund(self, column: int, weights: Floats, mix: Mix) -> bool:
        hedge = weights - (np.arange(len(weights)) == column)
        if self.structure.variance(hedge) < _LEAST_MISFIT * mix.unexplained * self.structure.diagonal[column]:
            return False
        risks = weights * np.sqrt(self.structure.diagonal)
        risks /= risks.sum()
        fewest = _FEWEST_IF_EXACT if mix.unexplained < _EXACT else _FEWEST_MEMBERS
        return bool(fewest * (risks @ risks) < 1 and risks @ (self.specific / self.structure.diagonal) > _DISTINCT)


def stay_in_the_fit(funds: list[Fund], structure: FactorCovariance) -> bool:
    """Whether the fit that found these funds serves for their members too.

    A small panel's remainder has room for a fund's ties to its members, and an inexact fund is evidence on the factors.
    """
    return structure.remainder.correlated and all(
        fund.residuals is not None and np.nanvar(fund.residuals) > _EXACT * structure.diagonal[fund.column]
        for fund in funds
    )


def _fund(column: int, regression: Regression, mix: Mix) -> Fund:
    regression = replace(regression, rows=regression.past.whole_rows(regression.rows, mix.members, mix.weights))
    mix = regression.settled(mix.members, 1)
    weights = regression.by_column(mix)
    return Fund(column, np.flatnonzero(weights), weights[weights != 0], mix.residuals)
