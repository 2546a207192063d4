"""One estimator backtested at every combination of some settings."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from inspect import signature
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from eigenrisk.backtesting.dask_cluster import Scheduler
from eigenrisk.backtesting.lineup import AnyEstimator, Candidate, Outside, candidate, name_of
from eigenrisk.backtesting.notes import require_a_result
from eigenrisk.backtesting.parallel import Progress, run
from eigenrisk.backtesting.plan import Options, Plan
from eigenrisk.backtesting.result import Backtest
from eigenrisk.data.lookup import require_known
from eigenrisk.data.panel import Returns
from eigenrisk.display import Displayed
from eigenrisk.errors import SettingError
from eigenrisk.estimators.catalogue import with_settings
from eigenrisk.evaluation.verdict import RiskComparison, p_values_against
from eigenrisk.findings import Note, counted, day, listing

_OF_THE_RUN = ("window", "hold", "expanding", "cost", "min_history")
_OF_THE_PORTFOLIO = ("long_only", "max_weight", "min_weight", "max_leverage", "max_turnover")
_MOST_POINTS = 200
Point = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed):
    """The backtests of every combination, all on the same dates.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> swept = er.sweep(returns, er.OrthogonalFactors(), {"n_factors": [1, 3]}, window=250, hold=125)
    >>> swept.varied, swept.returns.columns.tolist()
    (('n_factors',), ['n_factors=1', 'n_factors=3'])
    """

    estimator: str
    """The name of the estimator."""
    varied: tuple[str, ...]
    """The names of the settings, which are the levels of the summary's index."""
    measure: str
    """``volatility``, or ``tracking error`` with a benchmark to follow."""
    additive: bool
    """True for changes in levels."""
    _points: Mapping[str, Point]
    """By label."""
    _backtests: Sequence[Backtest]

    @cached_property
    def _comparison(self) -> RiskComparison:
        risks = pd.concat([each.risk_returns for each in self._backtests], axis=1)[list(self._points)]
        fitted = pd.concat([each.forecasts.notna() for each in self._backtests], axis=1)[list(self._points)]
        return RiskComparison(risks, fitted, self.measure, self._backtests[0].periods_per_year, self.additive)

    @property
    def returns(self) -> pd.DataFrame:
        """Dates x combinations of decimal returns per period, labelled like ``n_factors=5 window=252``."""
        return pd.concat([each.returns for each in self._backtests], axis=1)[list(self._points)]

    @property
    def best(self) -> dict[str, Any] | None:
        """The settings with the lowest ``measure``; None if each failed on a window that another handled."""
        label = self._comparison.best
        return None if label is None else dict(self._points[label])

    @property
    def verdict(self) -> str:
        """Sentences on which is best, and whether its lead is significant."""
        return self._comparison.verdict

    @property
    def notes(self) -> tuple[Note, ...]:
        """What any of the backtests dropped or assumed."""
        hindsight = Note("hindsight", "The best setting is chosen with hindsight, so its own figures flatter it.")
        return (*dict.fromkeys(note for each in self._backtests for note in each.notes), hindsight)

    def summary(self) -> pd.DataFrame:
        """Combinations x the columns of a backtest's summary, and ``p_value``, of the difference from the best.

        The best is known only afterwards, so the p-values are corrected for all pairs. A setting of None shows as
        ``default``. Volatilities are annualised decimals.
        """
        table = pd.concat([each.summary() for each in self._backtests]).loc[list(self._points)]
        table["p_value"] = p_values_against(self._comparison.best, self._comparison.comparisons)
        rows = [[_shown(value) for value in point.values()] for point in self._points.values()]
        return table.set_axis(pd.DataFrame(rows, columns=self.varied).set_index(list(self.varied)).index)

    @property
    def title(self) -> str:
        """The estimator, the number of combinations and the dates tested."""
        dates, count = self._comparison.returns.index, counted(len(self._points), "setting")
        return f"{self.estimator} at {count}, from {day(dates[0])} to {day(dates[-1])}"

    def _display(self) -> tuple[str, pd.DataFrame]:
        shown = ("volatility", "tracking_error", "p_value", "bias", "log_likelihood", "turnover", "failures")
        return f"{self.title}. {self.verdict}", self.summary().filter(shown)


def sweep(
    returns: Returns,
    estimator: AnyEstimator,
    grid: Mapping[str, Iterable[Hashable]],
    *,
    n_jobs: int | None = None,
    scheduler: Scheduler | None = None,
    progress: Progress = None,
    **options: Any,
) -> Sweep:
    """Backtest ``estimator`` at every combination in ``grid``, such as ``{"n_factors": [1, 5], "window": [252, 504]}``.

    The grid may vary the estimator's own settings, ``window``, ``hold``, ``expanding``, ``cost``, ``min_history`` and
    the constraints that are one number. All are tested on the dates that the longest window leaves. The other
    keywords are those of `backtest`.

    Returns
    -------
    Sweep
        The best settings, and each combination's returns and summary, in the units of `backtest`.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> swept = er.sweep(returns, er.OrthogonalFactors(), {"n_factors": [1, 3]}, window=250, hold=125)
    >>> swept.summary()["volatility"].round(3).to_dict(), swept.best
    ({1: 0.181, 3: 0.173}, {'n_factors': 3})
    """
    base = candidate(estimator)
    points = {_label(point): point for point in _points(grid, _settings_of(base))}
    panel, common = Options.of(options).examined(returns)
    # Combinations that differ in the estimator alone share their windows, and so one plan.
    line_ups: dict[tuple[tuple[str, Any], ...], dict[str, Candidate]] = {}
    for label, point in points.items():
        shared = {name: value for name, value in point.items() if name in _OF_THE_RUN + _OF_THE_PORTFOLIO}
        own = {name: value for name, value in point.items() if name not in shared}
        line_ups.setdefault(tuple(shared.items()), {})[label] = _with(base, own)
    variants = [_varied(common, dict(shared)) for shared in line_ups]
    earliest = max(int(each.schedule().cuts(panel.dates, 0, panel.quoted)[0]) for each in variants)
    plans = [Plan.of(panel, named, each, earliest) for named, each in zip(line_ups.values(), variants, strict=True)]
    if len({plan.steps[0].trade for plan in plans}) > 1:
        raise SettingError("These holding periods do not start on the same date. Give each as a number of rows.")
    runs = run(plans, n_jobs, scheduler, progress)
    require_a_result(runs)
    first, *_ = backtests = [Backtest(*each) for each in zip(plans, runs, strict=True)]
    return Sweep(name_of(base), tuple(grid), first.measure, first.additive, points, backtests)


def _points(grid: Mapping[str, Iterable[Hashable]], own: list[str]) -> list[Point]:
    if not isinstance(grid, Mapping) or not grid:
        raise SettingError('The grid must be a dict of values by setting, such as {"n_factors": [1, 3, 5]}.')
    require_known("setting to sweep", grid, [*own, *_OF_THE_RUN, *_OF_THE_PORTFOLIO])
    axes = {}
    for name, given in grid.items():
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        first = islice(listed, _MOST_POINTS + 1)
        values = [value.item() if isinstance(value, np.generic) else value for value in first]
        if not values or not all(isinstance(value, Hashable) for value in values):
            raise SettingError(f"The grid needs a list of plain values for {name}, such as numbers.")
        if None in values and name in _OF_THE_RUN[:2]:
            raise SettingError(f"The grid needs a value for each {name}, not None.")
        axes[name] = list(dict.fromkeys(values))
    if prod(map(len, axes.values())) > _MOST_POINTS:
        raise SettingError(f"The grid has more than {_MOST_POINTS} combinations of {listing(axes)}. Give fewer values.")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _label(point: Point) -> str:
    return " ".join(f"{name}={_shown(value)}" for name, value in point.items())


def _shown(value: Hashable) -> Hashable:
    if isinstance(value, tuple):
        return "+".join(map(str, value)) or "none"
    return "default" if value is None else value


def _settings_of(estimator: Candidate) -> list[str]:
    if not isinstance(estimator, Outside):
        return [field.name for field in fields(estimator)]
    source = estimator.source
    return list(signature(source).parameters)[1:] if callable(source) else list(source.get_params())


def _with(estimator: Candidate, settings: Point) -> Candidate:
    if not isinstance(estimator, Outside):
        return with_settings(estimator, settings)
    if callable(estimator.source):
        return Outside(partial(estimator.source, **settings))
    from sklearn.base import clone

    return Outside(clone(estimator.source).set_params(**settings))


def _varied(options: Options, settings: Point) -> Options:
    constraints = {name: value for name, value in settings.items() if name in _OF_THE_PORTFOLIO}
    own = {name: value for name, value in settings.items() if name in _OF_THE_RUN}
    return replace(options, constraints={**options.constraints, **constraints}, **own)
