"""A portfolio's risk, and where it comes from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from eigenrisk.data.lookup import position
from eigenrisk.data.names import distinct
from eigenrisk.data.weights import Book, ByAsset
from eigenrisk.display import Displayed
from eigenrisk.errors import SettingError
from eigenrisk.findings import Note, counted, day, listing
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.factors import NamedFactors
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.portfolio.flagged import flagged_notes
from eigenrisk.portfolio.proxies import Uncovered, cover
from eigenrisk.portfolio.value_at_risk import tail_risk

SPECIFIC = "Specific"


@dataclass(frozen=True, eq=False)
class Position:
    """Weights seen through a model, in annual terms."""

    model: RiskModel
    weights: Floats

    @cached_property
    def covariances(self) -> Floats:
        """Of each asset with the position."""
        return self.model.structure.multiply(self.weights) * self.model.periods_per_year

    @cached_property
    def volatility(self) -> float:
        return float(np.sqrt(np.maximum(self.weights @ self.covariances, 0)))

    def per_volatility(self, values: Floats) -> Floats:
        """A position without risk has no contributions."""
        return values / (self.volatility or np.inf) + 0


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Displayed):
    """Volatility, tracking error and contributions are annualised. Losses are positive, over ``horizon`` periods.

    In each table, ``contribution`` adds up to the volatility, and ``risk_share`` to one. With a benchmark there are
    the same columns for active risk, such as ``active_contribution``, which adds up to the tracking error.
    """

    model: RiskModel
    """The model given, with any stand-ins as further assets."""
    _book: Book
    _total: Position
    _active: Position | None
    beta: float | None
    """To the benchmark."""
    value_at_risk: float
    expected_shortfall: float
    level: float
    horizon: int
    notes: tuple[Note, ...]

    @property
    def volatility(self) -> float:
        return self._total.volatility

    @property
    def tracking_error(self) -> float | None:
        return None if self._active is None else self._active.volatility

    @property
    def cash(self) -> float:
        return self._book.cash

    @property
    def uncovered(self) -> pd.Series:
        """The weights of the holdings that were dropped or stood in for."""
        return self._book.uncovered.copy()

    @property
    def by_asset(self) -> pd.DataFrame:
        """Every asset of the model. ``marginal`` is the rise in risk for each unit of weight bought with cash."""
        columns: dict[str, Floats] = {}
        for prefix, held in self._positions().items():
            marginal = held.per_volatility(held.covariances)
            columns |= {f"{prefix}weight": held.weights, f"{prefix}marginal": marginal}
            columns |= _split(prefix, held, held.weights * held.covariances)
        return pd.DataFrame(columns, self.model.assets)

    @property
    def by_factor(self) -> pd.DataFrame:
        """Every factor, and last ``Specific``, which has no exposure. Exposures are ``loadings.T @ weights``."""
        factors, columns = NamedFactors.of(self.model), {}
        for prefix, held in self._positions().items():
            specific = held.weights @ self.model.structure.remainder.multiply(held.weights)
            columns[f"{prefix}exposure"] = np.r_[factors.exposures(held.weights), np.nan]
            parts = np.r_[factors.variance_parts(held.weights), specific] * self.model.periods_per_year
            columns |= _split(prefix, held, parts)
        _, *names = distinct([SPECIFIC, *factors.names.tolist()])
        return pd.DataFrame(columns, pd.Index([*names, SPECIFIC], name="factor"))

    @property
    def by_group(self) -> pd.DataFrame:
        """At the coarsest level. A model without groups has one, ``All``."""
        return self.by_level(0 if self.model.hierarchy else pd.Series("All", self.model.assets))

    def by_level(self, level: str | int | Groups) -> pd.DataFrame:
        """By the model's groups at a level, given by name or from 0, or by any other labels: a Series or dict."""
        hierarchy, depth = self.model.hierarchy, 0
        if not isinstance(level, str | int | np.integer):
            hierarchy = Hierarchy.matched(level, self.model.assets)
        elif hierarchy is None:
            raise SettingError("The model has no groups. Fit it with a groups table, or pass labels by asset.")
        elif isinstance(level, str):
            depth = position("level", level, [str(title) for title in hierarchy.frame.columns])
        elif not -len(hierarchy.levels) <= (depth := int(level)) < len(hierarchy.levels):
            raise SettingError(f"There is no level {level}. From 0, they are {listing(hierarchy.frame.columns)}.")
        groups = hierarchy.levels[depth]
        table = self.by_asset.drop(columns=["marginal", "active_marginal"], errors="ignore").groupby(groups.codes).sum()
        return table.set_axis(pd.Index(groups.names, name=hierarchy.frame.columns[depth]))

    def summary(self) -> pd.Series:
        """The headline figures that apply."""
        weights = self._total.weights
        figures = {
            "volatility": self.volatility,
            "tracking_error": self.tracking_error,
            "beta": self.beta,
            "value_at_risk": self.value_at_risk,
            "expected_shortfall": self.expected_shortfall,
            "net_weight": weights.sum(),
            "gross_weight": np.abs(weights).sum(),
            "cash": self.cash or None,
            "uncovered_weight": self._book.uncovered.abs().sum() or None,
        }
        return pd.Series(figures, dtype=float, name="value").dropna()

    @property
    def title(self) -> str:
        return (
            f"Risk of {counted(len(self._total.weights.nonzero()[0]), 'holding')} by the {self.model.estimator} model "
            f"of {day(self.model.as_of)}: volatility a year, losses at {100 * self.level:g}% over "
            f"{counted(self.horizon, 'period')} ({self.model.periods_per_year:g} a year)"
        )

    def _positions(self) -> dict[str, Position]:
        return {"": self._total} if self._active is None else {"": self._total, "active_": self._active}

    def _display(self) -> tuple[str, pd.DataFrame]:
        sources = largest(self.by_factor, "contribution", 5)["contribution"].add_prefix("volatility from ")
        return self.title, pd.concat([self.summary(), sources]).to_frame("value")


def _split(prefix: str, held: Position, variance_parts: Floats) -> dict[str, Floats]:
    contribution = held.per_volatility(variance_parts)
    return {f"{prefix}contribution": contribution, f"{prefix}risk_share": held.per_volatility(contribution)}


def largest(table: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    """The rows that matter most, whatever their sign."""
    return table.sort_values(column, key=np.abs, ascending=False, kind="stable").head(count)


def with_the_rest(table: pd.DataFrame, column: str, count: int, sums: list[str]) -> pd.DataFrame:
    """The `largest` rows that hold anything, and a row for the others, so that the columns ``sums`` still add up."""
    ranked = largest(table[table[sums].any(axis=1)], column, len(table))
    if len(ranked) <= count + 1:
        return ranked
    return pd.concat(
        [ranked.head(count), ranked.iloc[count:][sums].sum().to_frame(f"{len(ranked) - count:,} others").T]
    )


def risk(
    model: RiskModel,
    weights: ByAsset,
    benchmark: ByAsset | None = None,
    *,
    level: float = 0.99,
    horizon: int = 1,
    tails: Literal["history", "normal"] = "history",
    uncovered: Uncovered = "error",
    groups: Groups | None = None,
) -> Risk:
    """A portfolio's forecast risk, split by factor, group and asset.

    Returns a `Risk`, whose volatilities are annualised decimals and whose losses are positive fractions of the
    portfolio's value. If a holding has a flagged return, such as a possible split, its ``notes`` give the date and the
    figures without that return.

    Parameters
    ----------
    weights, benchmark
        Fractions by asset, as a Series or dict. They are never rescaled, and may be short, sum to zero or hold cash.
    level, horizon
        The confidence of value at risk and expected shortfall, and the number of the model's periods that they span.
    tails
        ``"history"`` takes the shape of the losses from the portfolio's own past.
    uncovered
        For holdings outside the model: ``"drop"`` leaves them out, and ``"group"`` stands in an average member of
        their group, which ``groups`` must give.

    Examples
    --------
    >>> model = er.fit(er.simulate(20, 300)[0])
    >>> found = er.risk(model, pd.Series(1 / len(model.assets), model.assets))
    >>> bool(np.isclose(found.by_asset["contribution"].sum(), found.volatility))
    True
    """
    model, books = cover(model, {"portfolio": weights, "benchmark": benchmark}, uncovered, groups)
    book, notes = books["portfolio"], [note for book in books.values() for note in book.notes]
    total, active, beta = Position(model, book.weights), None, None
    if benchmark is not None:
        index = Position(model, books["benchmark"].weights)
        active = Position(model, total.weights - index.weights)
        beta = float(total.weights @ index.covariances) / index.volatility**2 if index.volatility else None
    for held in filter(None, (total, active)):
        if held.volatility**2 < 1e-10 * model.periods_per_year * (held.weights**2 @ model.structure.diagonal):
            notes.append(
                Note("singular", f"The {model.estimator} covariance is singular, and sees no risk in these holdings.")
            )
    losses = tail_risk(model, book.weights, level, horizon, tails)
    notes += flagged_notes(model, book.weights, losses, level, tails)
    return Risk(model, book, total, active, beta, *losses, level, horizon, tuple(notes))
