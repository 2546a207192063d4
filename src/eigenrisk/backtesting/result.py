"""The labelled, immutable result of a backtest."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from eigenrisk.backtesting.forecast_tables import bias_table, coverage_table
from eigenrisk.backtesting.notes import failure_table, remarks, settings_of, window_notes
from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit
from eigenrisk.backtesting.track import EQUAL_WEIGHT, FOLLOWED, MARKET, Track, tracks
from eigenrisk.data.panel import value_paths
from eigenrisk.display import Displayed
from eigenrisk.errors import SettingError, require_choice
from eigenrisk.evaluation.performance import performance, volatility
from eigenrisk.evaluation.verdict import RiskComparison
from eigenrisk.findings import Note, counted, day
from eigenrisk.linalg.arrays import Floats

_SHOWN = ("volatility", "tracking_error", "bias", "log_likelihood", "return", "sharpe", "drawdown", "turnover")


class Backtest(Displayed):
    """Out-of-sample results. Tables are built on request, and changing one does not change the result.

    Tables by date cover the rows tested on which any asset has a return. Tables by refit are labelled with the date at
    whose close it traded. Returns are simple decimals for a row, and volatilities annualised decimals; for changes in
    levels, both are in the levels' own unit. Weights, turnover and leverage are fractions of the portfolio's value.

    Examples
    --------
    >>> returns, _ = er.simulate(12, 300, ragged=False)
    >>> result = er.backtest(returns, {"shrunk": er.LedoitWolf(), "sample": er.Sample()}, window=200, hold=25)
    >>> result.returns.shape, result.weights("shrunk").shape
    ((100, 2), (4, 12))
    >>> volatility = result.summary().loc["shrunk", "volatility"]
    >>> bool(np.isclose(volatility, result.returns["shrunk"].std() * np.sqrt(252)))
    True
    """

    def __init__(self, plan: Plan, refits: Sequence[Refit]) -> None:
        first, dates = plan.steps[0].trade, plan.panel.dates
        self._tested = plan.panel.quoted.since(first)
        self._dates, self._assets = dates[first + self._tested.rows], plan.panel.assets
        self._refit_dates = dates[[step.trade - 1 for step in plan.steps]]
        self._lengths = np.diff(self._tested.rows.searchsorted([0, *(step.end - first for step in plan.steps)]))
        self._periods, self._additive = plan.panel.periods_per_year, plan.panel.additive
        self._risk_free, self._refits = self._on_dates(plan.risk_free[first:]), refits
        self._market = None if plan.market is None else self._on_dates(plan.market)
        self._tracks, self._benchmarks = tracks(plan, refits)
        self._settings = settings_of(plan)
        self._notes = (*plan.notes, *remarks(plan, refits, self._tracks, self.failures))

    @property
    def periods_per_year(self) -> float:
        """The rows in a year, by which figures are annualised."""
        return self._periods

    @property
    def additive(self) -> bool:
        """True for changes in levels, which have no performance figures."""
        return self._additive

    @property
    def settings(self) -> dict[str, object]:
        """How it was run, with the defaults filled in."""
        return dict(self._settings)

    @property
    def title(self) -> str:
        """One line with the dates, the number of refits and the window."""
        span = f"from {day(self._dates[0])} to {day(self._dates[-1])}"
        window = f"{self._settings['window']}{' or more' if self._settings['expanding'] else ''} rows"
        return f"Backtest {span}: {counted(len(self._refits), 'refit')} on {window}, {self._periods:g} a year"

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was dropped or assumed, and what failed. ``window_notes`` has the detail of each refit."""
        return self._notes

    @property
    def window_notes(self) -> pd.DataFrame:
        """Date, estimator and note. A note on the universe names no estimator."""
        return window_notes(self._refits, self._refit_dates)

    @property
    def failures(self) -> pd.DataFrame:
        """Date, estimator and error of every refit that gave no weights."""
        return failure_table(self._refits, self._refit_dates, list(self._tracks))

    @property
    def returns(self) -> pd.DataFrame:
        """Dates x estimators: each row's return after costs. One that follows a hole has the whole move."""
        return _table({name: track.returns[self._tested.rows] for name, track in self._tracks.items()}, self._dates)

    @property
    def benchmarks(self) -> pd.DataFrame:
        """Dates x the returns of ``equal weight`` and, where given, ``benchmark`` and ``market``."""
        columns = {name: track.returns[self._tested.rows] for name, track in self._benchmarks.items()}
        return pd.DataFrame(columns if self._market is None else {**columns, MARKET: self._market}, self._dates)

    @property
    def measure(self) -> str:
        """What is forecast and compared: ``tracking error`` with a benchmark to follow, else ``volatility``."""
        return "tracking error" if FOLLOWED in self._benchmarks else "volatility"

    @property
    def risk_returns(self) -> pd.DataFrame:
        """Dates x estimators: the returns whose spread is the ``measure``, each on the scale of one period."""
        returns = _table({name: self._per_period(track) for name, track in self._tracks.items()}, self._dates)
        followed = self._benchmarks.get(FOLLOWED)
        return returns if followed is None else returns.sub(self._per_period(followed), axis=0)

    @property
    def forecasts(self) -> pd.DataFrame:
        """Dates x estimators: the annualised ``measure`` that the latest refit forecast."""
        by_refit = self._scored("forecast") * float(np.sqrt(self._periods))
        return by_refit.take(np.repeat(np.arange(len(by_refit)), self._lengths)).set_axis(self._dates)

    @property
    def log_likelihood(self) -> pd.DataFrame:
        """Refits x estimators: the Gaussian log density for each asset and period held. Higher is better."""
        return self._scored("log_likelihood")

    @property
    def turnover(self) -> pd.DataFrame:
        """Refits x estimators: buys and sells from the drifted weights. The first refit buys from cash."""
        return _table({name: track.turnover for name, track in self._tracks.items()}, self._refit_dates)

    @property
    def leverage(self) -> pd.DataFrame:
        """Refits x estimators: the sum of the absolute weights."""
        return _table({name: track.leverage for name, track in self._tracks.items()}, self._refit_dates)

    @property
    def universe_size(self) -> pd.Series:
        """How many assets could be held at each refit."""
        return pd.Series([len(refit.columns) for refit in self._refits], self._refit_dates, name="assets")

    def weights(self, estimator: str | None = None) -> pd.DataFrame:
        """Refits x assets: the weights traded to, zero outside the universe. By default the first estimator's."""
        name = next(iter(self._tracks)) if estimator is None else estimator
        require_choice("estimator", name, self._tracks)
        table = np.zeros((len(self._refits), len(self._assets)))
        for row, refit, weights in zip(table, self._refits, self._tracks[name].weights, strict=True):
            row[refit.columns] = weights
        return pd.DataFrame(table, self._refit_dates, self._assets, copy=False)

    def value_paths(self, *, benchmarks: bool = False) -> pd.DataFrame:
        """The value of 1 invested at the first trade, in each estimator's portfolio or else in each benchmark.

        Changes in levels add up from 0 instead.
        """
        returns = self.benchmarks if benchmarks else self.returns
        paths = value_paths(np.vstack([np.zeros(returns.shape[1]), returns.to_numpy()]), self._additive)
        return pd.DataFrame(paths, self._refit_dates[:1].append(self._dates), returns.columns)

    def realised_volatility(self, half_life: float | None = None) -> pd.DataFrame:
        """Dates x estimators: the annualised EWMA to set against ``forecasts``.

        ``half_life`` is in rows: by default a month, and at least six. The first half-life is left missing.
        """
        half_life = max(6, self._periods / 12) if half_life is None else half_life
        if not (isinstance(half_life, Real) and 0 < half_life < np.inf):
            raise SettingError(f"half_life must be a positive number of rows, not {half_life!r}.")
        squares = (self.risk_returns**2).ewm(halflife=half_life, min_periods=min(int(half_life), len(self._dates)))
        return (squares.mean() * self._periods) ** 0.5

    def bias(self) -> pd.DataFrame:
        """By estimator and portfolio: the deviation of return over forecast (1 is right), with a 95% interval."""
        return bias_table(self._tracks)

    def coverage(self) -> pd.DataFrame:
        """By estimator, portfolio and level: breaches of value at risk, with Kupiec's and Christoffersen's p-values."""
        return coverage_table(self._tracks)

    def comparisons(self) -> pd.DataFrame:
        """For each pair: the test of equal variance, corrected for the number of pairs, and a sentence."""
        return self._comparison.comparisons.copy()

    @property
    def best(self) -> str | None:
        """The estimator with the lowest ``measure``, of those that never failed where another one worked."""
        return self._comparison.best

    @property
    def verdict(self) -> str:
        """One sentence on the ``best`` estimator and its lead."""
        return self._comparison.verdict

    def summary(self) -> pd.DataFrame:
        """Estimators x figures. Alpha and beta are against ``reference``.

        Volatility, tracking error, forecast, return and alpha are decimals a year, and the Sharpe, Sortino and
        information ratios are annualised. Drawdown is a positive fraction. Turnover and leverage are means by refit.
        """
        series = self.returns
        rows = [self._figures(series[name].to_numpy(), track) for name, track in self._tracks.items()]
        table = pd.DataFrame(rows, series.columns)
        at = table.columns.tolist().index("tracking_error" if FOLLOWED in self._benchmarks else "volatility") + 1
        likelihood = self.log_likelihood
        # A mean over the easy windows alone would flatter, so it needs every window on which any model has one.
        common = likelihood.notna().any(axis=1).to_numpy()
        shares = np.where(common, self._lengths, 0)
        weighted = likelihood[common].mul(shares[common] / max(int(shares.sum()), 1), axis=0)
        table.insert(at, "forecast", (self.forecasts**2).mean() ** 0.5)
        table.insert(at + 1, "bias", self.bias()["bias"].xs("optimised", level="portfolio"))
        table.insert(at + 2, "log_likelihood", weighted.sum(skipna=False, min_count=1))
        return table.assign(failures=self._scored("forecast").isna().sum())

    def benchmark_summary(self) -> pd.DataFrame:
        """Benchmarks x the figures of ``summary`` that need no model."""
        series = self.benchmarks
        rows = [self._figures(series[name].to_numpy(), self._benchmarks.get(name)) for name in series.columns]
        return pd.DataFrame(rows, series.columns.rename("benchmark"))

    @property
    def reference(self) -> str:
        """The column of ``benchmarks`` that alpha and beta are measured against.

        So is the information ratio, unless there is a benchmark to follow.
        """
        return MARKET if self._market is not None else FOLLOWED if FOLLOWED in self._benchmarks else EQUAL_WEIGHT

    def _figures(self, returns: Floats, track: Track | None) -> dict[str, float]:
        even = self._per_period(track)
        followed = reference = self._per_period(self._benchmarks.get(self.reference))
        figures = {"volatility": volatility(even, self._periods)}
        if FOLLOWED in self._benchmarks:
            followed = self._per_period(self._benchmarks[FOLLOWED])
            figures["tracking_error"] = volatility(even - followed, self._periods)
        if not self._additive:
            figures |= performance(even, reference, followed, self._tested.per_period(self._risk_free), self._periods)
            # Growth and drawdown follow the value as it was, over all the time that passed.
            rows_a_year = self._periods / float(self._tested.spans.mean())
            actual = performance(returns, reference, followed, self._risk_free, rows_a_year)
            figures |= {name: actual[name] for name in ("return", "drawdown")}
        if track is not None:
            figures["turnover"] = float(track.turnover[1:].mean()) if len(self._refits) > 1 else np.nan
            figures["leverage"] = float(track.leverage.mean())
        return figures

    def _per_period(self, track: Track | None) -> Floats:
        """A strategy's returns, or else the market's, with the mean and the spread of one period's."""
        if track is None:
            assert self._market is not None, "the market is the one benchmark without a track"
            return self._tested.per_period(self._market)
        unmarked = track.unmarked[self._tested.rows]
        return self._tested.per_period(track.returns[self._tested.rows] + (unmarked - unmarked.mean()))

    def _on_dates(self, returns: Floats) -> Floats:
        return self._tested.compounded(returns, self._additive)

    def _scored(self, field: str) -> pd.DataFrame:
        columns = {
            name: np.array([getattr(score, field, np.nan) for score in track.scores])
            for name, track in self._tracks.items()
        }
        return _table(columns, self._refit_dates)

    @cached_property
    def _comparison(self) -> RiskComparison:
        return RiskComparison(self.risk_returns, self.forecasts.notna(), self.measure, self._periods, self._additive)

    def _display(self) -> tuple[str, pd.DataFrame]:
        return f"{self.title}. {self.verdict}", self.summary().filter([*_SHOWN, "leverage", "failures"])


def _table(columns: Mapping[str, Floats], index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(dict(columns), index).rename_axis(columns="estimator")
