"""What the sections that describe the market share, each worked out once and on request."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.components.principal import Components, pca
from eigenrisk.data.completion import standardise
from eigenrisk.data.panel import Panel
from eigenrisk.errors import EigenriskError
from eigenrisk.estimators.hpca import HPCA
from eigenrisk.findings import Note
from eigenrisk.hierarchy.clustering import ward_clusters
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.hierarchy.orderings import Dendrogram, dendrogram, order_assets
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.model.curves import maturities
from eigenrisk.model.risk_model import RiskModel

COMPONENTS = 30


def seasoned(panel: Panel) -> Panel:
    """Without the assets that have returns on under half of the dates, with a note, unless most assets are such."""
    short = 2 * np.isnan(panel.values).sum(axis=0) > len(panel.dates)
    if not 0 < short.mean() < 0.5:
        return panel
    names = panel.assets[short]
    note = Note("short_history", t"Left out {names:count} with returns on under half of the dates: {names:assets}.")
    return panel.columns(~short).noting(note)


@dataclass(frozen=True, eq=False)
class Market:
    panel: Panel
    """Every date, of the assets that still trade."""
    taxonomy: Hierarchy | None

    @classmethod
    def of(cls, live: Panel, groups: Groups | None) -> Self:
        # In a covariance matrix, a maturity that exists only in calm years would put a kink in every component.
        panel = seasoned(live) if live.additive else live
        return cls(panel, None if groups is None else Hierarchy.matched(groups, panel.assets))

    @cached_property
    def complete(self) -> Panel:
        """The same correlations without gaps, so that each figure need not fill them again."""
        data = standardise(self.panel.values)
        return replace(self.panel, values=data.completed(self.panel.values)) if data.gappy.any() else self.panel

    @cached_property
    def tree(self) -> Dendrogram:
        return dendrogram(self.complete)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        sample = SortedReturns.read(self.complete)
        taxonomy = sample.taxonomy(self.taxonomy)
        return ward_clusters(sample, self.tree.linkage, None, taxonomy.levels if taxonomy else ())

    @cached_property
    def groups(self) -> Hierarchy:
        """The taxonomy or, failing that, the clusters."""
        return self.taxonomy or Hierarchy.matched(self.clusters, self.panel.assets)

    @cached_property
    def order(self) -> pd.Index:
        """An order that keeps each of ``groups`` together."""
        if self.curves is not None and not self.taxonomy:
            return self.curves.index
        return order_assets(self.complete, "taxonomy", groups=self.taxonomy) if self.taxonomy else self.tree.order

    @cached_property
    def pca(self) -> Components:
        return pca(self.panel, min(COMPONENTS, *self.panel.values.shape), groups=self.taxonomy)

    @cached_property
    def curves(self) -> pd.DataFrame | None:
        return maturities(self.pca.head(4).vectors)

    @cached_property
    def hpca(self) -> RiskModel | str:
        """One-level HPCA, or why there is none."""
        if len(self.groups.levels[0].names) < 2:
            return "The assets form a single group."
        if self.curves is not None and not self.taxonomy:
            return "The points of a curve form no separate groups."
        try:
            return HPCA(depth=1).fit(self.panel, self.groups)
        except EigenriskError as error:
            return str(error)
