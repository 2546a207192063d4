"""The one rule for ragged histories, shared by ``pca`` and every estimator.

An asset's mean and volatility come from its own returns, each divided by the square root of the rows that it spans.
For correlations, the asset is regressed on its peers and on the leading components of the longest histories, both
summed over the same spans. That fit is extended to every date, and its residuals stand for the dates that it lacks.
The outcome is a complete matrix, so whatever is estimated from it is positive semidefinite.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eigenrisk.data.panel import Panel
from eigenrisk.data.spans import LEAST_INTERVAL, Quoted, spans, weights_of
from eigenrisk.findings import Note, counted
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.random_matrix import count_above_edge
from eigenrisk.linalg.subspace import leading

if TYPE_CHECKING:
    from scipy import sparse

__all__ = ["Peers", "Standardised", "explained", "gap_notes", "span_notes", "spans", "standardise"]

_GUIDING_COMPONENTS = 10
_LONGEST_HISTORIES = 0.9
"""Assets with this share of the longest history guide the others."""
_PRIOR_SPREAD = 0.03
"""The variance of a standardised beta around its prior. For a stock, the prior then counts as about 20 returns."""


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
        return returns


class Peers(NamedTuple):
    members: Floats | sparse.csr_array
    """Groups x all assets, ones for members."""
    group_of: Integers
    """For each incomplete asset."""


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


def explained(
    z: Floats, volatility: Floats, assets: Integers, covered: Integers, quoted: Quoted, peers: Peers | None = None
) -> tuple[Floats, Floats]:
    """For dates x the incomplete ``assets``: what the others imply on each date, and each own return's residual.

    ``z`` is dates x all assets: returns for one period over ``volatility``, and zero in gaps. ``covered`` has the
    spans of ``assets``. Without ``peers``, all assets are one group. One that has every quoted row is its own residual.
    """
    fitted, residuals = np.zeros(covered.shape), z[:, assets]
    rows, lengths = quoted.rows, quoted.spans
    steps = spans(covered[rows] > 0)
    if not len(broken := np.flatnonzero((steps != 1).any(axis=0))):
        return fitted, residuals
    # Only a return that covers just its own row says what happened on it.
    aligned, present = z[rows], np.ones((len(rows), z.shape[1]), dtype=bool)
    present[:, assets] = steps == 1
    aligned[:, assets] *= steps == 1
    members, group_of = peers or Peers(np.ones((1, z.shape[1])), np.zeros(len(assets), dtype=np.intp))
    columns, groups = assets[broken], group_of[broken]
    # Where no peer has a return, the rest of the market stands in.
    own, has = aligned[:, columns], present[:, columns]
    market = (aligned.sum(axis=1)[:, None] - own) / np.maximum(present.sum(axis=1)[:, None] - has, 1)
    others = (members @ present.T.astype(float))[groups].T - has
    series = np.where(others > 0, ((members @ aligned.T)[groups].T - own) / np.maximum(others, 1), market)
    # The prior is a beta of one to the peers, or less for an asset whose volatility is unlike theirs.
    logs = np.log(volatility)
    prior = np.exp(-np.abs((members @ logs / members.sum(axis=1))[groups] - logs[columns]))
    counts = present.sum(axis=0)
    factors, shares = _components(aligned[:, counts >= _LONGEST_HISTORIES * counts.max()])
    cells = np.ix_(rows, broken)
    fitted[cells], residuals[cells] = _regressed(
        residuals[cells], steps[:, broken], lengths, series, prior, factors, shares
    )
    return fitted, residuals


def _components(guides: Floats) -> tuple[Floats, Floats]:
    """Dates x leading components with a variance of one, and the share of the guides' variance in each."""
    n_periods, n_guides = guides.shape
    flat, trace = np.full(n_periods, 1 / n_periods), float(np.einsum("ij,ij", guides, guides)) / n_periods
    values, _, series = leading(guides.T, flat, min(_GUIDING_COMPONENTS, max(1, n_periods // 10)), passes=4)
    # Extending noise to other dates would turn it into factors.
    count = max(3, count_above_edge(values, trace, n_guides, n_periods))
    values = values[:count][values[:count] > 1e-10 * values[0]]
    return series[: len(values)].T / np.sqrt(values), values / (trace or 1)


def _regressed(
    z: Floats, steps: Integers, lengths: Integers, peers: Floats, prior: Floats, factors: Floats, shares: Floats
) -> tuple[Floats, Floats]:
    """The fit and residuals of a ridge regression of each column on its own column of ``peers`` and on ``factors``.

    A return covers ``steps`` rows, and each row ``lengths`` periods.
    """
    n_periods, count = factors.shape
    one_row, excess = steps == 1, z - peers * prior
    normal = np.empty((len(prior), count + 1, count + 1))
    products = (factors[:, :, None] * factors[:, None, :]).reshape(n_periods, -1)
    normal[:, 1:, 1:] = (one_row.T @ products).reshape(len(prior), count, count)
    normal[:, 0] = normal[:, :, 0] = np.c_[(one_row * peers**2).sum(axis=0), (one_row * peers).T @ factors]
    moments = np.c_[(one_row * peers * excess).sum(axis=0), (one_row * excess).T @ factors]

    rows, columns = np.nonzero(steps > 1)
    starts, roots = rows + 1 - steps[rows, columns], np.sqrt(lengths)[:, None]
    time, of_peers, of_factors = (
        np.cumulative_sum(each * roots, axis=0, include_initial=True) for each in (roots, peers, factors)
    )
    ends, begins = rows + 1, np.maximum(starts, 0)  # a first return may have begun before the first row
    across = np.c_[of_peers[ends, columns] - of_peers[begins, columns], of_factors[ends] - of_factors[begins]]
    across /= np.sqrt(time[ends] - time[begins] + (begins - starts)[:, None])
    np.add.at(normal, columns, across[:, :, None] * across[:, None, :])
    np.add.at(moments, columns, across * (z[rows, columns] - across[:, 0] * prior[columns])[:, None])

    # A component that the guides hardly load on is unlikely to matter to a short history either.
    noise, diagonal = max(1 - shares.sum(), 0.01), np.arange(1, count + 1)
    normal[:, 0, 0] += noise / _PRIOR_SPREAD * (peers**2).mean(axis=0) + 1e-12
    normal[:, diagonal, diagonal] += noise / np.minimum(shares, _PRIOR_SPREAD)
    betas = np.linalg.solve(normal, moments[:, :, None])[:, :, 0]
    betas[:, 0] += prior
    fitted = peers * betas[:, 0] + factors @ betas[:, 1:].T
    residuals = (z - fitted) * one_row
    residuals[rows, columns] = z[rows, columns] - np.vecdot(across, betas[columns])
    return fitted, residuals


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
    first, last = panel.dates[max((rows + 1 - covered[rows, columns]).min(), 0)], panel.dates[rows[-1]]
    words = (
        t"From {first:date} to {last:date}, returns span up to {covered[long].max():,} rows, and are scaled to one "
        t"row's for {names:count}: {names:assets}."
    )
    return (Note("long_spans", words),)
