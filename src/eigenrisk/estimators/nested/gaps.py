"""The default model's view of ragged histories: who lacks which dates, and the peers that each one borrows from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from eigenrisk.data.imputation import Peers, explained
from eigenrisk.data.spans import Quoted, spans, standing_in, weights_of
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_LEAST_PEERS = 5
_PRIOR_ROWS = 6
"""What its group says about an asset's risk counts as much as this many of its own returns."""


@dataclass(frozen=True, eq=False)
class Gaps:
    """The assets that lack some dates, and each one's peers: its finest group that has enough members."""

    assets: Integers
    observed: Flags
    """Those assets x dates: the rows that a return stands for, as a weekly one does for each of its days."""
    covered: Integers
    """Dates x those assets: the span of each return."""
    sources: Integers
    """Dates x those assets: the row of the return that stands for each, or -1."""
    quoted: Quoted
    groups: sparse.csr_array
    """Peer groups x all assets, ones for members."""
    group_of: Integers

    @classmethod
    def of(cls, assets: Integers, given: Flags, n_assets: int, levels: tuple[Level, ...]) -> Self:
        """``given`` is ``assets`` x dates, true where there is a return."""
        covered, quoted = spans(given.T), Quoted.of(given.any(axis=0) | (len(assets) < n_assets))
        sources = standing_in(weights_of(covered))
        observed = np.ascontiguousarray(sources.T >= 0)
        if not len(assets):
            return cls(assets, observed, covered, sources, quoted, sparse.csr_array((0, n_assets)), assets)
        partitions = [np.zeros(n_assets, dtype=np.intp), *(level.codes for level in levels)]
        offsets = np.cumsum([0, *(codes.max() + 1 for codes in partitions)])
        numbers = np.array(partitions) + offsets[:-1, None]
        large = np.bincount(numbers.ravel())[numbers[:, assets]] > _LEAST_PEERS
        used, group_of = np.unique((numbers[:, assets] * large).max(axis=0), return_inverse=True)
        columns = np.tile(np.arange(n_assets), len(partitions))
        groups = sparse.csr_array((np.ones(numbers.size), (numbers.ravel(), columns)))
        return cls(assets, observed, covered, sources, quoted, groups[used], group_of)

    def counts(self, n_assets: int) -> Floats:
        """How many dates each asset has."""
        counts = np.full(n_assets, float(self.observed.shape[1]))
        counts[self.assets] = self.observed.sum(axis=1)
        return counts

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """Each asset's weighted mean over the dates that it has."""
        mean: Floats = values @ weights
        if len(self.assets):
            mean[self.assets] = (values[self.assets] * self.observed) @ weights / (self.observed @ weights)
        return mean

    def mean_across(self, values: Floats) -> Floats:
        """Each date's mean over the assets that it has; zero where there is none."""
        absent = ~self.observed
        total = np.ones(len(values)) @ values - (values[self.assets] * absent).sum(axis=0)
        return np.asarray(total / np.maximum(len(values) - absent.sum(axis=0), 1))

    def toward_peers(self, variances: Floats) -> Floats:
        """Variances in the returns' own unit, with those of short histories drawn toward their peers' typical one."""
        if not len(self.assets):
            return variances
        rows, logs = self.counts(len(variances)), np.log(variances)
        typical = (self.groups @ (rows * logs) / (self.groups @ rows))[self.group_of]
        own = rows[self.assets]
        # The pull fades quickly, so that a bond with a year of its own is not judged by the stocks around it.
        pull = _PRIOR_ROWS**2 / (_PRIOR_ROWS**2 + own**2 / 4) * (1 - own / self.observed.shape[1])
        logs[self.assets] += pull * (typical - logs[self.assets])
        return np.asarray(np.exp(logs))

    def fill(self, returns: Floats, z: Floats, scale: Floats) -> None:
        """Writes into each gap of ``z``, which is ``returns`` over ``scale``, what the other assets imply for it.

        A return that spans rows becomes that fit plus its residual on each row that it stands for, in ``returns`` too.
        """
        if not len(self.assets):
            return
        peers = Peers(self.groups, self.group_of)
        closing = z.T.copy()
        closing[:, self.assets] *= self.covered > 0
        fitted, residuals = explained(closing, scale, self.assets, self.covered, self.quoted, peers)
        rows = self.quoted.rows
        # Between weekly rows, each day repeats its week.
        fitted = fitted[rows[np.minimum(rows.searchsorted(np.arange(len(fitted))), len(rows) - 1)]]
        filled = (fitted + np.take_along_axis(residuals, self.sources, axis=0) * self.observed.T).T
        filled[:, ~self.observed.any(axis=0) & (len(self.assets) == len(z))] = 0
        returns[self.assets] += (filled - z[self.assets]) * self.observed * scale[self.assets, None]
        z[self.assets] = filled
