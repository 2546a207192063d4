"""The work on a run of windows: fit each estimator, choose its weights, and score its forecasts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from eigenrisk.backtesting.lineup import Candidate
from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.schedule import Step
from eigenrisk.backtesting.scoring import Score, Trial, Unmarked
from eigenrisk.errors import DataError, EigenriskError
from eigenrisk.estimators.base import Evidence
from eigenrisk.findings import Note
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.threads import one_thread
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.portfolio.accounting import Period


class Outcome(NamedTuple):
    """One estimator on one window. A failure has an ``error`` and no ``score``, and still has weights to hold."""

    weights: Floats
    score: Score | None
    error: str | None
    notes: tuple[Note, ...]


class Refit(NamedTuple):
    columns: Integers
    """The universe. Every array of weights is in this order."""
    followed: Floats | None
    """The benchmark's weights."""
    outcomes: dict[str, Outcome]
    notes: tuple[Note, ...]
    unmarked: Unmarked


def refits(plan: Plan, steps: tuple[Step, ...], names: tuple[str, ...]) -> Iterator[Refit]:
    """Under a turnover limit each window starts from the one before, so ``steps`` must then be all of them."""
    held = {name: np.zeros(len(plan.panel.assets)) for name in names}
    current: dict[str, Floats] = {}
    for step, following in zip_longest(steps, steps[1:]):
        refit = _refit(plan, step, names, current)
        yield refit
        if following and plan.mandate.limits_turnover:
            period = Period.of(plan.panel, step.trade, step.end, plan.delisting_return)
            # The next decision sees the holdings as they are when it is made, which is a lag before its trade.
            known = max(following.cut, step.trade)
            so_far = Period.of(plan.panel, step.trade, known, plan.delisting_return) if known > step.trade else None
            for name in names:
                target = np.zeros(len(plan.panel.assets))
                target[refit.columns] = refit.outcomes[name].weights
                current[name] = so_far.hold(target, held[name], plan.cost).holdings if so_far else target
                held[name] = period.hold(target, held[name], plan.cost).holdings


@one_thread()
def _refit(plan: Plan, step: Step, names: tuple[str, ...], current: dict[str, Floats]) -> Refit:
    try:
        past, columns = plan.universe(step)
        followed = plan.mandate.followed(step.cut - 1, columns)
    except DataError as error:
        raise DataError(t"At the refit on {plan.panel.dates[step.cut - 1]:date}: {error}", code=error.code) from None
    notes, past = past.notes, replace(past, notes=())
    # One for all estimators, which then share the filling of its gaps.
    evidence = Evidence(past, plan.hierarchy and plan.hierarchy.take(columns), named=plan.mandate.reads_factors)
    trial = Trial.of(plan.panel, step, past, columns)
    risk_free = float(plan.risk_free[step.start : step.cut].mean())
    outcomes = {}
    for name in names:
        held = current[name][columns] if name in current else None
        try:
            model = _fitted(plan.estimators[name], evidence).for_horizon(plan.schedule.horizon(past.periods_per_year))
            weights = plan.mandate.choose(model, past, risk_free, followed, held)
            score = trial.score(model, weights if followed is None else weights - followed)
            outcomes[name] = Outcome(weights, score, None, model.notes)
        except Exception as error:  # a user's own estimator may raise anything
            reason = str(error) if isinstance(error, EigenriskError) else f"{type(error).__name__}: {error}"
            outcomes[name] = Outcome(plan.mandate.stand_in(past, evidence.hierarchy, held), None, reason, ())
    return Refit(columns, followed, outcomes, notes, trial.unmarked)


def _fitted(estimator: Candidate, evidence: Evidence) -> RiskModel:
    model, assets = estimator.model_from(evidence), evidence.panel.assets
    if not model.assets.equals(assets):
        raise DataError(
            t"The model leaves out {assets.difference(model.assets):assets}, which the others hold.", code="uncovered"
        )
    return model
