"""How many rows each return covers, which follows from where the returns are missing. Arrays are dates x assets."""

from typing import NamedTuple, Self

import numpy as np

from eigenrisk.linalg.arrays import Flags, Floats, Integers

LEAST_INTERVAL = 3
"""Returns in a row that each span this many rows are on a calendar of their own. Holidays make shorter spans."""
_LATE = 1.5
"""An asset that is quoted at intervals is overdue after this many of them."""


def spans(observed: Flags) -> Integers:
    """How many rows each return covers, and 0 where it is missing.

    An asset's first return covers one row or, if the next two both cover more, as many as the shorter of those.
    """
    rows = np.arange(len(observed), dtype=np.int32)[:, None]
    latest = np.maximum.accumulate(np.where(observed, rows, -1), axis=0)
    covered = observed.astype(np.intp)
    covered[1:] *= np.where(latest[:-1] < 0, 1, rows[1:] - latest[:-1])
    for column in np.flatnonzero((covered > 1).sum(axis=0) > 1).tolist():
        first, *following = np.flatnonzero(observed[:, column])[:3]
        covered[first, column] = covered[following, column].min()
    return covered


def weights_of(covered: Integers) -> Integers:
    """How many rows each return stands for: its span, but no more than the longer of its neighbours' spans.

    A week among weeks counts for its five days. The one return across a halt or a hole is too little to stand for it.
    """
    weights = np.minimum(covered, 1)
    for column in np.flatnonzero((covered > 1).sum(axis=0) > 1).tolist():
        rows = np.flatnonzero(covered[:, column])
        own = np.r_[0, covered[rows, column], 0]
        weights[rows, column] = np.minimum(own[1:-1], np.maximum(own[:-2], own[2:]))
    return weights


def standing_in(weights: Integers) -> Integers:
    """For each cell, the row of the return that stands for it, or -1."""
    rows = np.arange(len(weights))[:, None]
    if weights.max(initial=0) <= 1:
        return np.where(weights > 0, rows, -1)
    following = np.minimum.accumulate(np.where(weights > 0, rows, len(rows) - 1)[::-1], axis=0)[::-1]
    return np.where(following - rows < np.take_along_axis(weights, following, axis=0), following, -1)


def patience(observed: Flags, least: int) -> Integers:
    """For each cell, the rows without a return after which the asset has stopped trading, on its latest calendar."""
    covered, rows = spans(observed), np.arange(len(observed))[:, None]
    latest = np.maximum.accumulate(np.where(observed, rows, 0), axis=0)
    last = np.take_along_axis(covered, latest, axis=0)
    usual = np.minimum(last, np.take_along_axis(covered, np.maximum(latest - last, 0), axis=0))
    return np.maximum((_LATE * usual).astype(np.intp), least)


def overdue(values: Floats, least: int) -> Flags:
    """The assets without a return in the last ``least`` rows, except those whose own calendar has none due yet."""
    silent = np.isnan(values[-least:]).all(axis=0)
    observed = ~np.isnan(values[:, silent])
    silent[silent] = (observed[::-1].argmax(axis=0) >= patience(observed, least)[-1]) | ~observed.any(axis=0)
    return np.asarray(silent)


class Quoted(NamedTuple):
    """The rows on which any asset has a return. The others are a hole, or lie between weekly or monthly rows."""

    rows: Integers
    spans: Integers
    weights: Integers

    @classmethod
    def of(cls, observed: Flags) -> Self:
        rows, covered = np.flatnonzero(observed), spans(observed[:, None])
        return cls(rows, covered[rows, 0], weights_of(covered)[rows, 0])

    def since(self, row: int) -> Self:
        """Those from ``row`` on, and numbered from there."""
        at = self.rows.searchsorted(row)
        return type(self)(self.rows[at:] - row, self.spans[at:], self.weights[at:])

    def compounded(self, returns: Floats, additive: bool) -> Floats:
        """A return for every row to one for each of these rows."""
        if len(self.rows) == len(returns):
            return returns
        starts, returns = np.r_[0, self.rows[:-1] + 1], returns[: self.rows[-1] + 1]
        return np.add.reduceat(returns, starts) if additive else np.multiply.reduceat(1 + returns, starts) - 1

    def per_period(self, returns: Floats) -> Floats:
        """Returns on these rows, with the mean and the spread of one period's."""
        if self.spans.max(initial=1) == 1:
            return returns
        mean = returns.sum() / self.spans.sum()
        moves = (returns - self.spans * mean) / np.sqrt(self.spans)
        return np.asarray(mean + moves - moves.mean())
