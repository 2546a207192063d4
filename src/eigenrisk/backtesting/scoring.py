"""One model's forecasts against the returns of one holding period."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenrisk.backtesting.schedule import Step
from eigenrisk.data.completion import standardise
from eigenrisk.data.names import name_order
from eigenrisk.data.panel import Panel
from eigenrisk.data.spans import LEAST_INTERVAL, spans, weights_of
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.density import log_density
from eigenrisk.linalg.inverse import SingularMatrixError
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.portfolio.value_at_risk import tail_multiples

ACTIVE_BOOKS = 20
FAMILIES = {"optimised": slice(0, 1), "equal weight": slice(1, 2), "active": slice(2, 2 + ACTIVE_BOOKS)}
"""The columns of the portfolios whose forecasts are checked."""
COVERED = ("optimised", "equal weight")
"""The first two, whose value at risk is checked as well."""
LEVELS = (0.95, 0.99)
_MOST_PICKS = 50
MOST_DEVIATIONS = 20
"""An asset's return counts up to this many of its own past deviations, so that one spliced price decides nothing."""


class Score(NamedTuple):
    forecast: float
    """The volatility of the optimised portfolio, per period."""
    standardised: Floats
    """Rows x portfolios: return over forecast volatility."""
    breaches: Flags
    """Rows x ``COVERED`` x ``LEVELS``: losses beyond the value at risk."""
    log_likelihood: float
    """For each return observed. NaN for a singular model."""

    @property
    def singular(self) -> bool:
        """A period without any return has no likelihood either."""
        return bool(np.isnan(self.log_likelihood) and not np.isnan(self.standardised).all())


class Unmarked(NamedTuple):
    """The moves that quotes less frequent than the rows hide. Without them a book would look calm on most days."""

    assets: Integers
    """Positions in the universe."""
    moves: Floats
    """Held rows x those assets: their completed returns, less those quoted."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The part of the test that every model shares."""

    returns: Floats
    """Rows x universe, each on the scale of one period, and zero where not ``observed``."""
    observed: Flags
    books: Floats
    """Universe x portfolios: equal weights, then the active books."""
    history: Floats
    """The window, with zero for a missing return. It gives the tails their shape, and not their size."""
    equal_multiples: Floats
    """The value at risk of equal weights at each level, in volatilities."""
    unmarked: Unmarked

    @classmethod
    def of(cls, panel: Panel, step: Step, past: Panel, columns: Integers) -> Self:
        returns, observed, unmarked = _per_period(panel, step, columns)
        history, counts = past.values, past.counts
        if counts.min() < len(history):
            history = (np.nan_to_num(history) / np.sqrt(np.maximum(spans(~np.isnan(history)), 1)))[past.quoted.rows]
        most = MOST_DEVIATIONS * np.sqrt(np.vecdot(history.T, history.T) / counts)
        returns = np.clip(returns, -most, most)

        count = len(columns)
        picks = max(1, min(_MOST_PICKS, count // 3))
        # Drawn in the order of the names, so that the order of the columns changes nothing.
        chosen = np.tile(np.arange(count)[:, None] < picks, ACTIVE_BOOKS)
        active = np.empty(chosen.shape)
        active[name_order(past.assets)] = np.random.default_rng(step.cut).permuted(chosen, axis=0) / picks
        books = np.column_stack([np.full(count, 1 / count), active - 1 / count])
        multiples = _multiples(history @ books[:, 0], past.periods_per_year)
        return cls(returns, observed, books, history, multiples, unmarked)

    def score(self, model: RiskModel, weights: Floats) -> Score:
        books = np.column_stack([weights, self.books])
        forecasts, realised = np.sqrt(model.structure.variance(books)), self.returns @ books
        standardised = realised / np.where(forecasts > 0, forecasts, np.nan)
        standardised[~self.observed.any(axis=1)] = np.nan
        own = _multiples(self.history @ weights, model.periods_per_year)
        limits = np.array([own, self.equal_multiples]) * forecasts[: len(COVERED), None]
        breaches = -realised[:, : len(COVERED), None] > limits
        likelihood = np.nan
        with suppress(SingularMatrixError):
            likelihood = log_density(model.structure, self.returns, self.observed) / (self.observed.sum() or np.nan)
        return Score(forecasts[0], standardised, breaches, likelihood)


def _per_period(panel: Panel, step: Step, columns: Integers) -> tuple[Floats, Flags, Unmarked]:
    """The held rows' returns on the scale of one period, zero where there is none, and where there is one."""
    held = panel.values[step.trade : step.end][:, columns]
    returns, observed = np.nan_to_num(held), ~np.isnan(held)
    gappy = np.flatnonzero(np.isnan(panel.values[step.trade - 1 : step.end][:, columns]).any(axis=0))
    if not len(gappy):
        return returns, observed, Unmarked(gappy, returns[:, gappy])
    seen, lead = ~np.isnan(panel.values[step.start : step.end][:, columns[gappy]]), step.trade - step.start
    some = seen.any(axis=1) | (len(gappy) < len(columns))
    # An asset's calendar shows in the return before these rows too, as one quoted monthly may have none in them.
    weights = weights_of(spans(seen[some]))
    since = np.where(seen[:lead].any(axis=0), seen[:lead][some[:lead]][::-1].argmax(axis=0), 0)
    recent = np.arange(len(weights))[:, None] >= np.count_nonzero(some[:lead]) - 1 - since
    slower = gappy[((weights >= LEAST_INTERVAL) & recent).any(axis=0)]
    unmarked = Unmarked(slower, -returns[:, slower])
    returns[:, gappy] /= np.sqrt(np.maximum(spans(seen)[lead:], 1))
    if len(slower):
        data = standardise(panel.values[step.start : step.end][:, columns])
        moves = data.portfolio_returns((np.arange(len(columns))[:, None] == slower).astype(float))[lead:]
        unmarked.moves[:] += moves
        returns[:, slower], observed[:, slower] = (
            moves / np.sqrt(spans(some[:, None])[lead:].clip(1)),
            some[lead:, None],
        )
    return returns, observed, unmarked


def _multiples(history: Floats, periods_per_year: float) -> Floats:
    return np.array([each.value_at_risk for each in tail_multiples(history, periods_per_year, LEVELS)])
