"""How a portfolio moves with other portfolios: exposures to them, and stress tests."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.data.record import Record
from eigenrisk.errors import DataError, SettingError, listing
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.memory import require_room
from eigenrisk.model.display import Displayed
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.model.weights import numbers_by_asset, weight_vector
from eigenrisk.portfolio.attribution import Position, largest
from eigenrisk.portfolio.coverage import Uncovered, cover
from eigenrisk.portfolio.lookup import GroupFinder, folded, unknown_name

MARKET = "Market"
_REDUNDANT = 1e-10
"""An eigenvalue this small, of the portfolios' correlation matrix, means that one is a mix of the others."""


@dataclass(frozen=True, eq=False, repr=False)
class Stress(Displayed):
    """The expected outcome of a scenario."""

    total: float
    """The portfolio's move."""
    active: float | None
    """Its move less the benchmark's."""
    _by_asset: pd.DataFrame
    _shocks: pd.Series
    notes: tuple[str, ...]

    @property
    def by_asset(self) -> pd.DataFrame:
        """Every asset's ``weight``, expected ``move``, and ``contribution`` to the total."""
        return self._by_asset.copy()

    @property
    def title(self) -> str:
        shocks = listing(f"{name} moves {move:+.4g}" for name, move in self._shocks.items())
        active = "" if self.active is None else f" ({self.active:+.4g} against the benchmark)"
        return f"If {shocks}, the portfolio is expected to move {self.total:+.4g}{active}"

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.title, largest(self._by_asset[self._by_asset["weight"] != 0], "contribution", 10)


def exposures(
    model: RiskModel,
    weights: object,
    portfolios: object = None,
    *,
    benchmark: object = None,
    uncovered: Uncovered = "error",
    groups: object = None,
) -> pd.DataFrame:
    """The portfolio's forecast ``beta`` and ``correlation`` to each of ``portfolios``.

    ``joint_beta`` is from one regression on all of them, and is missing for those that are a mix of the others.

    Parameters
    ----------
    portfolios
        A frame of assets x portfolios such as ``components.portfolios``, a dict of name to weights, one Series, or a
        list of names as in `stress`, which a dict gives with None. By default the coarsest groups, or the market.
    benchmark
        Adds the same columns for the active portfolio.
    """
    wider, books = cover(model, {"portfolio": weights, "benchmark": benchmark}, uncovered, groups)
    if portfolios is None:
        model = replace(model, hierarchy=model.hierarchy and model.hierarchy.top(1))
        portfolios = GroupFinder(model.hierarchy).names or MARKET
    if isinstance(portfolios, str | list | tuple | pd.Index):
        names, given = [portfolios] if isinstance(portfolios, str) else list(portfolios), {}
    else:
        names = list(given := _by_name(portfolios))
    matrix, notes = _portfolios(model, names, given)
    drivers = _Drivers(wider, names, matrix)
    held = {"": books["portfolio"].weights}
    if benchmark is not None:
        held["active_"] = held[""] - books["benchmark"].weights
    columns = {}
    for prefix, vector in held.items():
        covariance = vector @ drivers.covariances
        spread = Position(wider, vector).volatility / np.sqrt(model.periods_per_year) or np.inf
        columns[f"{prefix}beta"] = covariance / drivers.scale**2
        columns[f"{prefix}joint_beta"] = np.where(drivers.redundant, np.nan, drivers.solve(covariance))
        columns[f"{prefix}correlation"] = np.clip(covariance / drivers.scale / spread, -1, 1)
    table = pd.DataFrame(columns, pd.Index(names, name="portfolio"))
    Record(notes=(*notes, *(note for book in books.values() for note in book.notes))).attach(table)
    return table


def stress(
    model: RiskModel,
    weights: object,
    shocks: object,
    *,
    portfolios: object = None,
    benchmark: object = None,
    uncovered: Uncovered = "error",
    groups: object = None,
) -> Stress:
    """The expected move of every holding, given that ``shocks`` all come true.

    Parameters
    ----------
    shocks
        Moves by name, such as ``{"Energy": -0.1}``. A name is one of ``portfolios``, a group, an asset or ``Market``,
        in that order. Groups and the market are equally weighted.
    portfolios
        Further portfolios that can be shocked: a frame of assets x portfolios, or a dict of name to weights.
    """
    if not isinstance(shocks, Mapping | pd.Series):
        raise SettingError(f'shocks must be a dict such as {{"Energy": -0.1}}, not {type(shocks).__name__}.')
    sizes = numbers_by_asset(shocks, model.assets, "The shocks")
    most = np.inf if model.history.additive else 1
    for name, size in sizes[~(np.isfinite(sizes) & (sizes.abs() <= most))].iloc[:1].items():
        raise SettingError(f"The shock to {name} is {size:g}. Give a decimal from -1 to 1: -0.1 for a fall of 10%.")
    wider, books = cover(model, {"portfolio": weights, "benchmark": benchmark}, uncovered, groups)
    names, wanted = sizes.index.tolist(), sizes.to_numpy()
    matrix, notes = _portfolios(model, names, {} if portfolios is None else _by_name(portfolios))
    drivers = _Drivers(wider, names, matrix)
    moves = drivers.covariances @ drivers.solve(wanted)
    if not np.allclose(moves[: len(matrix)] @ matrix, wanted, rtol=0, atol=1e-6 * np.abs(wanted).max()):
        tied = listing(sizes.index[drivers.redundant])
        raise SettingError(f"The shocks to {tied} contradict each other: one is a mix of the others. Leave one out.")
    if (lost := moves < -most).any():
        notes.append(f"Stopped the falls of {listing(wider.assets[lost])} at 100%.")
        moves[lost] = -most
    held = books["portfolio"].weights
    table = pd.DataFrame({"weight": held, "move": moves, "contribution": held * moves + 0}, wider.assets)
    active = None if benchmark is None else float((held - books["benchmark"].weights) @ moves)
    notes += [note for book in books.values() for note in book.notes]
    return Stress(float(held @ moves), active, table, sizes, tuple(notes))


class _Drivers:
    """Portfolios to regress on, given as the columns of ``matrix``. Any stand-ins of the model are not in them."""

    def __init__(self, model: RiskModel, names: list[object], matrix: Floats) -> None:
        matrix = np.pad(matrix, ((0, len(model.assets) - len(matrix)), (0, 0)))
        self.covariances = model.structure.multiply(matrix)
        between = matrix.T @ self.covariances
        if (riskless := between.diagonal() <= _REDUNDANT * (model.structure.diagonal @ matrix**2)).any():
            raise DataError(
                f"{listing(pd.Index(names)[riskless])} has no risk, so nothing moves with it. Leave it out."
            )
        self.scale = np.sqrt(between.diagonal())
        values, vectors = np.linalg.eigh(between / np.outer(self.scale, self.scale))
        kept = values > _REDUNDANT
        self.redundant = (vectors[:, ~kept] ** 2).sum(axis=1) > _REDUNDANT
        self._root = vectors[:, kept] / np.sqrt(values[kept]) / self.scale[:, None]

    def solve(self, x: Floats) -> Floats:
        return np.asarray(self._root @ (self._root.T @ x))


def _by_name(portfolios: object) -> dict[object, object]:
    if isinstance(portfolios, Mapping) and portfolios and all(map(np.isscalar, portfolios.values())):
        return {"portfolio": portfolios}
    if isinstance(portfolios, pd.Series):
        return {"portfolio" if portfolios.name in (None, "weight") else portfolios.name: portfolios}
    if isinstance(portfolios, pd.DataFrame):
        if portfolios.columns.has_duplicates:
            raise DataError("Two of the portfolios have the same name. Rename one.")
        # Portfolios with different members leave gaps when they are put side by side.
        return dict(portfolios.fillna(0).items())
    if isinstance(portfolios, Mapping):
        return dict(portfolios)
    raise SettingError(f"portfolios must be a frame or a dict of name to weights, not {type(portfolios).__name__}.")


def _portfolios(model: RiskModel, names: list[object], given: Mapping[object, object]) -> tuple[Floats, list[str]]:
    """Assets x names of weights, and notes on what the names were taken for."""
    if not names:
        raise SettingError("Name at least one portfolio.")
    require_room(max(len(model.assets), len(names)) * len(names), f"{len(names):,} portfolios", "Name fewer of them.")
    finder, rows = GroupFinder(model.hierarchy), match_names(names, model.assets)
    matrix, baskets, notes = np.zeros((len(model.assets), len(names))), [], []
    for column, name in enumerate(names):
        if given.get(name) is not None:
            matrix[:, column] = weight_vector(given[name], model.assets, fractions=False, what=f"portfolio {name}")
        elif rows[column] >= 0 and name not in finder:
            matrix[rows[column], column] = 1
        elif name in finder or folded(name) == folded(MARKET):
            members = finder.members(name) if name in finder else np.arange(len(matrix))
            matrix[members, column] = 1 / len(members)
            baskets.append(f"{name} ({len(members):,})")
        else:
            raise unknown_name("portfolio, group or asset", name, [*given, MARKET, *finder.names, *model.assets])
    if baskets:
        notes.append(f"Took equal weights of the assets in {listing(baskets)}.")
    return matrix, notes
