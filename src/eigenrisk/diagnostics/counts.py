"""The number of factors, by each of the usual rules."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from eigenrisk.data.panel import Returns
from eigenrisk.display import Displayed
from eigenrisk.errors import SettingError, require_count
from eigenrisk.findings import Note
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.linalg.eigen import gram_eigenvalues
from eigenrisk.linalg.factor_rules import bai_ng_criterion, noise_degrees, onatski_count, ratio_count, share_count
from eigenrisk.linalg.random_matrix import MOST_COUNTED, count_above_edge, noise_edge, noise_left


@dataclass(frozen=True, eq=False, repr=False)
class FactorCounts(Displayed):
    """The number of factors by each rule, and the evidence for it.

    Examples
    --------
    >>> found = er.diagnostics.factor_counts(er.simulate(50, 500, ragged=False)[0])
    >>> int((found.eigenvalues > found.edge).sum()), int(found.counts["Marchenko-Pastur"])
    (15, 15)
    """

    counts: pd.Series
    """The number of factors, by rule."""
    eigenvalues: pd.Series
    """Of the correlation matrix, by rank from 1."""
    edge: float
    """The Marchenko-Pastur edge of the noise that its own count leaves, as an eigenvalue."""
    criterion: pd.Series
    """Bai and Ng's IC2, by number of factors from 0."""
    notes: tuple[Note, ...] = ()
    """What was dropped or assumed."""

    @property
    def verdict(self) -> str:
        """One sentence with the counts of the rules that test against noise."""
        most = self.criterion.index[-1]
        found = [
            f"{count}{' or more' if count == most > 0 else ''} by {rule}"
            for rule, count in self.counts.items()
            if rule in ("Marchenko-Pastur", "Bai-Ng", "Onatski")
        ]
        return f"The number of factors that stand out from noise is {', '.join(found[:-1])} and {found[-1]}."

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.verdict, self.counts.to_frame()


def factor_counts(
    returns: Returns, *, share: float = 0.8, most: int = MOST_COUNTED, periods_per_year: float | None = None
) -> FactorCounts:
    """How many factors the correlation matrix has, by five rules.

    They are the edge of Marchenko and Pastur (1967), Bai and Ng (2002), Onatski (2010), the eigenvalue ratio of Ahn
    and Horenstein (2013), and a share of the variance. The first assumes that noise is the same share of every
    asset's variance, and counts too many where it is not.

    Parameters
    ----------
    share
        The share of variance that the last rule asks for.
    most
        The largest count that the other rules consider. They also stop at half the assets or dates.

    Returns
    -------
    FactorCounts
        The count by each rule, and the correlation matrix's eigenvalues, which sum to the number of assets.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> returns = (rng.normal(size=(500, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(500, 40))) / 200
    >>> er.diagnostics.factor_counts(returns).counts[["Bai-Ng", "Onatski"]].to_dict()
    {'Bai-Ng': 3, 'Onatski': 3}
    """
    require_count("most", most)
    if not isinstance(share, Real) or not 0 < share <= 1:
        raise SettingError(f"share must be a fraction above 0 and at most 1, such as 0.8, not {share!r}.")
    sample = SortedReturns.read(returns, periods_per_year)
    (n_periods, n_assets), notes = sample.z.shape, list(sample.notes)
    degrees = n_periods - 1
    values = gram_eigenvalues(sample.z)[:degrees] / degrees
    most = min(most, len(values) // 2)
    rank = np.count_nonzero(values > 1e-10)  # duplicates leave zeros, which rounding could lift over an edge of zero
    effective = degrees if sample.observed is None else noise_degrees(sample.observed)
    above = count_above_edge(values[: min(most, rank)], n_assets, n_assets, effective)
    noise = noise_left(values[:above], n_assets, n_assets, effective)[-1] if above else 1.0
    criterion = pd.Series(bai_ng_criterion(values, n_assets, n_periods, most), name="IC2").rename_axis("factors")
    counts = {"Marchenko-Pastur": above, "Bai-Ng": int(criterion.argmin())}
    if (onatski := onatski_count(values, most)) is None:
        notes.append(Note("few_components", "Onatski's rule needs at least six components, and is left out."))
    else:
        counts["Onatski"] = onatski
    counts["Eigenvalue ratio"] = ratio_count(values, most)
    counts[f"{100 * share:g}% of variance"] = share_count(values, share)
    return FactorCounts(
        pd.Series(counts, name="factors").rename_axis("rule"),
        pd.Series(values, pd.RangeIndex(1, len(values) + 1, name="rank"), name="eigenvalue"),
        float(noise_edge(noise, n_assets / effective)),
        criterion,
        tuple(notes),
    )
