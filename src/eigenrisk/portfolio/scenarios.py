"""How a portfolio moves with other portfolios: exposures to them, and stress tests."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from eigenrisk.data.lookup import folded, unknown_name
from eigenrisk.data.names import match_names
from eigenrisk.data.record import Record
from eigenrisk.data.weights import ByAsset, numbers_by_asset
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Note, listing
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.hierarchy.lookup import GroupFinder
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.memory import require_room
from eigenrisk.model.risk_model import RiskModel, require_model
from eigenrisk.portfolio.decomposition import largest
from eigenrisk.portfolio.proxies import Uncovered, cover

type Portfolios = pd.DataFrame | pd.Series | Mapping[Any, ByAsset | None] | Mapping[Any, float]
"""Assets x portfolios, a dict of weights by name, or one portfolio."""

MARKET = "Market"
_REDUNDANT = 1e-10
"""An eigenvalue this small, of the portfolios' correlation matrix, means that one is a mix of the others."""


@dataclass(frozen=True, eq=False, repr=False)
class Stress(Displayed):
    """The expected outcome of a scenario. Moves are decimal returns or, for levels, changes in the data's units.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> outcome = er.stress(model, {"TEC01": 0.5, "FIN01": 0.5}, {"TEC01": -0.1, "FIN01": -0.2})
    >>> round(outcome.total, 6), outcome.by_asset["contribution"][["TEC01", "FIN01"]].round(6).tolist()
    (-0.15, [-0.05, -0.1])
    """

    title: str
    """The scenario and its outcome in one sentence."""
    total: float
    """The portfolio's move."""
    active: float | None
    """Its move less the benchmark's; None without a benchmark."""
    _by_asset: pd.DataFrame
    notes: tuple[Note, ...]
    """What was assumed or capped."""

    @property
    def by_asset(self) -> pd.DataFrame:
        """Every asset's ``weight``, expected ``move``, and ``contribution`` to the total."""
        return self._by_asset.copy()

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.title, largest(self._by_asset[self._by_asset["weight"] != 0], "contribution", 10)


def exposures(
    model: RiskModel,
    weights: ByAsset,
    portfolios: Portfolios | str | Sequence[Hashable] | None = None,
    *,
    benchmark: ByAsset | None = None,
    uncovered: Uncovered = "error",
    groups: Groups | None = None,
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

    Returns
    -------
    DataFrame
        Portfolios x ``beta``, ``joint_beta`` and ``correlation``, all pure numbers. With a benchmark, the same follow
        as ``active_beta`` and so on.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> er.exposures(model, {"TEC01": 0.7, "FIN01": 0.3}, ["TEC01", "FIN01"]).round(2)
               beta  joint_beta  correlation
    portfolio
    TEC01      0.78         0.7         0.85
    FIN01      0.37         0.3         0.66
    """
    require_model(model)
    if portfolios is None:
        model = replace(model, hierarchy=model.hierarchy and model.hierarchy.top(1))
        portfolios = GroupFinder(model.hierarchy).names or MARKET
    if isinstance(portfolios, str | list | tuple | pd.Index):
        named = dict.fromkeys([portfolios] if isinstance(portfolios, str) else portfolios)
    else:
        named = _by_name(portfolios)
    regression = _Regression(model, weights, benchmark, named, uncovered, groups)
    columns = {}
    for prefix, held in regression.held.items():
        covariance = held @ regression.covariances
        volatility = np.sqrt(regression.model.structure.variance(held)) or np.inf
        columns[f"{prefix}beta"] = covariance / regression.volatilities**2
        columns[f"{prefix}joint_beta"] = np.where(regression.redundant, np.nan, regression.solve(covariance))
        columns[f"{prefix}correlation"] = np.clip(covariance / regression.volatilities / volatility, -1, 1)
    table = pd.DataFrame(columns, pd.Index(list(named), name="portfolio"))
    Record(notes=tuple(regression.notes)).attach(table)
    return table


def stress(
    model: RiskModel,
    weights: ByAsset,
    shocks: ByAsset,
    *,
    portfolios: Portfolios | None = None,
    benchmark: ByAsset | None = None,
    uncovered: Uncovered = "error",
    groups: Groups | None = None,
) -> Stress:
    """The expected move of every holding, given that ``shocks`` all come true.

    This is the conditional stress test of Kupiec (1998): each asset is regressed on the portfolios that are shocked.

    Parameters
    ----------
    shocks
        Moves by name, such as ``{"Energy": -0.1}``. A name is one of ``portfolios``, a group, an asset or ``Market``,
        in that order. Groups and the market are equally weighted.
    portfolios
        Further portfolios that can be shocked: a frame of assets x portfolios, or a dict of name to weights.

    Returns
    -------
    Stress
        The move of the portfolio and of each asset, in the unit and over the horizon of ``shocks``: decimal returns
        or, for levels, changes in the data's units.

    Examples
    --------
    >>> model = er.Sample().fit(*er.simulate(6, 500, ragged=False))
    >>> print(er.stress(model, {"FIN01": 1.0}, {"Technology": -0.1}).title)
    If Technology moves -10.00%, the portfolio is expected to move -3.21%
    """
    require_model(model)
    if not isinstance(shocks, Mapping | pd.Series):
        raise SettingError(f'shocks must be a dict such as {{"Energy": -0.1}}, not {type(shocks).__name__}.')
    sizes = numbers_by_asset(shocks, model.assets, "The shocks")
    most = np.inf if model.history.additive else 1
    for name, size in sizes[~(np.isfinite(sizes) & (sizes.abs() <= most))].iloc[:1].items():
        raise SettingError(f"The shock to {name} is {size:g}. Shocks run from -1 to 1: -0.1 is a fall of 10%.")
    if sizes.index.has_duplicates:
        raise SettingError(f"There are two shocks to {listing(sizes.index[sizes.index.duplicated()])}. Keep one.")
    given, wanted = {} if portfolios is None else _by_name(portfolios), sizes.to_numpy()
    named = {name: given.get(name) for name in sizes.index}
    regression = _Regression(model, weights, benchmark, named, uncovered, groups, also_known=list(given))
    moves = regression.covariances @ regression.solve(wanted)
    if not np.allclose(moves @ regression.matrix, wanted, rtol=0, atol=1e-6 * np.abs(wanted).max()):
        tied = listing(sizes.index[regression.redundant])
        raise SettingError(f"The shocks to {tied} contradict each other: one is a mix of the others. Leave one out.")
    if (lost := moves < -most).any():
        stopped = regression.model.assets[lost]
        regression.notes.append(Note("capped_loss", t"Stopped the falls of {stopped:assets} at 100%."))
        moves[lost] = -most
    held, form = regression.held[""], "+z.4g" if model.history.additive else "+z.2%"
    total, active = float(held @ moves), None if benchmark is None else float(regression.held["active_"] @ moves)
    title = f"If {listing(f'{name} moves {size:{form}}' for name, size in sizes.items())}, "
    title += f"the portfolio is expected to move {total:{form}}"
    title += "" if active is None else f" ({active:{form}} against the benchmark)"
    table = pd.DataFrame({"weight": held, "move": moves, "contribution": held * moves + 0}, regression.model.assets)
    return Stress(title, total, active, table, tuple(regression.notes))


class _Regression:
    """A book, and the ``named`` portfolios to regress it on. One without weights is looked up by its name."""

    def __init__(
        self,
        model: RiskModel,
        weights: ByAsset,
        benchmark: ByAsset | None,
        named: Mapping[Hashable, ByAsset | None],
        uncovered: Uncovered,
        groups: Groups | None,
        also_known: Sequence[Hashable] = (),
    ) -> None:
        if not named:
            raise SettingError("Name at least one portfolio.")
        require_room(max(len(model.assets), len(named)) * len(named), f"{len(named):,} portfolios", "Name fewer.")
        given = {f'portfolio "{name}"': own for name, own in named.items() if own is not None}
        self.model, books = cover(model, {"portfolio": weights, "benchmark": benchmark, **given}, uncovered, groups)
        self.notes = [note for book in books.values() for note in book.notes]
        self.held = {"": books["portfolio"].weights}
        if benchmark is not None:
            self.held["active_"] = self.held[""] - books["benchmark"].weights
        self.matrix, structure = np.zeros((len(self.model.assets), len(named))), self.model.structure
        finder, baskets = GroupFinder(model.hierarchy), []
        for column, (name, own) in enumerate(named.items()):
            if own is not None:
                self.matrix[:, column] = books[f'portfolio "{name}"'].weights
                continue
            members = _members(name, model, finder, also_known)
            if len(members) == 1 and name != (asset := model.assets[members[0]]):
                self.notes.append(Note("respelt", t"Took {name} to mean the asset {asset:asset}."))
            self.matrix[members, column] = 1 / len(members)
            baskets += [f"{name} ({len(members):,})"] * (len(members) > 1)
        if baskets:
            self.notes.append(Note("equal_weights", f"Took equal weights of the assets in {listing(baskets)}."))

        self.covariances = structure.multiply(self.matrix)
        between = self.matrix.T @ self.covariances
        if (riskless := between.diagonal() <= _REDUNDANT * (structure.diagonal @ self.matrix**2)).any():
            names = listing(compress(named, riskless))
            raise DataError(f"{names} has no risk, so nothing moves with it. Leave it out.")
        self.volatilities = np.sqrt(between.diagonal())
        values, vectors = np.linalg.eigh(between / np.outer(self.volatilities, self.volatilities))
        kept = values > _REDUNDANT
        self.redundant = (vectors[:, ~kept] ** 2).sum(axis=1) > _REDUNDANT
        self._root = vectors[:, kept] / np.sqrt(values[kept]) / self.volatilities[:, None]

    def solve(self, x: Floats) -> Floats:
        return np.asarray(self._root @ (self._root.T @ x))


def _members(name: Hashable, model: RiskModel, finder: GroupFinder, also_known: Sequence[Hashable]) -> Integers:
    assets = model.assets
    if name in finder:
        return finder.members(name)
    if (row := match_names([name], assets))[0] >= 0:
        # Tickers are often the start of a word: "tech" is more likely to mean the sector than the stock TECH.
        begun = [group for group in finder.names if f" {folded(name)}" in f" {folded(group)}"]
        if begun and name not in assets:
            raise SettingError(
                f'"{name}" could be the asset {assets[row[0]]}, or short for the group {listing(begun, 3)}. '
                "Write the one that you mean as it is spelt here."
            )
        return row
    if folded(name) == folded(MARKET):
        return np.arange(len(assets))
    if folded(name) in map(folded, model.factors):
        raise SettingError(
            f'"{name}" is a factor, and only portfolios, groups and assets can be named. Name those that it stands for.'
        )
    raise unknown_name("portfolio, group or asset", name, [*also_known, MARKET, *finder.names, *assets])


def _by_name(portfolios: Portfolios | Sequence[Hashable]) -> dict[Hashable, Any]:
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
