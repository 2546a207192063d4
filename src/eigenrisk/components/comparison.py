"""Two sets of components side by side, such as PCA's and HPCA's."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from eigenrisk.components.matching import best_partners, cosines_between
from eigenrisk.components.principal import Components
from eigenrisk.data.names import match_names
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError, SettingError, require_count
from eigenrisk.findings import Note, counted, listing

_ALIKE = 0.9


@runtime_checkable
class Model(Protocol):
    """A `RiskModel`, which belongs to a higher layer."""

    def components(self, n_components: int | None = None) -> Components: ...


@dataclass(frozen=True, eq=False, repr=False)
class ComponentComparison(Displayed):
    """The result of `compare_components`. Shares of variance are fractions.

    Examples
    --------
    >>> components = er.pca(er.simulate(18, 500)[0])
    >>> same = er.compare_components(components, components, 3)
    >>> same.matches["match"].tolist(), round(same.overlap, 6)
    (['PC1', 'PC2', 'PC3'], 1.0)
    """

    cumulative: pd.DataFrame
    """The share of variance that the ``first`` and the ``second`` explain, by number of components."""
    matches: pd.DataFrame
    """For each of the first's components: ``label``, ``match`` in the second, ``match_label`` and ``cosine``."""
    cosines: pd.DataFrame
    """The first's components x the second's, from -1 to 1."""
    first_vectors: pd.DataFrame
    """Shared assets x the first's components: their eigenvectors."""
    second_vectors: pd.DataFrame
    """Each match, under the name of the first's component and with its sign, so that the two can be overlaid."""
    overlap: float
    """The mean squared cosine between the two leading subspaces: 1 if they are the same, however rotated."""
    notes: tuple[Note, ...] = ()
    """What was left out, or makes the two hard to compare."""

    @property
    def verdict(self) -> str:
        """One sentence on how alike the two are."""
        count = len(self.matches)
        first, second = self.cumulative.iloc[count - 1]
        return (
            f"The match has a cosine of {_ALIKE} or more for {(self.matches['cosine'] >= _ALIKE).sum()} of "
            f"{counted(count, 'leading component')}; the two sets overlap by {self.overlap:.0%}, and explain "
            f"{first:.1%} and {second:.1%} of the variance."
        )

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.verdict, self.matches.head(10)


def compare_components(
    first: Components | Model, second: Components | Model, n_components: int = 10
) -> ComponentComparison:
    """Match the first's leading components one to one with the second's, by cosine.

    Ranks swap where eigenvalues are close, so matches are sought among twice as many of the second's. If the two
    have different assets, no more components are matched than half the assets that they share.

    Returns
    -------
    ComponentComparison
        The matches with their absolute cosines, from 0 to 1, and the fractions of variance explained.

    Examples
    --------
    >>> returns, groups = er.simulate(18, 500, ragged=False)
    >>> comparison = er.compare_components(er.pca(returns), er.HPCA(depth=1).fit(returns, groups), 2)
    >>> comparison.matches["cosine"].round(2).to_dict()
    {'PC1': 1.0, 'PC2': 0.98}
    """
    require_count("n_components", n_components)
    one, other = _components(first, n_components), _components(second, 2 * n_components)
    rows = match_names(one.history.assets, other.history.assets)
    if (rows < 0).all():
        raise DataError(
            f"The two have no asset in common. One has {listing(one.history.assets, 3)}, and the other "
            f"{listing(other.history.assets, 3)}.",
            code="no_common_assets",
        )
    shared, notes = int((rows >= 0).sum()), []
    count = min(n_components, len(one), len(other))
    if lone := len(rows) + len(other.history.assets) - 2 * shared:
        # On as few assets as components, any two sets span everything, and would seem to agree in full.
        count = min(count, max(1, shared // 2))
        words = f"Cosines leave out {counted(lone, 'asset')} that only one side has, and rest on the other {shared:,}."
        notes.append(Note("one_sided", words))
    left, right = one.head(count), other.head(2 * count)
    ours, theirs = left.vectors[rows >= 0], right.vectors.to_numpy()[rows[rows >= 0]]
    cosines = cosines_between(ours.to_numpy(), theirs).clip(-1, 1)
    partners = best_partners(cosines)[1]
    matched = cosines[np.arange(count), partners]
    bases = [np.linalg.qr(vectors)[0] for vectors in (ours.to_numpy(), theirs[:, :count])]

    if (left.scale == 1).all() != (right.scale == 1).all():
        words = "One side is of a covariance matrix and the other of a correlation matrix; see pca's scale."
        notes.append(Note("other_scale", words))
    depth = min(len(one), len(other))
    explained = {"first": one.explained.to_numpy()[:depth], "second": other.explained.to_numpy()[:depth]}
    matches = left.labels.to_frame().assign(
        match=right.names[partners], match_label=right.labels.to_numpy()[partners], cosine=np.abs(matched)
    )
    return ComponentComparison(
        pd.DataFrame(explained, pd.RangeIndex(1, depth + 1, name="components")).cumsum(),
        matches,
        pd.DataFrame(cosines, left.names, right.names),
        ours,
        pd.DataFrame(theirs[:, partners] * np.where(matched < 0, -1, 1), ours.index, left.names),
        float(np.sum((bases[0].T @ bases[1]) ** 2) / bases[0].shape[1]),
        tuple(notes),
    )


def _components(source: Components | Model, count: int) -> Components:
    if isinstance(source, Model):
        return source.components(count)
    if not isinstance(source, Components):
        raise SettingError(f"Compare the results of pca or fitted models, not a {type(source).__name__}.")
    return source
