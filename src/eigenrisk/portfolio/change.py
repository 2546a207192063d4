"""Why a portfolio's risk changed between two dates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.data.weights import ByAsset
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Note, counted, day
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.portfolio.decomposition import Position
from eigenrisk.portfolio.proxies import Uncovered, cover


@dataclass(frozen=True, eq=False, repr=False)
class RiskChange(Displayed):
    """Annualised volatility or, against a benchmark, tracking error: ``before + trading + model == after``.

    Figures are decimals, so 0.15 is 15% a year. For changes in levels they are in the data's units a year.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(6, 500, ragged=False)[0])
    >>> change = er.risk_change(model, {"TEC01": 1.0}, model, {"TEC01": 0.5, "FIN01": 0.5})
    >>> change.summary().round(3).to_dict()
    {'before': 0.26, 'trading': 0.005, 'model': 0.0, 'after': 0.265}
    """

    title: str
    """The measure and the two dates."""
    before: float
    """The risk of the earlier weights, by the earlier model."""
    trading: float
    """What the change in weights did, whether by trades or by prices."""
    model: float
    """What the change in forecast did."""
    after: float
    """The risk of the later weights, by the later model."""
    _by_asset: pd.DataFrame
    notes: tuple[Note, ...]
    """What was dropped or assumed."""

    @property
    def change(self) -> float:
        """``after`` less ``before``."""
        return self.after - self.before

    @property
    def by_asset(self) -> pd.DataFrame:
        """Assets x ``weight_before``, ``weight_after``, and the annualised parts in ``trading`` and in ``model``."""
        return self._by_asset.copy()

    def summary(self) -> pd.Series:
        """``before``, ``trading``, ``model`` and ``after``, annualised."""
        return pd.Series({name: getattr(self, name) for name in ("before", "trading", "model", "after")}, name="value")

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.title, self.summary().to_frame()


def risk_change(
    model_before: RiskModel,
    weights_before: ByAsset,
    model_after: RiskModel,
    weights_after: ByAsset,
    *,
    benchmark: ByAsset | None = None,
    benchmark_before: ByAsset | None = None,
    uncovered: Uncovered = "error",
    groups: Groups | None = None,
) -> RiskChange:
    """Split the change in risk into what trading did and what the model did.

    Each part is the average over the two orders in which the changes can be made (a Shapley value), so nothing is left
    over. With ``benchmark`` it is the change in tracking error; ``benchmark_before`` is needed if that changed too.

    Returns
    -------
    RiskChange
        The risk before and after, and the two parts, as annualised decimals.

    Examples
    --------
    >>> returns, _ = er.simulate(6, 500, ragged=False)
    >>> calm, stormy = er.Sample().fit(returns), er.Sample().fit(2 * returns)
    >>> change = er.risk_change(calm, {"TEC01": 1.0}, stormy, {"TEC01": 1.0})
    >>> change.trading, round(change.model / change.before, 6)
    (0.0, 1.0)
    """
    if not (isinstance(model_before, RiskModel) and isinstance(model_after, RiskModel)):
        raise SettingError("Give the earlier model and weights, and then the later model and weights.")
    if model_before.history.additive != model_after.history.additive:
        raise DataError("One model is of returns and the other of levels, so their risks cannot be compared.")
    if benchmark is None and benchmark_before is not None:
        raise SettingError("benchmark_before needs the later benchmark too. Give benchmark=.")

    def held(model: RiskModel, weights: ByAsset, index: ByAsset | None, what: str) -> tuple[Position, pd.Index]:
        """The active position, and the names that it holds outside the model."""
        model, books = cover(model, {what: weights, "benchmark": index}, uncovered, groups)
        active = books[what].weights - (0 if index is None else books["benchmark"].weights)
        notes.extend(note for book in books.values() for note in book.notes)
        return Position(model, active), pd.Index([name for book in books.values() for name in book.uncovered.index])

    notes: list[Note] = []
    earlier = benchmark if benchmark_before is None else benchmark_before
    start, lacked_before = held(model_before, weights_before, earlier, "earlier portfolio")
    end, lacked_after = held(model_after, weights_after, benchmark, "later portfolio")
    old, new = start.model.assets, end.model.assets
    in_new = match_names(old, new)
    gone, shared = in_new < 0, np.flatnonzero(in_new >= 0)
    arrived = ~np.isin(np.arange(len(new)), in_new)
    assets = new.append(old[gone]).rename(new.name)
    old_rows, new_rows = np.where(gone, len(new) + gone.cumsum() - 1, in_new), np.arange(len(new))

    def aligned(values: Floats, rows: Integers) -> Floats:
        return np.bincount(rows, values, len(assets)).astype(float)

    def step(first: Position, second: Position) -> Floats:
        """Each asset's part in the rise in volatility from one position to the other."""
        places = [old_rows if side.model is start.model else new_rows for side in (first, second)]
        if first.model is second.model:
            parts = aligned((second.weights - first.weights) * (second.covariances + first.covariances), places[0])
        else:
            parts = aligned(second.weights * second.covariances, places[1])
            parts -= aligned(first.weights * first.covariances, places[0])
        return parts / (first.volatility + second.volatility or np.inf)

    # Only shared assets can be seen through both models. The others were traded, unless held on the other date too.
    sold = Position(start.model, start.weights * ~(gone & (match_names(old, lacked_after) < 0)))
    unbought = Position(end.model, end.weights * ~(arrived & (match_names(new, lacked_before) < 0)))
    first, last = Position(start.model, start.weights * ~gone), Position(end.model, end.weights * ~arrived)
    traded_first = Position(start.model, np.bincount(shared, end.weights[in_new[shared]], len(old)).astype(float))
    refitted_first = Position(end.model, aligned(first.weights, old_rows)[: len(new)])
    trading = step(start, sold) + (step(first, traded_first) + step(refitted_first, last)) / 2 + step(unbought, end)
    refit = step(sold, first) + (step(first, refitted_first) + step(traded_first, last)) / 2 + step(last, unbought)

    if len(one_sided := old[gone & (start.weights != 0)].append(new[arrived & (end.weights != 0)])):
        words = t"Only one of the models covers {counted(len(one_sided), 'holding')}: {one_sided:assets}."
        notes.append(Note("one_sided", words))
    weights = {"weight_before": aligned(start.weights, old_rows), "weight_after": aligned(end.weights, new_rows)}
    table = pd.DataFrame({**weights, "trading": trading + 0, "model": refit + 0}, assets)
    measure = "Volatility" if benchmark is None else "Tracking error"
    title = f"{measure} from {day(model_before.as_of)} to {day(model_after.as_of)}"
    parts = start.volatility, float(trading.sum()), float(refit.sum()), end.volatility
    return RiskChange(title, *parts, table, tuple(dict.fromkeys(notes)))
