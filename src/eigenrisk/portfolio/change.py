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
    """Annualised volatility or, against a benchmark, tracking error: ``before + trading + model == after``."""

    title: str
    before: float
    trading: float
    """What the change in weights did, whether by trades or by prices."""
    model: float
    """What the change in forecast did."""
    after: float
    _by_asset: pd.DataFrame
    notes: tuple[Note, ...]

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def by_asset(self) -> pd.DataFrame:
        """Both weights, and each asset's part in ``trading`` and in ``model``."""
        return self._by_asset.copy()

    def summary(self) -> pd.Series:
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
    """Splits the change in risk into what trading did and what the model did.

    Each part is the average over the two orders in which the changes can be made, so nothing is left over. With
    ``benchmark`` it is the change in tracking error; ``benchmark_before`` is needed if the benchmark changed too.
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
