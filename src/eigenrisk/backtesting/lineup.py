"""The estimators that a backtest compares, the user's own among them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from eigenrisk.data.names import distinct
from eigenrisk.errors import DataError, SettingError
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.catalogue import estimator_named
from eigenrisk.findings import counted, listing
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.risk_model import RiskModel

type Covariance = pd.DataFrame | Floats | RiskModel

_ROUNDING = 1e-6
"""In a correlation matrix; wide enough for one computed in single precision."""


@runtime_checkable
class _ScikitLearn(Protocol):
    def fit(self, returns: pd.DataFrame, /) -> Self | None: ...

    def get_params(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Outside:
    """A function from returns to a covariance, or a scikit-learn estimator of one."""

    source: Callable[..., Covariance] | _ScikitLearn

    def model_from(self, evidence: Evidence) -> RiskModel:
        panel = evidence.panel
        # Other libraries refuse gaps or mishandle them, and all strategies must face the same universe.
        complete = evidence.data.completed(panel.values)
        found = self._estimate(pd.DataFrame(complete, panel.dates, panel.assets))
        if isinstance(found, RiskModel):
            return found if found.assets.equals(panel.assets) else found.subset(panel.assets)
        structure, portfolios = _structured(_matrix(found, panel.assets), panel.assets)
        factors = [f"Component {number + 1}" for number in range(structure.n_factors)]
        return Estimate(structure, factors, complete @ portfolios, evidence.hierarchy).model(panel, name_of(self), {})

    def _estimate(self, returns: pd.DataFrame) -> Covariance:
        if callable(self.source):
            return self.source(returns)
        from sklearn.base import clone

        fitted = clone(self.source)
        fitted.fit(returns.rename(columns=str))
        fitted = getattr(fitted, "best_estimator_", fitted)
        return np.asarray((fitted[-1] if hasattr(fitted, "steps") else fitted).covariance_)


type Candidate = Estimator | Outside
type AnyEstimator = Estimator | str | Callable[..., Covariance] | _ScikitLearn
type LineUp = AnyEstimator | Sequence[AnyEstimator] | Mapping[str, AnyEstimator]


def _matrix(found: pd.DataFrame | Floats, assets: pd.Index) -> Floats:
    if isinstance(found, pd.DataFrame) and assets.isin(found.index).all() and assets.isin(found.columns).all():
        found = found.loc[assets, assets]
    elif isinstance(found, pd.DataFrame) and not isinstance(found.index, pd.RangeIndex):
        lacking = assets[~(assets.isin(found.index) & assets.isin(found.columns))]
        raise DataError(
            t"The covariance lacks {lacking:assets}. Label its rows and columns with every asset given.",
            code="bad_covariance",
        )
    if (matrix := np.asarray(found)).shape != (len(assets), len(assets)):
        raise DataError(f"The estimator must return a square covariance matrix of {counted(len(assets), 'asset')}.")
    return matrix.astype(float)


def _structured(matrix: Floats, assets: pd.Index) -> tuple[FactorCovariance, Floats]:
    """The matrix as factors, and those factors' portfolios."""
    if (bad := ~(np.isfinite(matrix).all(axis=0) & (matrix.diagonal() > 0))).any():
        raise DataError(
            t"The covariance has a missing value, or no positive variance, for {assets[bad]:assets}.",
            code="bad_covariance",
        )
    scale = np.sqrt(matrix.diagonal())
    correlation = matrix / np.outer(scale, scale)
    values, vectors = np.linalg.eigh(correlation)
    if np.abs(correlation - correlation.T).max() > _ROUNDING or values[0] < -_ROUNDING * values[-1]:
        raise DataError("The matrix is not symmetric and positive semidefinite, so it is no covariance.")
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
    structure = FactorCovariance.of(vectors * scale[:, None], np.diag(values), BlockDiagonal(np.zeros(len(scale))))
    return structure, vectors / scale[:, None]


def candidate(given: AnyEstimator) -> Candidate:
    if isinstance(given, str):
        return estimator_named(given)
    if isinstance(given, type):
        raise SettingError(f"{given.__name__} is a class. Give an estimator made from it: {given.__name__}().")
    if isinstance(given, pd.DataFrame | pd.Series):
        raise SettingError("The second argument is the estimators, not a table. Give groups by keyword: groups=groups.")
    if isinstance(given, Estimator):
        return given
    if callable(given) or isinstance(given, _ScikitLearn):
        return Outside(given)
    raise SettingError(
        f"A {type(given).__name__} is no estimator. Give one of eigenrisk's, such as HPCA(), a function from returns "
        "to a covariance, or a scikit-learn covariance estimator."
    )


def name_of(estimator: Candidate) -> str:
    """Its class or function, with the settings that are not the default."""
    if isinstance(estimator, Outside):
        return str(getattr(estimator.source, "__name__", type(estimator.source).__name__))
    settings = ((field, getattr(estimator, field.name)) for field in fields(estimator))
    changed = [f"{field.name}={value}" for field, value in settings if value != field.default]
    return type(estimator).__name__ + (f"({', '.join(changed)})" if changed else "")


def candidates(given: LineUp) -> dict[str, Candidate]:
    """Named estimators from a dict of them, a list, or one."""
    if isinstance(given, Mapping):
        found = {name: candidate(each) for name, each in given.items()}
    elif isinstance(given, Sequence) and not isinstance(given, str):
        listed = [candidate(each) for each in given]
        found = dict(zip(distinct([name_of(each) for each in listed]), listed, strict=True))
    else:
        return candidates([given])
    if not found:
        raise SettingError("There are no estimators to test. Give at least one, or none for the default line-up.")
    if unnamed := [name for name in found if not isinstance(name, str)]:
        raise SettingError(f"Name the estimators with text, not {listing(map(repr, unnamed))}.")
    return found


def default_estimators(n_assets: int, window: int, n_levels: int) -> list[Estimator]:
    """The default model first, then its rivals. The sample matrix joins where the window can pin it down.

    HPCA forecasts best on the coarsest level alone.
    """
    hpca = {0: [], 1: ["hpca"]}.get(n_levels, ["hpca:depth=1"])
    sample = ["sample"] if 1.2 * n_assets <= window else []
    return [estimator_named(name) for name in ("nested", *hpca, "pca", "nonlinear", "ledoit-wolf", *sample)]
