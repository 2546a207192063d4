"""A backtest's inputs, checked and lined up: all that a worker needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from eigenrisk.backtesting.alignment import column_named, market_returns, risk_free_returns
from eigenrisk.backtesting.lineup import Candidate
from eigenrisk.backtesting.mandate import Mandate, Portfolio
from eigenrisk.backtesting.membership import AsOf, benchmark_weights, membership
from eigenrisk.backtesting.schedule import Schedule, Step, default_hold, default_window
from eigenrisk.data.completion import span_notes
from eigenrisk.data.examination import examine
from eigenrisk.data.frames import Frame
from eigenrisk.data.lookup import require_known
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.data.universe import usable
from eigenrisk.data.weights import ByAsset
from eigenrisk.errors import DataError, SettingError, require_choice, require_count
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.optimization.constraints import KEYWORDS

_MOST_COST = 0.1
"""A cost above a tenth of the amount traded was meant as percent or basis points."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The keywords that ``backtest`` and ``sweep`` share, as the user gave them."""

    groups: Groups | None = None
    window: int | None = None
    hold: int | str | None = None
    expanding: bool = False
    lag: int = 0
    cost: float = 0.0
    members: Frame | None = None
    min_history: int | None = None
    delisting_return: float = 0.0
    portfolio: Portfolio = "min_variance"
    benchmark: ByAsset | None = None
    uncovered: str = "error"
    market: Returns | str | None = None
    risk_free: float | Frame | str | None = None
    periods_per_year: float | None = None
    constraints: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        own = [each.name for each in fields(cls) if each.name != "constraints"]
        require_known("setting", keywords, own + KEYWORDS)
        constraints = {name: value for name, value in keywords.items() if name in KEYWORDS}
        return cls(**{name: value for name, value in keywords.items() if name in own}, constraints=constraints)

    def __post_init__(self) -> None:
        if not (isinstance(self.cost, Real) and 0 <= self.cost <= _MOST_COST):
            raise SettingError(
                f"cost must be a fraction of the amount traded, such as 0.001 for 10 basis points, not {self.cost!r}."
            )
        if not (isinstance(self.delisting_return, Real) and -1 <= self.delisting_return <= 1):
            raise SettingError(f"delisting_return must be a decimal such as -0.3, not {self.delisting_return!r}.")
        require_choice("uncovered", self.uncovered, ("error", "drop"))
        if self.min_history is not None:
            require_count("min_history", self.min_history)

    def examined(self, returns: Returns) -> tuple[Panel, Self]:
        """The assets' returns, and these options with the defaults filled in and named columns taken out as series."""
        panel = examine(returns, self.periods_per_year)
        taken: dict[str, Any] = {}
        for name in ("market", "risk_free"):
            if isinstance(column := getattr(self, name), str):
                chosen = np.arange(len(panel.assets)) == column_named(column, panel.assets, name)
                taken[name] = panel.columns(chosen) if name == "market" else panel.columns(chosen).frame()
                panel = panel.columns(~chosen)
        window = default_window(panel) if self.window is None else self.window
        return panel, replace(
            self, window=window, hold=default_hold(panel) if self.hold is None else self.hold, **taken
        )

    def schedule(self) -> Schedule:
        assert self.window is not None and self.hold is not None, "examined() fills in the defaults"
        return Schedule(self.window, self.hold, self.expanding, self.lag)


def _refuse_for_levels(options: Options) -> None:
    given = {
        "cost": options.cost,
        "delisting_return": options.delisting_return,
        "risk_free": options.risk_free is not None,
        'portfolio="max_sharpe"': options.portfolio == "max_sharpe",
    }
    if used := [name for name, value in given.items() if value]:
        raise SettingError(
            f"Changes in levels are not returns on money, so {listing(used)} cannot apply. Leave it out."
        )


@dataclass(frozen=True, eq=False)
class Plan:
    panel: Panel
    hierarchy: Hierarchy | None
    estimators: Mapping[str, Candidate]
    schedule: Schedule
    steps: tuple[Step, ...]
    mandate: Mandate
    members: AsOf | None
    min_history: int
    cost: float
    delisting_return: float
    risk_free: Floats
    """For every row."""
    market: Floats | None
    """For the rows that are tested."""
    first_quotes: Integers
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, panel: Panel, estimators: Mapping[str, Candidate], options: Options, earliest: int = 0) -> Self:
        if panel.additive:
            _refuse_for_levels(options)
        schedule, notes = options.schedule(), [*panel.notes, *span_notes(panel)]
        steps = schedule.steps(schedule.cuts(panel.dates, earliest, panel.quoted), panel.quoted)
        first = steps[0]
        if options.min_history is not None and options.min_history > schedule.window:
            raise SettingError(
                f"min_history={options.min_history} is more than the window of {schedule.window:,} rows."
            )
        hierarchy = None if options.groups is None else Hierarchy.matched(options.groups, panel.assets)
        benchmark = benchmark_weights(options.benchmark, panel, first.cut - 1, options.uncovered)
        mandate = Mandate.of(options.portfolio, options.constraints, benchmark, panel, hierarchy)
        members = None if options.members is None else membership(options.members, panel, first.cut - 1)
        notes += hierarchy.notes if hierarchy else ()
        for what, table in (("membership table", members), ("benchmark", mandate.benchmark)):
            if table is not None and len(lacking := table.unmatched):
                notes.append(
                    Note("no_returns", t"There are no returns for {lacking:count} of the {what}: {lacking:assets}.")
                )
        assert not isinstance(options.market, str) and not isinstance(options.risk_free, str), (
            "examined() takes columns"
        )
        cash_from = first.start if mandate.portfolio == "max_sharpe" else first.trade
        cash = risk_free_returns(0 if options.risk_free is None else options.risk_free, panel, cash_from)
        if options.risk_free is not None and not isinstance(options.risk_free, Real):
            notes.append(
                Note(
                    "risk_free",
                    f"Cash earned {cash[first.trade :].mean() * panel.periods_per_year:.2%} a year on average.",
                )
            )
        market, repairs = (None, []) if options.market is None else market_returns(options.market, panel, first.trade)
        return cls(
            # Sums are rounded in the order of memory, and this is the one that survives the trip to a worker.
            replace(panel, values=np.asfortranarray(panel.values), notes=()),
            hierarchy,
            estimators,
            schedule,
            steps,
            mandate,
            members,
            options.min_history or 0,
            options.cost,
            options.delisting_return,
            cash,
            market,
            np.isnan(panel.values).argmin(axis=0),
            (*notes, *repairs),
        )

    def universe(self, step: Step) -> tuple[Panel, Integers]:
        """The window's returns of the assets that can be held after it, and those assets' columns."""
        past, columns = self.panel.rows(step.start, step.cut), np.arange(len(self.panel.assets))
        # A first return that spans a gap from before the window would pass for a shorter one.
        opening = np.isnan(self.panel.values[max(step.start - 1, 0) : step.start + 1]).any(axis=0)
        if len(spanning := np.flatnonzero(opening & (self.first_quotes < step.start))):
            past = replace(past, values=past.values.copy(order="F"))
            past.values[np.isnan(past.values[:, spanning]).argmin(axis=0), spanning] = np.nan
        if self.members is not None:
            columns = np.flatnonzero(self.members.at(step.cut - 1))
            if not len(columns):
                raise DataError("The membership table has no member with returns. Check its dates and names.")
            past = past.columns(columns)
        past = usable(past)
        if self.min_history:
            short = past.counts < self.min_history
            if short.all():
                raise DataError(f"No asset has {self.min_history:,} returns in the window. Lower min_history.")
            if short.any():
                note = Note(
                    "short_history",
                    t"Left out {counted(int(short.sum()), 'asset')} under min_history: {past.assets[short]:assets}.",
                )
                past = past.columns(~short).noting(note)
        return past, self.panel.assets.get_indexer(past.assets)
