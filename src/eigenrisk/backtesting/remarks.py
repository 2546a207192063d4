"""What a reader must know about a run: its settings, its failures, and what it assumed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit
from eigenrisk.backtesting.track import Track
from eigenrisk.data.dates import day
from eigenrisk.data.universe import delisted_rows
from eigenrisk.errors import DataError, counted, listing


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
    rows: list[tuple[object, str | None, str]] = []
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


def remarks(plan: Plan, refits: Sequence[Refit], tracks: Mapping[str, Track], failures: pd.DataFrame) -> Iterator[str]:
    yield from _on_the_universe(plan, refits)
    stand_in = "kept its holdings" if plan.mandate.limits_turnover else "held equal weights"
    for name, track in tracks.items():
        if len(failed := failures[failures["estimator"] == name]):
            date, error = failed["date"].iloc[0], failed["error"].iloc[0]
            if len(failed) == len(refits):
                yield f"{name} failed on every window, so it has no results. {error}"
            else:
                share = f"{len(failed):,} of {len(refits):,} windows"
                yield f"{name} failed on {share}, and {stand_in} there. First on {day(date)}: {error}"
        if track.ruin is not None:
            yield (
                f"{name} lost everything on {day(plan.panel.dates[plan.steps[0].trade + track.ruin])}. Its value stays "
                "at zero, and its later returns are those of new money."
            )
        if singular := sum(bool(np.isnan(score.log_likelihood)) for score in track.scores if score):
            yield f"{name} has no likelihood on {counted(singular, 'window')}, as its covariance is singular."


def _on_the_universe(plan: Plan, refits: Sequence[Refit]) -> Iterator[str]:
    assets, sizes = plan.panel.assets, [len(refit.columns) for refit in refits]
    held = np.zeros(len(assets), dtype=bool)
    for refit in refits:
        held[refit.columns] = True
    if min(sizes) < len(assets):
        extent = f"{min(sizes):,}" + (f" to {max(sizes):,}" if max(sizes) > min(sizes) else "")
        never = "" if held.all() else f" Never held: {listing(assets[~held])}."
        lacking = (
            "no recent returns or too few" if plan.members is None else "no membership, no recent returns or too few"
        )
        yield f"The universe had {extent} of the {counted(len(assets), 'asset')}; the others had {lacking}.{never}"
    stopped = held & np.isnan(plan.panel.values[-delisted_rows(plan.panel.periods_per_year) :]).all(axis=0)
    if stopped.any() and not plan.panel.additive:
        price = f"with a return of {plan.delisting_return:.1%}" if plan.delisting_return else "at the last price"
        names = assets[stopped]
        yield f"{counted(len(names), 'asset')} stopped trading, and any holding became cash {price}: {listing(names)}."
