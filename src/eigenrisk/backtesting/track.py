"""One strategy's whole history, put together from its refits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit
from eigenrisk.backtesting.scoring import Score
from eigenrisk.linalg.arrays import Floats
from eigenrisk.portfolio.accounting import Entry, Period

EQUAL_WEIGHT, FOLLOWED, MARKET = "equal weight", "benchmark", "market"


@dataclass(frozen=True, eq=False)
class Track:
    returns: Floats
    """For each row tested."""
    unmarked: Floats
    """What each of those rows adds for measuring risk, where assets are quoted less often than the rows."""
    turnover: Floats
    """For each refit, as are ``leverage``, ``weights`` and ``scores``."""
    leverage: Floats
    weights: Sequence[Floats]
    scores: Sequence[Score | None]
    ruin: int | None
    """The first tested row in which it lost everything."""


def tracks(plan: Plan, refits: Sequence[Refit]) -> tuple[dict[str, Track], dict[str, Track]]:
    """Those of the estimators, and those of the benchmarks that are portfolios."""
    benchmarks = {EQUAL_WEIGHT: [np.full(len(refit.columns), 1 / len(refit.columns)) for refit in refits]}
    if plan.mandate.benchmark is not None:
        benchmarks[FOLLOWED] = [refit.followed for refit in refits if refit.followed is not None]
    outcomes = {name: [refit.outcomes[name] for refit in refits] for name in plan.estimators}
    targets = [*([each.weights for each in run] for run in outcomes.values()), *benchmarks.values()]
    scores = [*([each.score for each in run] for run in outcomes.values()), *([] for _ in benchmarks)]
    # An index costs nothing to follow on paper, so only the portfolios that would be traded pay.
    costs = [plan.cost] * (len(outcomes) + 1) + [0] * (len(benchmarks) - 1)

    held = np.zeros((len(targets), len(plan.panel.assets)))
    entries: list[list[Entry]] = [[] for _ in targets]
    for at, (step, refit) in enumerate(zip(plan.steps, refits, strict=True)):
        period = Period.of(plan.panel, step.trade, step.end, plan.delisting_return)
        for number, weights in enumerate(targets):
            target = np.zeros(len(plan.panel.assets))
            target[refit.columns] = weights[at]
            entry = period.hold(target, held[number], costs[number])
            held[number] = entry.holdings
            # A view, so that the holdings of every refit are not kept.
            entries[number].append(entry._replace(holdings=held[number]))
    found = [_track(refits, *parts) for parts in zip(entries, targets, scores, strict=True)]
    return dict(zip(outcomes, found, strict=False)), dict(zip(benchmarks, found[len(outcomes) :], strict=True))


def _track(
    refits: Sequence[Refit], entries: list[Entry], weights: list[Floats], scores: Sequence[Score | None]
) -> Track:
    returns = np.concatenate([entry.returns for entry in entries])
    hidden = [refit.unmarked for refit in refits]
    unmarked = np.concatenate([moves @ held[assets] for (assets, moves), held in zip(hidden, weights, strict=True)])
    turnover = np.array([entry.turnover for entry in entries])
    leverage = np.array([np.abs(each).sum() for each in weights])
    if scores and not any(scores):
        # With no model at any date, these would be the stand-in's figures under the estimator's name.
        returns[:], turnover[:], leverage[:] = np.nan, np.nan, np.nan
        return Track(returns, unmarked, turnover, leverage, [each * np.nan for each in weights], scores, None)
    starts = np.cumsum([0, *(len(entry.returns) for entry in entries)]).tolist()
    ruins = (start + entry.ruin for start, entry in zip(starts, entries, strict=False) if entry.ruin is not None)
    return Track(returns, unmarked, turnover, leverage, weights, scores, next(ruins, None))
