"""The one rule for ragged histories, shared by ``pca`` and every estimator.

An asset's mean and volatility come from its own returns, each divided by the square root of the rows that it spans.
For correlations, the asset is regressed on its peers and on the leading components of the longest histories, both
summed over the same spans. That fit is extended to every date, and its residuals stand for the dates that it lacks.
The outcome is a complete matrix, so whatever is estimated from it is positive semidefinite.
"""

from dataclasses import dataclass

import numpy as np

from eigenrisk.data.imputation import explained
from eigenrisk.data.panel import Panel
from eigenrisk.data.spans import LEAST_INTERVAL, Quoted, spans, weights_of
from eigenrisk.findings import Note, counted
from eigenrisk.linalg.arrays import Flags, Floats

__all__ = ["Standardised", "gap_notes", "span_notes", "spans", "standardise"]


@dataclass(frozen=True, eq=False)
class Standardised:
    """Complete returns, as ``z * volatility + mean``. Each column of ``z`` has mean 0 and variance 1 (over T - 1).

    Rows on which no asset has a return are zero in ``z``, and the others are scaled up to stand for them.
    """

    z: Floats
    mean: Floats
    volatility: Floats
    gappy: Flags
    quoted: Quoted

    @property
    def degrees(self) -> int:
        return len(self.z) - 1

    def completed(self, values: Floats) -> Floats:
        """The returns ``values`` without their gaps. Whole histories stay as they are, to the last bit."""
        return np.where(self.gappy, self.z * self.volatility + self.mean, values)

    def portfolio_returns(self, weights: Floats) -> Floats:
        """Dates x portfolios, not centred. Zero where no asset has a return, and the next row has the whole move."""
        moves, mean = self.z @ (weights.T * self.volatility).T, self.mean @ weights
        rows, covered, standing = self.quoted
        if len(rows) == len(self.z):
            return np.asarray(moves + mean)
        returns = np.zeros_like(moves)
        scale = np.sqrt(covered / standing * standing.sum() / len(self.z))
        returns[rows] = (moves[rows].T * scale).T + np.multiply.outer(covered, mean)
        return np.asarray(returns)


@np.errstate()  # restores the buffer size
def standardise(values: Floats) -> Standardised:
    """``values`` is dates x assets with NaN for gaps; every column varies (see ``universe.usable``)."""
    np.setbufsize(512)  # with a buffer of many columns, NumPy copies to broadcast, at twice the cost
    n_periods = len(values)
    mean = np.full(n_periods, 1 / n_periods) @ values
    gappy = np.isnan(mean)
    z = values - mean
    volatility = np.sqrt(np.vecdot(z.T, z.T) / (n_periods - 1))
    observed = ~np.isnan(values[:, gappy])
    quoted = Quoted.of(observed.any(axis=1) | ~gappy.all())
    if gappy.any():
        covered = spans(observed)
        part, weights, count = np.where(observed, values[:, gappy], 0), weights_of(covered), observed.sum(axis=0)
        mean[gappy] = part.sum(axis=0) / covered.sum(axis=0)
        z[:, gappy] = part = (part - covered * mean[gappy]) / np.sqrt(np.maximum(covered, 1))
        shares = weights / weights.sum(axis=0)
        volatility[gappy] = np.sqrt((shares * part**2).sum(axis=0) * count / (count - 1))
    z *= 1 / volatility
    if gappy.any():
        fitted, residuals = explained(z, volatility, np.flatnonzero(gappy), covered, quoted)
        roots = np.sqrt(quoted.weights / quoted.weights.sum())[:, None]
        extended = fitted[quoted.rows] * roots + (residuals * np.sqrt(shares))[quoted.rows]
        extended -= extended.mean(axis=0)
        z[np.ix_(quoted.rows, gappy)] = extended * np.sqrt((n_periods - 1) / (extended**2).sum(axis=0))
    z.flags.writeable = False  # estimators share it
    return Standardised(z, mean, volatility, gappy, quoted)


def gap_notes(panel: Panel, gappy: Flags) -> tuple[Note, ...]:
    if not gappy.any():
        return ()
    return (
        Note(
            "gap",
            t"Short or broken histories, each measured on the dates it has, for {counted(int(gappy.sum()), 'asset')}: "
            t"{panel.assets[gappy]:assets}.",
        ),
        *span_notes(panel),
    )


def span_notes(panel: Panel) -> tuple[Note, ...]:
    """On the assets that are quoted less often than the rows, or whose returns cross rows on which no asset has one."""
    gappy = np.flatnonzero(panel.counts < len(panel.dates))
    covered = spans(~np.isnan(panel.values[:, gappy]))
    long = weights_of(covered) >= LEAST_INTERVAL
    long &= long.sum(axis=0) >= LEAST_INTERVAL
    closing = panel.quoted.rows[panel.quoted.spans > 1]
    long[closing] |= covered[closing] > 1
    if not long.any():
        return ()
    (rows, columns), names = np.nonzero(long), panel.assets[gappy[long.any(axis=0)]]
    first, last = panel.dates[[max(int((rows + 1 - covered[rows, columns]).min()), 0), int(rows[-1])]]
    words = (
        t"From {first:date} to {last:date}, returns span up to {covered[long].max():,} rows, and are scaled to one "
        t"row's for {names:count}: {names:assets}."
    )
    return (Note("long_spans", words),)
