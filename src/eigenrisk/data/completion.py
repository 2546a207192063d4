"""The one rule for ragged histories, shared by ``pca`` and every estimator.

An asset's mean and volatility come from its own returns. A return that spans ``n`` rows counts once, divided by the
square root of ``n``. For correlations, the asset is regressed on the leading components of the longest histories
over the dates that it has. That fit is extended to every date, and its residuals are scaled up to stand for the
dates that it lacks. The outcome is a complete matrix, so whatever is estimated from it is positive semidefinite.
"""

from dataclasses import dataclass

import numpy as np

from eigenrisk.data.panel import Panel
from eigenrisk.findings import Note, counted
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.random_matrix import count_above_edge
from eigenrisk.linalg.subspace import leading

_GUIDING_COMPONENTS = 10
_LONGEST_HISTORIES = 0.9
"""Assets with this share of the longest history guide the others."""


@dataclass(frozen=True, eq=False)
class Standardised:
    """Complete returns, as ``z * volatility + mean``. Each column of ``z`` has mean 0 and variance 1 (over T - 1)."""

    z: Floats
    mean: Floats
    volatility: Floats
    gappy: Flags

    @property
    def degrees(self) -> int:
        return len(self.z) - 1

    def completed(self, values: Floats) -> Floats:
        """The returns ``values`` without their gaps. Whole histories stay as they are, to the last bit."""
        return np.where(self.gappy, self.z * self.volatility + self.mean, values)

    def portfolio_returns(self, weights: Floats) -> Floats:
        """Dates x portfolios, not centred."""
        return np.asarray(self.z @ (weights.T * self.volatility).T + self.mean @ weights)


def spans(observed: Flags) -> Integers:
    """How many rows each return covers: 0 where it is missing, and 1 for an asset's first."""
    rows = np.arange(len(observed), dtype=np.int32)[:, None]
    latest = np.maximum.accumulate(np.where(observed, rows, -1), axis=0)
    covered = observed.astype(np.intp)
    covered[1:] *= np.where(latest[:-1] < 0, 1, rows[1:] - latest[:-1])
    return covered


@np.errstate()  # restores the buffer size
def standardise(values: Floats) -> Standardised:
    """``values`` is dates x assets with NaN for gaps; every column varies (see ``universe.usable``)."""
    np.setbufsize(512)  # with a buffer of many columns, NumPy copies to broadcast, at twice the cost
    n_periods = len(values)
    mean = np.full(n_periods, 1 / n_periods) @ values
    gappy = np.isnan(mean)
    z = values - mean
    count = np.full(len(mean), n_periods)
    if gappy.any():
        part = values[:, gappy]
        observed = ~np.isnan(part)
        covered = spans(observed)
        part[~observed] = 0
        mean[gappy], count[gappy] = part.sum(axis=0) / covered.sum(axis=0), observed.sum(axis=0)
        z[:, gappy] = (part - covered * mean[gappy]) / np.sqrt(np.maximum(covered, 1))
    volatility = np.sqrt(np.vecdot(z.T, z.T) / (count - 1))
    z *= 1 / volatility
    if gappy.any():
        guides = count >= _LONGEST_HISTORIES * count.max()
        z[:, gappy] = _extend(z[:, gappy], covered, z[:, guides])
    z.flags.writeable = False  # estimators share it
    return Standardised(z, mean, volatility, gappy)


def _extend(z: Floats, covered: Integers, guides: Floats) -> Floats:
    n_periods, n_guides = guides.shape
    flat = np.full(n_periods, 1 / n_periods)
    values, _, series = leading(guides.T, flat, min(_GUIDING_COMPONENTS, max(1, n_periods // 10)), passes=4)
    # Extending noise to other dates would turn it into factors.
    count = max(3, count_above_edge(values, float(np.einsum("ij,ij", guides, guides)) / n_periods, n_guides, n_periods))
    values = values[:count][values[:count] > 1e-10 * values[0]]
    factors, shares = series[: len(values)].T / np.sqrt(values), values / n_guides
    # A component that the guides hardly load on is unlikely to matter to a short history either.
    penalty = max(1 - shares.sum(), 0.01) / shares

    one_row = covered == 1
    products = (factors[:, :, None] * factors[:, None, :]).reshape(n_periods, -1)
    normal = (one_row.T @ products).reshape(-1, len(values), len(values))
    moments = (z * one_row).T @ factors
    rows, columns = np.nonzero(covered > 1)
    lengths, running = covered[rows, columns], factors.cumsum(axis=0)
    across_gap = (running[rows] - running[rows - lengths]) / np.sqrt(lengths)[:, None]
    np.add.at(normal, columns, across_gap[:, :, None] * across_gap[:, None, :])
    np.add.at(moments, columns, across_gap * z[rows, columns, None])
    betas = np.linalg.solve(normal + np.diag(penalty), moments[:, :, None])[:, :, 0]

    fitted = factors @ betas.T
    residuals = (z - fitted) * one_row
    residuals[rows, columns] = z[rows, columns] - np.einsum("ij,ij->i", across_gap, betas[columns])
    extended = fitted + residuals * np.sqrt(n_periods / np.count_nonzero(covered, axis=0))
    extended -= extended.mean(axis=0)
    return np.asarray(extended / extended.std(axis=0, ddof=1))


def gap_notes(panel: Panel, gappy: Flags) -> tuple[Note, ...]:
    if not gappy.any():
        return ()
    return (
        Note(
            "gap",
            t"Short or broken histories, each measured on the dates it has, for {counted(int(gappy.sum()), 'asset')}: "
            t"{panel.assets[gappy]:assets}.",
        ),
    )
