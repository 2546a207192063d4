"""Whether a model's leading factors leave more structure than the model itself would."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy import special

from eigenrisk.data.names import name_order
from eigenrisk.diagnostics.null import simulations
from eigenrisk.diagnostics.pairs import Correlations, correlations, subsample, unit_length, varying
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError, require_count
from eigenrisk.findings import Note, counted
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.eigen import gram_eigenvalues
from eigenrisk.linalg.factor_rules import marchenko_pastur
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.random_matrix import MOST_COUNTED, count_above_edge, countable, noise_edge
from eigenrisk.model.risk_model import RiskModel, require_model

_CONFIDENCE = 0.995
_WORK = 2e10
"""Multiplications to spend on the null. Large spectra vary little, so they need few simulations."""
_FEWEST_SIMULATIONS, _MOST_SIMULATIONS = 6, 40
_BINS = 60


@dataclass(frozen=True, eq=False, repr=False)
class ResidualSpectrum(Displayed):
    """The correlation matrix of what a model's first ``n_factors`` eigenportfolios leave.

    Examples
    --------
    >>> check = er.diagnostics.residual_spectrum(er.OrthogonalFactors(2).fit(er.simulate(18, 500)[0]), 2)
    >>> check.residuals.shape[1] - len(check.spectrum)  # each factor takes one dimension
    2
    """

    estimator: str
    """The name of the model's estimator."""
    n_factors: int
    """How many eigenportfolios were regressed out."""
    spectrum: pd.DataFrame
    """By rank: the ``eigenvalue``, the simulations' ``null`` mean, and their band from ``low`` to ``high``."""
    histogram: pd.DataFrame
    """By the centre of equal bins: the ``density`` of the eigenvalues, and that of the ``null``."""
    marchenko_pastur: pd.Series
    """The density for pure noise, by eigenvalue. It is for the eye; the verdict comes from the null."""
    edge: float
    """The top of that curve, as an eigenvalue."""
    correlations: Correlations
    """The distribution of the correlations between residuals."""
    residuals: pd.DataFrame
    """Dates x assets, in units of each asset's volatility. Gaps are filled in, as they are for every estimator."""
    n_simulations: int
    """How many histories the null rests on."""
    notes: tuple[Note, ...] = ()
    """What was dropped or assumed."""

    @property
    def n_above(self) -> int:
        """How many eigenvalues exceed the largest that the model would give."""
        return int((self.spectrum["eigenvalue"] > self.spectrum["high"].iloc[0] + 1e-8).sum())

    @property
    def holds(self) -> bool:
        """Whether no eigenvalue exceeds the largest that the model would give."""
        return not self.n_above

    @property
    def verdict(self) -> str:
        """One sentence on whether a factor is missing."""
        top = self.spectrum.iloc[0]
        facts = (
            f"After {counted(self.n_factors, 'factor')} of {self.estimator}, the largest residual eigenvalue is "
            f"{top['eigenvalue']:.2f}, where simulations of the model reach {top['high']:.2f}"
        )
        if self.holds:
            return f"{facts}: no missing factor stands out."
        return f"{facts}: the residuals hold {counted(self.n_above, 'direction')} with more risk than the model gives."

    def correlation(self) -> pd.DataFrame:
        """Assets x assets: the correlations of the residuals."""
        assets = self.residuals.columns
        require_room(len(assets) ** 2, f"A dense matrix of {len(assets):,} assets", "Take a part of .residuals.")
        unit = unit_length(self.residuals.to_numpy())
        return pd.DataFrame(np.clip(unit.T @ unit, -1, 1), assets, assets, copy=False)

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.verdict, self.spectrum.head(5)


def residual_spectrum(
    model: RiskModel, n_factors: int | None = None, *, n_simulations: int | None = None, seed: int = 0
) -> ResidualSpectrum:
    """Regress returns on a model's leading eigenportfolios, and judge what is left against simulations of the model.

    Parameters
    ----------
    n_factors
        By default, as many of the model's components as stand above the Marchenko-Pastur edge, and no more than it
        has factors.
    n_simulations
        By default from 6 to 40: the more, the smaller the universe.

    Returns
    -------
    ResidualSpectrum
        The eigenvalues of the residuals' correlation matrix, which sum to the number of assets, with a 99% band for
        each from the simulations.

    Examples
    --------
    One factor is too few for a market with five sectors.

    >>> model = er.OrthogonalFactors(1).fit(er.simulate(50, 500, ragged=False)[0])
    >>> er.diagnostics.residual_spectrum(model).holds
    False
    """
    require_model(model)
    require_count("seed", seed, 0)
    order, z = name_order(model.assets), model.standardised.z
    portfolios = _eigenportfolios(model, n_factors)[order]
    (residuals, leverage), count = _ols_residuals(z[:, order], portfolios), portfolios.shape[1]
    keep, exact = varying(residuals, model.assets[order], "that the factors explain in full")
    if keep.sum() < 2:
        raise DataError(f"These returns leave no residuals after {counted(count, 'factor')}. Give a smaller n_factors.")
    unit, assets = unit_length(residuals[:, keep]), model.assets[order[keep]]
    degrees = len(z) - 1 - count
    values = gram_eigenvalues(unit)[: min(len(order) - count, degrees)]

    if n_simulations is None:
        work = unit.size * len(values) + 4 * len(values) ** 3
        n_simulations = int(np.clip(_WORK / work, _FEWEST_SIMULATIONS, _MOST_SIMULATIONS))
    require_count("n_simulations", n_simulations, 3)
    # Least squares shrinks the residuals of dates with high leverage. Dividing by 1 - leverage undoes that (HC3).
    shocks = unit_length(unit / np.maximum(1 - leverage, 0.1)[:, None])
    observed = ~np.isnan(model.history.values)[:, order]
    histories = simulations(model.structure.correlation().subset(order), shocks, np.flatnonzero(keep), observed, seed)
    simulated = (_ols_residuals(history, portfolios)[0] for history in islice(histories, n_simulations))
    kept = (left if keep.all() else left[:, keep] for left in simulated)
    null = np.array([gram_eigenvalues(unit_length(left, out=left))[: len(values)] for left in kept])

    drawn, sampling = subsample(len(assets))
    notes = [*exact, *sampling]
    if model.structure.n_core >= min(len(order), len(z) - 1) * 0.9:
        words = "This model keeps nearly every direction of its sample, so only a backtest can fault it."
        notes.append(Note("full_rank", words))
    ratio = (len(order) - count) / degrees
    variance = len(assets) / (len(order) - count)
    points, density = marchenko_pastur(ratio, variance)
    return ResidualSpectrum(
        model.estimator,
        count,
        _prediction_intervals(values, null),
        _histogram(values, null),
        pd.Series(density, pd.Index(points, name="eigenvalue"), name="density"),
        float(noise_edge(variance, ratio)),
        correlations(unit[:, drawn], assets[drawn]),
        pd.DataFrame(residuals[:, keep], model.history.dates, assets, copy=False).iloc[:, order[keep].argsort()],
        n_simulations,
        tuple(notes),
    )


def _eigenportfolios(model: RiskModel, n_factors: int | None) -> Floats:
    """Weights on standardised returns, assets x factors."""
    n_assets, degrees = len(model.assets), model.standardised.degrees
    room = min(n_assets, degrees) - 2
    if n_factors is not None:
        require_count("n_factors", n_factors, 0)
    if room < (least := 1 if n_factors is None else n_factors):
        raise DataError(
            f"With {counted(n_assets, 'asset')} over {counted(degrees + 1, 'date')}, no residuals are left after "
            f"{counted(least, 'factor')}. That takes two more assets, and three more dates, than factors."
        )
    if n_factors == 0:
        return np.zeros((n_assets, 0))
    most = max(1, min(MOST_COUNTED, len(model.factors), countable(n_assets, degrees), room))
    components = model.components(n_factors or most)
    if n_factors is None:
        above = count_above_edge(components.eigenvalues.to_numpy(), n_assets, n_assets, degrees)
        components = components.head(max(1, above))
    return components.vectors.to_numpy()


def _ols_residuals(z: Floats, portfolios: Floats) -> tuple[Floats, Floats]:
    """Residuals, and each date's leverage. The fit is joint, since a model's eigenportfolios correlate in sample."""
    basis = np.linalg.qr(z @ portfolios)[0]
    fitted = (z.T @ basis @ basis.T).T  # in the layout of z
    return np.subtract(z, fitted, out=fitted), np.einsum("ij,ij->i", basis, basis)


def _prediction_intervals(values: Floats, null: Floats) -> pd.DataFrame:
    """Student's prediction interval for one more simulation, which reaches further than a few draws' own range."""
    count, mean = len(null), null.mean(axis=0)
    half_width = special.stdtrit(count - 1, _CONFIDENCE) * np.sqrt(1 + 1 / count) * null.std(axis=0, ddof=1)
    columns = {"eigenvalue": values, "null": mean, "low": np.maximum(mean - half_width, 0), "high": mean + half_width}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(values) + 1, name="rank"))


def _histogram(values: Floats, null: Floats) -> pd.DataFrame:
    edges = np.linspace(0, max(values[0], null.max()), _BINS + 1)
    columns = {name: np.histogram(x, edges, density=True)[0] for name, x in (("density", values), ("null", null))}
    return pd.DataFrame(columns, pd.Index((edges[1:] + edges[:-1]) / 2, name="eigenvalue"))
