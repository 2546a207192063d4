"""What its peers and the market's components imply for an asset on the dates that it lacks."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eigenrisk.data.spans import Quoted, spans
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.random_matrix import count_above_edge
from eigenrisk.linalg.subspace import leading

if TYPE_CHECKING:
    from scipy import sparse

type Members = Floats | sparse.csr_array

_GUIDING_COMPONENTS = 10
_LONGEST_HISTORIES = 0.9
"""Assets with this share of the longest history guide the others."""
_PRIOR_SPREAD = 0.03
"""The variance of a standardised beta around its prior. For a stock, the prior then counts as about 20 returns."""


class Peers(NamedTuple):
    members: Members
    """Groups x all assets, ones for members."""
    group_of: Integers
    """For each incomplete asset."""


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
    series = _peer_returns(aligned, present, members, columns, groups)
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


def _peer_returns(z: Floats, present: Flags, members: Members, columns: Integers, groups: Integers) -> Floats:
    """Dates x ``columns``: the mean return of each one's peers, or of all other assets on a date without any."""
    totals, counts, squares = z.sum(axis=1), present.sum(axis=1), float(np.einsum("ij,ij", z, z))
    correlation = (totals @ totals - squares) / max(counts @ (counts - 1), 1) * counts.sum() / (squares or 1)
    own, has = z[:, columns], present[:, columns]
    others = (members @ present.T.astype(float))[groups].T - has
    sums = np.where(others > 0, (members @ z.T)[groups].T, totals[:, None]) - own
    others = np.where(others > 0, others, counts[:, None] - has)
    # The mean of a few is partly their specific risk, which must not pass for a move of the whole group.
    noise, usual = 1 / np.clip(correlation, 0.05, 1) - 1, np.maximum(members.sum(axis=1)[groups] - 1, 1)
    return np.asarray(sums / np.maximum(others + noise, 1) * (usual + noise) / usual)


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
