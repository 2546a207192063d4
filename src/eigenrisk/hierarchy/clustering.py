"""Groups found in the returns themselves."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Literal, get_args

import numpy as np
import pandas as pd

from eigenrisk.data.panel import Returns
from eigenrisk.data.record import Record
from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.findings import Note, counted
from eigenrisk.hierarchy.levels import Groups, Hierarchy, Level
from eigenrisk.hierarchy.naming import cluster_names
from eigenrisk.hierarchy.partitions import reassigned, sign_clusters
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.hierarchy.taxonomy import theory_tree, tilted_toward
from eigenrisk.hierarchy.trees import Linkage, cut, linkage_tree, most_clusters, natural_count
from eigenrisk.hierarchy.ward import MOST_EXACT, ward_tree
from eigenrisk.linalg.arrays import Floats, Integers

TreeMethod = Literal[Linkage, "theory"]
Method = Literal[TreeMethod, "signs"]


def cluster(
    returns: Returns,
    n_clusters: int | Iterable[int] | None = None,
    *,
    method: Method = "ward",
    groups: Groups | None = None,
    tilt: float = 0.0,
    refine: bool = False,
    periods_per_year: float | None = None,
) -> pd.DataFrame:
    """Group the assets by how they move.

    Parameters
    ----------
    returns
        Dates x assets. Histories may be ragged.
    n_clusters
        One number, or several for nested levels. By default, as many as stand out from noise.
    method
        A linkage on the distance sqrt(2 (1 - correlation)); ``"theory"`` for the tree of ``TheoryImplied``; or
        ``"signs"`` for the sign patterns of the leading eigenvectors.
    groups
        A taxonomy, which names the clusters. It shapes them only through ``tilt`` or ``method="theory"``.
    tilt
        From 0, the data alone, to 1, the taxonomy alone: the same tree as ``method="theory"``.
    refine
        Then move assets between the finest clusters while the variance explained by their first components rises.
    periods_per_year
        For returns without dates. It only sets how long a price must stand still to count as stale.

    Returns
    -------
    DataFrame
        Assets x levels of cluster names, coarse to fine: a groups frame, as every estimator takes. One level is
        headed ``cluster``, and several ``cluster_9``, ``cluster_40`` and so on.

    Examples
    --------
    >>> returns, groups = er.simulate(50, 500, ragged=False)
    >>> clusters = er.cluster(returns, [2, 5], groups=groups)
    >>> clusters.nunique().to_dict()
    {'cluster_2': 2, 'cluster_5': 5}
    >>> clusters.loc["ENE01", "cluster_5"]
    'Energy'
    """
    require_choice("method", method, get_args(Method))
    require_tilt(tilt, method, groups)
    sample = SortedReturns.read(returns, periods_per_year)
    z, taxonomy = sample.z, sample.taxonomy(groups)
    levels, counts = taxonomy.levels if taxonomy else (), _counts(n_clusters, len(sample.assets))
    notes = [*sample.notes, *(taxonomy.notes if taxonomy else ())]

    tree = None if method == "signs" else grow_tree(z, method, levels, tilt)
    if not counts and (method == "theory" or tilt == 1):
        counts = tuple(sorted({len(level.names) for level in levels}))
    elif not counts:
        counts = (natural_count(tree if tree is not None and method == "ward" and not tilt else ward_tree(z), len(z)),)
        capped = counts[0] >= most_clusters(len(sample.assets), len(z))
        why = "the default's limit for these assets and dates" if capped else "as many as stand out from noise"
        notes.append(Note("cluster_count", f"Chose {counted(counts[0], 'cluster')}, {why}."))
    cuts = sign_clusters(z, counts) if tree is None else [cut(tree, count) for count in counts]
    if refine:
        cuts = _refined(z, cuts)
    if (found := int(cuts[-1].max()) + 1) < counts[-1]:
        words = f"These returns tell apart only {counted(found, 'cluster')}, not {counts[-1]}."
        notes.append(Note("cluster_count", words))
    if method == "ward" and not tilt and len(sample.assets) > MOST_EXACT:
        words = f"Beyond {MOST_EXACT:,} assets, Ward's lowest merges are made inside pieces of similar assets."
        notes.append(Note("approximate", words))
    frame = _named(sample, dict(zip(counts, cuts, strict=True)), levels)
    Record(notes=tuple(notes)).attach(frame)
    return frame


def default_hierarchy(z: Floats, assets: pd.Index, n_clusters: tuple[int, ...] | None = None) -> Hierarchy:
    """Nested Ward clusters of the standardised, complete columns ``z``.

    There is one level for each distinct count, once those are brought between 1 and the number of assets.
    """
    sample = SortedReturns.of(z, assets)
    return Hierarchy(ward_clusters(sample, ward_tree(sample.z), n_clusters))


def ward_clusters(
    sample: SortedReturns, tree: Floats, n_clusters: tuple[int, ...] | None = None, taxonomy: Sequence[Level] = ()
) -> pd.DataFrame:
    """The named clusters of a tree that is already grown. By default, as many as stand out from noise."""
    wanted = n_clusters or [natural_count(tree, len(sample.z))]
    counts = sorted({min(max(count, 1), len(sample.assets)) for count in wanted})
    return _named(sample, {count: cut(tree, count) for count in counts}, taxonomy)


def grow_tree(z: Floats, method: str, taxonomy: Sequence[Level], tilt: float) -> Floats:
    if method == "theory" or tilt == 1:
        return theory_tree(z, taxonomy)
    if tilt:
        return linkage_tree(z, method, tilted_toward(z, taxonomy, tilt))
    return ward_tree(z) if method == "ward" else linkage_tree(z, method)


def require_tilt(tilt: float, method: str, groups: Groups | None) -> None:
    if not isinstance(tilt, Real) or not 0 <= float(tilt) <= 1:
        raise SettingError(f"tilt must be from 0 (the data alone) to 1 (the taxonomy alone), not {tilt!r}.")
    if tilt and method not in get_args(Linkage):
        raise SettingError(f"The method {method!r} takes no tilt. Leave it out, or use a linkage such as 'ward'.")
    if groups is None and (tilt or method == "theory"):
        raise SettingError(f"{'A tilt' if tilt else 'The theory-implied tree'} needs a taxonomy. Give groups.")


def _counts(n_clusters: int | Iterable[int] | None, n_assets: int) -> tuple[int, ...]:
    if n_clusters is None:
        return ()
    if isinstance(n_clusters, pd.DataFrame | Mapping):
        raise SettingError("The second argument is the number of clusters. Give a taxonomy by name, as groups=.")
    given = n_clusters.tolist() if isinstance(n_clusters, np.ndarray) else n_clusters
    counts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for count in counts:
        require_count("The number of clusters", count)
        if int(count) > n_assets:
            raise SettingError(f"{counted(n_assets, 'asset')} cannot form {count:,} clusters. Ask for fewer.")
    return tuple(sorted(set(map(int, counts))))


def _refined(z: Floats, cuts: list[Integers]) -> list[Integers]:
    """An asset that moves to another of the finest clusters takes that cluster's parents."""
    a_member = np.unique(cuts[-1], return_index=True)[1]
    finest = reassigned(z, cuts[-1])
    return [codes[a_member][finest] for codes in cuts]


def _named(sample: SortedReturns, cuts: dict[int, Integers], taxonomy: Sequence[Level] = ()) -> pd.DataFrame:
    assets, columns = [str(asset) for asset in sample.assets.tolist()], {}
    for count, codes in cuts.items():
        # One more member in a coarse cluster's name keeps it apart from its children's.
        names = cluster_names(sample.z, assets, codes, taxonomy, shown=2 if count == max(cuts) else 3)
        heading = "cluster" if len(cuts) == 1 else f"cluster_{count}"
        columns[heading] = pd.array(names, dtype="str").take(codes[sample.restore])
    return pd.DataFrame(columns, sample.assets[sample.restore])
