"""HPCA's assumption: once each group's first component is taken out, different groups are uncorrelated.

Hierarchical PCA is that of Avellaneda (2020).
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.data.panel import Returns
from eigenrisk.diagnostics.pairs import Correlations, correlations, subsample, unit_length, varying
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note
from eigenrisk.hierarchy.clustering import default_hierarchy
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.hierarchy.partitions import first_components, group_sums
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.linalg.arrays import Floats, Integers

_TOLERATED = 0.1
"""With thousands of pairs any excess is significant, so one below this share of the noise is ignored."""


@dataclass(frozen=True, eq=False, repr=False)
class GroupResiduals(Displayed):
    """The result of `group_residuals`. All figures are correlations, from -1 to 1.

    Examples
    --------
    >>> check = er.diagnostics.group_residuals(*er.simulate(18, 500, ragged=False))
    >>> check.group_pairs["pairs"].tolist(), check.correlations.n_pairs  # three sectors of six
    ([36, 36, 36], 108)
    """

    correlations: Correlations
    """Of every pair of assets in different groups."""
    group_pairs: pd.DataFrame
    """``first``, ``second``, their number of ``pairs`` and those correlations' ``rms``, the largest first."""
    asset_pairs: pd.DataFrame
    """The correlations furthest from zero, with each asset's group."""
    limit: float
    """The widest spread that is put down to chance."""
    notes: tuple[Note, ...] = ()
    """What was dropped or assumed."""

    @property
    def spread(self) -> float:
        """The standard deviation of the correlations across groups."""
        return self.correlations.spread

    @property
    def holds(self) -> bool:
        """Whether the root mean square of those correlations is within ``limit``."""
        return bool(np.hypot(self.spread, self.correlations.mean) <= self.limit)

    @property
    def verdict(self) -> str:
        """One sentence on whether the assumption holds."""
        found, (first, second) = self.correlations, self.group_pairs.iloc[0][["first", "second"]]
        facts = (
            f"Residual correlations across groups have a spread of {found.spread:.3f}, where noise gives "
            f"{found.noise_with_volatility:.3f}"
        )
        if self.holds:
            return f"{facts}, so HPCA's assumption is consistent with the data."
        return f"{facts}, so the groups share more than HPCA assumes, above all {first} with {second}."

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.verdict, self.group_pairs.head(5)


def group_residuals(
    returns: Returns, groups: Groups | None = None, *, level: Hashable = 0, periods_per_year: float | None = None
) -> GroupResiduals:
    """The correlations across groups that each group's first component leaves, against what noise gives.

    Parameters
    ----------
    groups
        By default, the clusters that HPCA finds.
    level
        A column of ``groups``, by name or position. By default, the coarsest.

    Returns
    -------
    GroupResiduals
        The distribution of those correlations, the pairs of groups and of assets with the strongest, and whether they
        are within chance.

    Examples
    --------
    >>> returns, groups = er.simulate(18, 500, ragged=False)
    >>> check = er.diagnostics.group_residuals(returns, groups)
    >>> round(check.spread, 3), round(check.correlations.noise, 3)
    (0.071, 0.045)
    """
    sample = SortedReturns.read(returns, periods_per_year)
    z, hierarchy = sample.z, sample.taxonomy(groups) or default_hierarchy(sample.z, sample.assets)
    partition = hierarchy.level(level)
    drawn, sampling = subsample(len(sample.assets))
    drawn = drawn[np.argsort(partition.codes[drawn], stable=True)]
    residuals, own = z[:, drawn], first_components(z, partition.members)[1][:, partition.codes[drawn]]
    residuals -= own * (np.einsum("ij,ij->j", residuals, own) / (len(z) - 1))
    keep, alone = varying(residuals, sample.assets[drawn], "that make up their group's whole component")
    present, codes = np.unique(partition.codes[drawn[keep]], return_inverse=True)
    if len(present) < 2:
        raise DataError("The check needs at least two groups with several members each. Give other groups or level.")
    unit, assets = unit_length(residuals[:, keep]), sample.assets[drawn[keep]]
    names, squares = np.array(partition.names)[present], np.zeros((len(present), len(present)))

    def add_squares(start: int, band: Floats) -> None:
        first, later = codes[start], codes[start:] - codes[start]
        by_group = np.add.reduceat(band**2, np.flatnonzero(np.diff(later, prepend=-1)), axis=1)
        sums = group_sums(by_group.T, later[: len(band)]).T
        squares[first : first + len(sums), first:] += sums

    found = correlations(unit, assets, codes, add_squares)
    group_of = pd.Series(names[codes], assets)
    groups_of = {f"{side}_group": found.largest[side].map(group_of) for side in ("first", "second")}
    # A group's residuals have one direction fewer than it has members.
    free = np.bincount(codes) - 1
    sampling_error = 3 / np.sqrt(np.maximum(free.sum() ** 2 - free @ free, 1))
    return GroupResiduals(
        found,
        _group_pairs(squares, np.bincount(codes), names.tolist()),
        found.largest.assign(**groups_of),
        found.noise_with_volatility * (1 + _TOLERATED + float(sampling_error)),
        (*sample.notes, *hierarchy.notes, *sampling, *alone),
    )


def _group_pairs(squares: Floats, sizes: Integers, names: list[str]) -> pd.DataFrame:
    """Means across two groups are near zero by construction, so the root mean square is reported."""
    first, second = np.triu_indices(len(names), 1)
    pairs, labels = sizes[first] * sizes[second], pd.Index(names)
    table = {"first": labels[first], "second": labels[second], "pairs": pairs}
    rms = np.sqrt(squares[first, second] / pairs)
    return pd.DataFrame({**table, "rms": rms}).sort_values("rms", ascending=False, kind="stable", ignore_index=True)
