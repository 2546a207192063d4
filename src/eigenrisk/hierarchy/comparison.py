"""How two ways of grouping the same assets differ."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.hierarchy.tables import clean_groups


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(Displayed):
    """Two partitions of the assets that both label.

    Examples
    --------
    >>> sectors = {"A": "Oil", "B": "Oil", "C": "Oil", "D": "Banks", "E": "Banks"}
    >>> comparison = er.compare_groups(sectors, sectors | {"C": "Banks"})
    >>> comparison.disagreements.index.tolist(), comparison.flows["assets"].tolist()
    (['C'], [2, 2, 1])
    """

    labels: pd.DataFrame
    """Each asset's group in ``first`` and in ``second``."""
    notes: tuple[Note, ...] = ()
    """On the assets that only one side labels."""

    @property
    def flows(self) -> pd.DataFrame:
        """One row for each pair of groups that share assets, largest first: ``first``, ``second``, ``assets``."""
        flows = self.labels.groupby(["first", "second"]).size().rename("assets").reset_index()
        return flows.sort_values("assets", ascending=False, kind="stable", ignore_index=True)

    @property
    def adjusted_rand(self) -> float:
        """1 for the same partition, and 0 for no more agreement than chance gives (Hubert and Arabie, 1985)."""
        both, first, second = (_pairs(self.labels.groupby(key).size()) for key in (["first", "second"], *self.labels))
        expected = first * second / max(len(self.labels) * (len(self.labels) - 1) / 2, 1)
        most = (first + second) / 2
        return (both - expected) / (most - expected) if most > expected else 1.0

    @property
    def disagreements(self) -> pd.DataFrame:
        """The rows of ``labels`` for the assets that part from the main flow of both their groups.

        A group that the other side only splits up, or merges whole into a larger one, has none.
        """
        flows = self.flows.set_index(["first", "second"])["assets"]
        main = pd.Series(False, flows.index)
        for side in ("first", "second"):
            largest = flows == flows.groupby(side).transform("max")
            main |= largest & (largest.groupby(side).transform("sum") == 1)
        apart = self.labels[~main.reindex(pd.MultiIndex.from_frame(self.labels)).to_numpy()]
        return apart.sort_index(key=lambda names: names.astype(str))

    @property
    def verdict(self) -> str:
        """One sentence on how far the two agree."""
        index = self.adjusted_rand
        how = "fully" if index >= 1 else "closely" if index >= 0.7 else "in part" if index >= 0.3 else "little"
        return (
            f"The two groupings agree {how}: the adjusted Rand index is {index:.2f}, and they disagree on "
            f"{len(self.disagreements):,} of {counted(len(self.labels), 'asset')}."
        )

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.verdict, self.flows.head(10)


def compare_groups(first: Groups, second: Groups, *, levels: tuple[Hashable, Hashable] = (0, 0)) -> GroupComparison:
    """Compare two groups frames, Series or dicts, such as sectors and clusters.

    ``levels`` picks a column of each, by name or position. By default, the coarsest.

    Returns
    -------
    GroupComparison
        The adjusted Rand index, the numbers of assets that groups share, and the assets on which they disagree.

    Examples
    --------
    >>> er.compare_groups({"A": "Oil", "B": "Oil", "C": "Banks"}, {"A": 1, "B": 1, "C": 2}).adjusted_rand
    1.0
    """
    from_first, from_second = levels if isinstance(levels, tuple | list) and len(levels) == 2 else (levels, levels)
    left, right = _labels(first, from_first), _labels(second, from_second)
    rows = match_names(left.index, right.index)
    if (rows < 0).all():
        raise DataError(
            f"The two groupings label no asset in common. One has {listing(left.index, 3)}, and the other "
            f"{listing(right.index, 3)}.",
            code="no_common_assets",
        )
    labels = pd.DataFrame({"first": left[rows >= 0], "second": right.to_numpy()[rows[rows >= 0]]})
    lone = [*left.index[rows < 0], *right.index[~np.isin(np.arange(len(right)), rows)]]
    note = Note("one_sided", t"Left out {lone:count} that only one side labels: {lone:assets}.")
    return GroupComparison(labels, (note,) if lone else ())


def _labels(groups: Groups, level: Hashable) -> pd.Series:
    hierarchy = groups if isinstance(groups, Hierarchy) else Hierarchy(clean_groups(groups))
    chosen = hierarchy.level(level)
    labels = pd.Series(np.array(chosen.names)[chosen.codes], hierarchy.frame.index)
    labels = labels[chosen.labelled[chosen.codes]]
    if labels.empty:
        raise DataError(f"One of the groupings labels no asset at level {level!r}. Choose another with levels.")
    return labels


def _pairs(sizes: pd.Series) -> float:
    return float((sizes * (sizes - 1)).sum() / 2)
