"""Principal components over rolling windows, each keeping its identity and sign."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from eigenrisk.components.labels import label_components
from eigenrisk.components.matching import best_partners, cosines_between
from eigenrisk.components.principal import kept, pca
from eigenrisk.data.examination import examine
from eigenrisk.data.panel import UNDATED, Returns
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError, SettingError, require_choice, require_count
from eigenrisk.findings import Note, counted, day, listing
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.memory import require_room

_REPLACED = 0.5
"""A component whose cosine with its predecessor is lower is a new one in the old one's place."""


@dataclass(frozen=True, eq=False, repr=False)
class RollingComponents(Displayed):
    """Tables of windows, by last date, x components. A component is named for its rank in the first window.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> rolling = er.rolling_pca(returns, 2, window=250, step=125)
    >>> rolling.ranks["PC1"].tolist(), rolling.vectors("PC1").shape
    ([1, 1, 1], (3, 18))
    """

    explained: pd.DataFrame
    """Each one's share of the total variance, as a fraction."""
    ranks: pd.DataFrame
    """Each one's rank by variance in that window, from 1."""
    labels: pd.DataFrame
    """What each one means in that window, such as "Market"."""
    cosines: pd.DataFrame
    """With the same component one window earlier, from 0 to 1. Missing in the first window."""
    loadings: Floats
    """Windows x assets x components; ``vectors`` labels them."""
    assets: pd.Index
    """All those of the returns."""
    window: int
    """Rows in a window."""
    notes: tuple[Note, ...] = ()
    """What was dropped or assumed."""

    def vectors(self, component: str) -> pd.DataFrame:
        """Windows x assets: the eigenvector of a component such as ``"PC2"``. Missing where an asset took no part."""
        names = self.explained.columns.tolist()
        require_choice("component", component, names)
        return pd.DataFrame(self.loadings[:, :, names.index(component)], self.explained.index, self.assets)

    def summary(self) -> pd.DataFrame:
        """By component: its latest label, its latest, least and most share of variance, and its median cosine."""
        columns = {
            "latest label": self.labels.iloc[-1],
            "latest explained": self.explained.iloc[-1],
            "least": self.explained.min(),
            "most": self.explained.max(),
            "median cosine": self.cosines.median(),
        }
        return pd.DataFrame(columns)

    def _display(self) -> tuple[str, pd.DataFrame]:
        dates = self.explained.index
        title = f"{counted(len(dates), 'window')} of {self.window:,} dates, ending {day(dates[0])} to {day(dates[-1])}"
        return title, self.summary()


def rolling_pca(
    returns: Returns,
    n_components: int = 5,
    *,
    window: int | None = None,
    step: int | None = None,
    scale: bool | None = None,
    groups: Groups | None = None,
    periods_per_year: float | None = None,
) -> RollingComponents:
    """``pca`` on each window, with its components matched to the previous window's by cosine.

    Parameters
    ----------
    window
        Rows in a window. By default two years, and at least 60 rows.
    step
        Rows between windows. By default a month. The last window ends at the last date.
    scale, groups, periods_per_year
        As for ``pca``.

    Returns
    -------
    RollingComponents
        Tables of windows x components. Shares of variance are fractions.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> rolling = er.rolling_pca(returns, 2, window=250, step=125)
    >>> rolling.explained["PC1"].round(2).tolist()
    [0.37, 0.37, 0.44]
    >>> bool(rolling.cosines["PC1"].min() > 0.95)
    True
    """
    panel = examine(returns, periods_per_year, undated=UNDATED)
    window = max(60, round(2 * panel.periods_per_year)) if window is None else window
    step = max(1, round(panel.periods_per_year / 12)) if step is None else step
    require_count("n_components", n_components)
    require_count("window", window, 3)
    require_count("step", step)
    if window > (n_rows := len(panel.dates)):
        raise SettingError(f"A window of {window:,} rows is more than the {n_rows:,} given. Set a shorter one.")
    stops = [*range(window, n_rows, step), n_rows]
    count = min(n_components, len(panel.assets), window - 1)
    require_room(len(stops) * len(panel.assets) * count, "That many components and windows", "Take a longer step.")
    hierarchy = None if groups is None else Hierarchy.matched(groups, panel.assets)

    loadings = np.full((len(stops), len(panel.assets), count), np.nan)
    explained, ranks, cosines = np.full((3, len(stops), count), np.nan)
    labels, latest = np.full((len(stops), count), None), np.zeros((len(panel.assets), count))
    first_shapes = np.full(count, np.nan)
    for row, stop in enumerate(stops):
        try:
            found = pca(panel.rows(stop - window, stop), count, scale=scale)
        except DataError as error:
            raise DataError(t"In the window to {panel.dates[stop - 1]:date}: {error}", code=error.code) from None
        assets, vectors = found.history.assets, found.vectors.to_numpy()
        present = panel.assets.get_indexer(assets)
        similarity = cosines_between(latest[present], vectors).clip(-1, 1)
        # Small rotations accumulate, so matching by cosine alone can swap a curve's level and slope.
        if not row:
            first_shapes[: len(found)] = _shapes(vectors, assets)
        same_shape = first_shapes[:, None] == _shapes(vectors, assets) if np.isfinite(first_shapes).any() else 0
        places, order = best_partners(np.abs(similarity) + same_shape) if row else (np.arange(len(found)),) * 2
        vectors = vectors[:, order] * np.where(similarity[places, order] < 0, -1, 1)
        latest[:, places] = 0
        latest[np.ix_(present, places)] = loadings[row][np.ix_(present, places)] = vectors
        explained[row, places], ranks[row, places] = found.explained.to_numpy()[order], order + 1
        cosines[row, places] = np.abs(similarity[places, order]) if row else np.nan
        by_rank, taxonomy = order.argsort(), hierarchy and hierarchy.take(present)
        labels[row, places[by_rank]] = [label.text for label in label_components(vectors[:, by_rank], assets, taxonomy)]

    dates = panel.dates[np.array(stops) - 1]
    names = pd.Index([f"PC{rank + 1}" for rank in range(count)], name="component")
    notes = [*panel.notes, *(hierarchy.notes if hierarchy else ()), *kept(count, n_components)[1]]
    notes += _notes(loadings, cosines, panel.assets, names)
    loadings.flags.writeable = False
    table = partial(pd.DataFrame, index=dates, columns=names)
    tables = table(explained), table(ranks).astype("Int64"), table(labels), table(cosines)
    return RollingComponents(*tables, loadings, panel.assets, window, tuple(notes))


def _shapes(vectors: Floats, assets: pd.Index) -> Floats:
    """NaN for a component that is no level, slope or curvature."""
    return np.array([label.shape for label in label_components(vectors, assets, None)], dtype=float)


def _notes(loadings: Floats, cosines: Floats, assets: pd.Index, names: pd.Index) -> list[Note]:
    notes = []
    if len(absent := assets[np.flatnonzero(np.isnan(loadings).all(axis=2).any(axis=0))]):
        notes.append(Note("short_history", t"Some windows have too few returns of {absent:count}: {absent:assets}."))
    if len(replaced := names[np.flatnonzero((cosines < _REPLACED).any(axis=0))]):
        words = f"At times a new component took the place of {listing(replaced)}: see cosines below {_REPLACED}."
        notes.append(Note("replaced_component", words))
    return notes
