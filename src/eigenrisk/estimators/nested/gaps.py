"""Ragged histories: an asset borrows from its group for the dates that it lacks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_LEAST_PEERS = 5
_PRIOR_ROWS = 6
"""What its group says about an asset's risk counts as much as this many of its own returns."""
_PRIOR_BETA_ROWS = 20


@dataclass(frozen=True, eq=False)
class Gaps:
    """The assets that lack some dates, and each one's peers: its finest group that has enough members."""

    assets: Integers
    observed: Flags
    """Those assets x dates."""
    groups: sparse.csr_array
    """Peer groups x all assets, ones for members."""
    group_of: Integers

    @classmethod
    def of(cls, assets: Integers, observed: Flags, n_assets: int, levels: tuple[Level, ...]) -> Self:
        if not len(assets):
            return cls(assets, observed, sparse.csr_array((0, n_assets)), assets)
        partitions = [np.zeros(n_assets, dtype=np.intp), *(level.codes for level in levels)]
        offsets = np.cumsum([0, *(codes.max() + 1 for codes in partitions)])
        numbers = np.array(partitions) + offsets[:-1, None]
        large = np.bincount(numbers.ravel())[numbers[:, assets]] > _LEAST_PEERS
        used, group_of = np.unique((numbers[:, assets] * large).max(axis=0), return_inverse=True)
        columns = np.tile(np.arange(n_assets), len(partitions))
        groups = sparse.csr_array((np.ones(numbers.size), (numbers.ravel(), columns)))
        return cls(assets, observed, groups[used], group_of)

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

    def fill(self, z: Floats, scale: Floats) -> None:
        """Writes into each gap, which holds zero, the peers' return on that date times the asset's beta to them.

        ``z`` is returns over ``scale``. An asset's loadings then lie between its group's and its own.
        """
        if not len(self.assets):
            return
        own, own_scale = z[self.assets], scale[self.assets]
        quoted = self.groups.sum(axis=1)[:, None] - self.groups[:, self.assets] @ (~self.observed).astype(float)
        others = np.maximum(quoted[self.group_of] - self.observed, 1)
        peers = ((self.groups @ z)[self.group_of] - own) / others
        seen = peers * self.observed
        # In units of volatility, the prior is a beta of one, or less for an asset that is quieter than its peers.
        typical_scale = np.exp(self.groups @ np.log(scale) / self.groups.sum(axis=1))[self.group_of]
        prior = np.minimum(typical_scale / own_scale, own_scale / typical_scale)
        strength = _PRIOR_BETA_ROWS * (peers**2).mean(axis=1) + 1e-12
        beta = ((seen * own).sum(axis=1) + strength * prior) / ((seen**2).sum(axis=1) + strength)
        z[self.assets] += (peers - seen) * beta[:, None]
