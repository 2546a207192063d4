"""What a reader must know about a run: its settings, its failures, and what it assumed."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from eigenrisk.backtesting.forecast_tables import bias_table
from eigenrisk.backtesting.lineup import Outside
from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit
from eigenrisk.backtesting.scoring import MOST_DEVIATIONS
from eigenrisk.backtesting.track import Track
from eigenrisk.data.spans import overdue
from eigenrisk.data.universe import delisted_rows
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing

_NEGLIGIBLE = 1e-3
"""Of turnover: paying costs alone moves it a little."""
_DECIDING = 0.05
_CONCENTRATED = 0.1
_OTHER_UNITS = 2.5
"""A forecast that is off by this factor even for equal weights is most likely in other units."""


def settings_of(plan: Plan) -> dict[str, object]:
    portfolio = plan.mandate.portfolio
    return {
        **asdict(plan.schedule),
        "cost": plan.cost,
        "delisting_return": plan.delisting_return,
        **({"min_history": plan.min_history} if plan.min_history else {}),
        "portfolio": getattr(portfolio, "__name__", str(portfolio)),
        **plan.mandate.constraints,
        "periods_per_year": plan.panel.periods_per_year,
    }


def failure_table(refits: Sequence[Refit], dates: pd.Index, names: Sequence[str]) -> pd.DataFrame:
    rows = [
        (date, name, refit.outcomes[name].error) for date, refit in zip(dates, refits, strict=True) for name in names
    ]
    return pd.DataFrame([row for row in rows if row[2] is not None], columns=["date", "estimator", "error"])


def window_notes(refits: Sequence[Refit], dates: pd.Index) -> pd.DataFrame:
    rows: list[tuple[Hashable, str | None, str]] = []
    for date, refit in zip(dates, refits, strict=True):
        rows += [(date, None, note) for note in refit.notes]
        rows += [(date, name, note) for name, outcome in sorted(refit.outcomes.items()) for note in outcome.notes]
    return pd.DataFrame(rows, columns=["date", "estimator", "note"])


def require_a_result(runs: Sequence[Sequence[Refit]]) -> None:
    """Where nothing ever worked the cause is a setting or the data, and a table of failures would bury it."""
    if not any(outcome.score for refits in runs for refit in refits for outcome in refit.outcomes.values()):
        errors = {outcome.error: name for name, outcome in sorted(runs[0][0].outcomes.items())}
        reasons = " ".join(f"{name}: {error}" if len(errors) > 1 else str(error) for error, name in errors.items())
        raise DataError(f"Every refit failed. {reasons}")


def remarks(plan: Plan, refits: Sequence[Refit], tracks: Mapping[str, Track], failures: pd.DataFrame) -> Iterator[Note]:
    yield from _on_the_universe(plan, refits)
    bounded = ", as nearly as the bounds allow," if set(plan.mandate.constraints) - {"long_only"} else ""
    stand_in = "kept its holdings" if plan.mandate.limits_turnover else f"held equal weights{bounded}"
    jumps: dict[tuple[int, int], dict[str, float]] = {}
    for name, track in tracks.items():
        if len(failed := failures[failures["estimator"] == name]):
            date, error = failed["date"].iloc[0], failed["error"].iloc[0]
            if len(failed) == len(refits):
                yield Note("failed", f"{name} failed on every window, so it has no results. {error}")
            else:
                share = f"{len(failed):,} of {len(refits):,} windows"
                yield Note("failed", t"{name} failed on {share}, and {stand_in} there. First on {date:date}: {error}")
        if track.ruin is not None:
            yield Note(
                "ruin",
                t"{name} lost everything on {plan.panel.dates[plan.steps[0].trade + track.ruin]:date}. "
                t"Its value stays at zero, and its later returns are those of new money.",
            )
        if (
            isinstance(plan.estimators[name], Outside)
            and not 1 / _OTHER_UNITS < (bias := _equal_bias(track)) < _OTHER_UNITS
        ):
            yield Note(
                "other_units",
                f"{name} forecast {1 / bias:.3g} times the risk that equal weights had. A covariance must be "
                "for one period and in the unit of the returns, not annualised or in percent.",
            )
        if over := int(np.count_nonzero(track.turnover[1:] > plan.mandate.turnover_limit + _NEGLIGIBLE)):
            yield Note(
                "over_turnover",
                f"{name} traded more than max_turnover at {counted(over, 'refit')}, for changes in the "
                "universe, to return within the other bounds, or after drift during a lag.",
            )
        for row, column, weight in _deciding_jumps(plan, refits, track):
            jumps.setdefault((row, column), {})[name] = weight
        if singular := sum(score.singular for score in track.scores if score):
            yield Note(
                "singular", f"{name} has no likelihood on {counted(singular, 'window')}, as its covariance is singular."
            )
    advice = " If it is right, cap the weights (max_weight, --max-weight)."
    for (row, column), names in jumps.items():
        move = format(plan.panel.values[row, column], "+.3g" if plan.panel.additive else "+,.0%")
        yield Note(
            "deciding_jump",
            t"{plan.panel.assets[column]:asset} moved {move} on {plan.panel.dates[row]:date}, and that date makes "
            t"over {_DECIDING:.0%} of the variance of "
            t"{listing(f'{name} (weight {weight:.0%})' for name, weight in names.items())}. If the price is wrong, "
            t"correct it or leave the asset out.{advice if max(map(abs, names.values())) > _CONCENTRATED else ''}",
        )


def _deciding_jumps(plan: Plan, refits: Sequence[Refit], track: Track) -> Iterator[tuple[int, int, float]]:
    """The row, column and weight of each extraordinary return that caused much of a strategy's variance."""
    values, trades = plan.panel.values, [step.trade for step in plan.steps]
    squares, tested = track.returns**2, plan.panel.quoted.since(trades[0])
    squares[tested.rows] /= tested.spans
    for row in (trades[0] + np.flatnonzero(squares > _DECIDING * squares.sum())).tolist():
        at = bisect_right(trades, row) - 1
        gains = np.abs(np.nan_to_num(track.weights[at] * values[row, refits[at].columns]))
        column = int(refits[at].columns[gains.argmax()])
        usual = np.sqrt(np.nanmean(values[plan.steps[at].start : plan.steps[at].cut, column] ** 2))
        if 2 * gains.max() > abs(track.returns[row - trades[0]]) and abs(values[row, column]) > MOST_DEVIATIONS * usual:
            yield row, column, float(track.weights[at][gains.argmax()])


def _equal_bias(track: Track) -> float:
    bias = float(bias_table({"": track}).xs("equal weight", level="portfolio")["bias"].iloc[0])
    return bias if bias > 0 else 1.0


def _on_the_universe(plan: Plan, refits: Sequence[Refit]) -> Iterator[Note]:
    assets, sizes = plan.panel.assets, [len(refit.columns) for refit in refits]
    held = np.zeros(len(assets), dtype=bool)
    for refit in refits:
        held[refit.columns] = True
    if min(sizes) < len(assets):
        extent = f"{min(sizes):,}" + (f" to {max(sizes):,}" if max(sizes) > min(sizes) else "")
        never = "" if held.all() else f" Never held: {listing(assets[~held])}."
        lacking = ("no membership, " if plan.members else "") + "too short a history, or no moving price"
        yield Note(
            "universe",
            f"The universe had {extent} of the {counted(len(assets), 'asset')}; the others had {lacking}.{never}",
        )
    stopped = held & overdue(plan.panel.values, delisted_rows(plan.panel.periods_per_year))
    if stopped.any() and not plan.panel.additive:
        price = f"with a return of {plan.delisting_return:.1%}" if plan.delisting_return else "at the last price"
        names = assets[stopped]
        yield Note("delisted", t"{names:count} stopped trading, and any holding became cash {price}: {names:assets}.")
