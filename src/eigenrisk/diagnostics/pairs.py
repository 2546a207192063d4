"""The distribution of the correlations between residuals, gathered a band of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.findings import Note, counted
from eigenrisk.linalg.arrays import Flags, Floats, Integers

MOST_ASSETS = 5000
_BINS_A_SIDE = 200
_ROWS_AT_ONCE = 256
_PAIRS_KEPT = 20
_NOTHING_LEFT = 1e-10
"""A residual with less than this share of its asset's variance is rounding error."""


@dataclass(frozen=True, eq=False, repr=False)
class Correlations:
    """The correlations of ``n_pairs`` pairs of residuals, beside those of unrelated series."""

    n_pairs: int
    mean: float
    """Of the correlations."""
    spread: float
    """Their standard deviation."""
    noise: float
    """The spread for independent series: 1 / sqrt(dates)."""
    noise_with_volatility: float
    """The spread for unrelated series that are turbulent and calm on the dates that these are."""
    histogram: pd.DataFrame
    """By the centre of bins 0.005 wide: ``pairs``, their ``density``, and the density that ``noise`` gives."""
    largest: pd.DataFrame
    """The pairs furthest from zero: ``first``, ``second``, ``correlation``."""

    def __repr__(self) -> str:
        count = counted(self.n_pairs, "correlation")
        return f"{count} with a spread of {self.spread:.4f}; noise gives {self.noise:.4f}"


def varying(residuals: Floats, assets: pd.Index, why: str) -> tuple[Flags, tuple[Note, ...]]:
    """Which residuals of standardised returns are more than rounding, and a note on the others."""
    keep = np.einsum("ij,ij->j", residuals, residuals) > _NOTHING_LEFT * len(residuals)
    note = Note("no_residual", t"Left out {counted(int((~keep).sum()), 'asset')} {why}: {assets[~keep]:assets}.")
    return keep, () if keep.all() else (note,)


def subsample(size: int) -> tuple[Integers, tuple[Note, ...]]:
    """The positions whose pairs are examined: all, or a fixed draw where the pairs would be too many."""
    if size <= MOST_ASSETS:
        return np.arange(size), ()
    drawn = np.sort(np.random.default_rng(0).choice(size, MOST_ASSETS, replace=False))
    words = f"Residual correlations are those of {MOST_ASSETS:,} of the {size:,} assets, drawn at random."
    return drawn, (Note("sampled", words),)


def unit_length(residuals: Floats, out: Floats | None = None) -> Floats:
    return np.asarray(np.divide(residuals, np.sqrt(np.einsum("ij,ij->j", residuals, residuals)), out=out))


def correlations(
    unit: Floats, assets: pd.Index, codes: Integers | None = None, watch: Callable[[int, Floats], None] | None = None
) -> Correlations:
    """Of centred columns of unit length. With ``codes``, which must be sorted, only pairs across groups count.

    ``watch`` sees each band: a first asset, and the correlations of some from it on with all from it on.
    """
    codes = np.arange(len(assets)) if codes is None else codes
    counts, total, squares = np.zeros(2 * _BINS_A_SIDE + 1, dtype=np.intp), 0.0, 0.0
    kept, least = [], 0.0
    for start in range(0, len(codes), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        across = codes[rows, None] < codes[start:]
        band = unit[:, rows].T @ unit[:, start:]
        found = band[across]
        counts += np.bincount((found * _BINS_A_SIDE + (_BINS_A_SIDE + 0.5)).astype(np.intp), minlength=len(counts))
        total, squares = total + float(found.sum()), squares + float(found @ found)
        places = np.flatnonzero(across & ((band >= least) | (band <= -least)))
        if len(places) > _PAIRS_KEPT:
            sizes, largest = np.top_k(np.abs(band.flat[places]), _PAIRS_KEPT)
            places, least = places[largest], sizes.min()
        first, second = np.divmod(places, band.shape[1])
        kept.append(np.column_stack([first + start, second + start, band[first, second]]))
        if watch:
            watch(start, band)

    n_pairs, noise = int(counts.sum()), 1 / np.sqrt(len(unit))
    pairs = np.vstack(kept)
    pairs = pairs[np.argsort(np.abs(pairs[:, 2]), stable=True, descending=True)[:_PAIRS_KEPT]]
    names = {side: assets[pairs[:, column].astype(np.intp)] for column, side in enumerate(("first", "second"))}
    return Correlations(
        n_pairs,
        float(total / n_pairs),
        float(np.sqrt(max(squares - total**2 / n_pairs, 0) / max(n_pairs - 1, 1))),
        float(noise),
        float(np.sqrt(_null_sum_of_squares(unit, codes) / n_pairs)),
        _histogram(counts, noise),
        pd.DataFrame({**names, "correlation": pairs[:, 2].clip(-1, 1)}),
    )


def _null_sum_of_squares(unit: Floats, codes: Integers) -> float:
    """The expected sum of squared correlations across groups, if every residual had a random sign."""
    by_group = np.add.reduceat(unit**2, np.flatnonzero(np.diff(codes, prepend=-1)), axis=1)
    return float(np.sum(by_group.sum(axis=1) ** 2) - np.sum(by_group**2)) / 2


def _histogram(counts: Integers, noise: float) -> pd.DataFrame:
    centres = np.arange(-_BINS_A_SIDE, _BINS_A_SIDE + 1) / _BINS_A_SIDE
    normal = np.exp(-np.minimum((centres / noise) ** 2 / 2, 700)) / (noise * np.sqrt(2 * np.pi))
    columns = {"pairs": counts, "density": counts * _BINS_A_SIDE / counts.sum(), "noise": normal}
    half_width = max(np.abs(centres[counts > 0]).max(), 4 * noise)
    return pd.DataFrame(columns, pd.Index(centres, name="correlation"))[np.abs(centres) <= half_width]
