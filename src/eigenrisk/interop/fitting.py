"""What the adapters for scikit-learn and skfolio share."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from eigenrisk.data.panel import Panel
from eigenrisk.errors import SettingError
from eigenrisk.estimators.base import Estimator
from eigenrisk.estimators.default import fit
from eigenrisk.findings import listing
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.model.risk_model import RiskModel

_PREFIX = "estimator__"


class TakesGaps(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(eq=False, repr=False)
class FitsModel(TakesGaps):
    """Holds one of eigenrisk's estimators, whose settings a grid search reaches as ``estimator__n_factors``."""

    estimator: Estimator | None = None
    groups: Groups | None = None
    periods_per_year: float | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.estimator, Estimator):
            own |= {_PREFIX + field.name: getattr(self.estimator, field.name) for field in fields(self.estimator)}
        return own

    def set_params(self, **params: Any) -> Self:
        inner = {name.removeprefix(_PREFIX): params.pop(name) for name in list(params) if name.startswith(_PREFIX)}
        super().set_params(**params)
        if inner:
            if self.estimator is None:
                raise SettingError(f"To set {listing(inner)}, name the estimator too, as in estimator=er.HPCA().")
            if unknown := set(inner) - {field.name for field in fields(self.estimator)}:
                raise SettingError(f"{type(self.estimator).__name__} has no setting {listing(sorted(unknown))}.")
            self.estimator = replace(self.estimator, **inner)
        return self

    def _fit_model(self, panel: Panel) -> tuple[RiskModel, Integers]:
        """The model, and the columns that it covers."""
        if self.estimator is not None and not isinstance(self.estimator, Estimator):
            raise SettingError(f"estimator must be one of eigenrisk's, such as er.HPCA(), not {self.estimator!r}.")
        model = (fit if self.estimator is None else self.estimator.fit)(panel, self.groups)
        return model, panel.assets.get_indexer(model.assets)


def widened(values: Floats | pd.Series | pd.DataFrame, covered: Integers, size: int, axes: int = 1) -> Floats:
    """``values`` with NaN for the columns that a model left out, along the first ``axes`` axes."""
    given = np.asarray(values)
    wide = np.full((size,) * axes + given.shape[axes:], np.nan)
    wide[np.ix_(*[covered] * axes)] = given
    return wide
