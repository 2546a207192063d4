"""The walk-forward backtest."""

from typing import Unpack

from eigenrisk.backtesting.dask_cluster import Scheduler
from eigenrisk.backtesting.lineup import LineUp, candidates, default_estimators
from eigenrisk.backtesting.mandate import Portfolio
from eigenrisk.backtesting.notes import require_a_result
from eigenrisk.backtesting.parallel import Progress, run
from eigenrisk.backtesting.plan import Options, Plan
from eigenrisk.backtesting.result import Backtest
from eigenrisk.data.frames import Frame
from eigenrisk.data.panel import Returns
from eigenrisk.data.weights import ByAsset
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.optimization.constraints import Constraints


def backtest(
    returns: Returns,
    estimators: LineUp | None = None,
    *,
    groups: Groups | None = None,
    window: int | None = None,
    hold: int | str | None = None,
    expanding: bool = False,
    lag: int = 0,
    cost: float = 0.0,
    members: Frame | None = None,
    min_history: int | None = None,
    delisting_return: float = 0.0,
    portfolio: Portfolio = "min_variance",
    benchmark: ByAsset | None = None,
    uncovered: str = "error",
    market: Returns | str | None = None,
    risk_free: float | Frame | str | None = None,
    periods_per_year: float | None = None,
    n_jobs: int | None = None,
    scheduler: Scheduler | None = None,
    progress: Progress = None,
    **constraints: Unpack[Constraints],
) -> Backtest:
    """Fit on a window, hold the portfolio while its weights drift, and repeat.

    Parameters
    ----------
    returns
        Dates x assets of simple decimal returns. Histories may be ragged.
    estimators
        A dict by name, a list, or one. Each is an eigenrisk estimator, a function from returns to a covariance per
        period, or a scikit-learn covariance estimator. By default, the default model and its usual rivals.
    groups
        Assets x levels, coarse to fine.
    window
        Rows to fit on: by default two years of days, three of weeks or five of months, and at most half of the rows.
    hold
        Rows between refits, by default a month's. Or ``"week"``, ``"month"``, ``"quarter"`` or ``"year"``, to refit
        at the end of each.
    expanding
        Fit on all the rows so far, starting with ``window`` of them.
    lag
        Rows between the last that a fit sees and the trade.
    cost
        The fraction lost on each buy and sell: 0.001 is 10 basis points.
    members
        Which assets may be held: dates x assets of flags, or one row a spell, with an asset, ``start`` and ``end``.
    min_history
        The fewest returns that an asset needs in the window. By default a month's, as for any fit.
    delisting_return
        What a holding earns when it stops trading, such as -0.3.
    portfolio
        ``"min_variance"``, ``"max_sharpe"`` on the window's mean returns, ``"min_tracking_error"``, or a function
        from a model to weights.
    benchmark
        The weights that ``"min_tracking_error"`` follows: by asset, or dates x assets.
    uncovered
        ``"drop"`` lets a benchmark by asset have members without returns, whose weight is spread over the others.
    market
        Returns to measure alpha and beta against: a series, or the name of a column, which then is not held.
    risk_free
        A yearly rate, a series of each row's return on cash, or the name of a column.
    periods_per_year
        Needed only where there are no dates to tell it from.
    n_jobs
        How many processes to use; -1 is one for each core. By default that, unless the run is small.
    scheduler
        The address of a Dask scheduler, or a client, to run on instead.
    progress
        True for a bar on standard error, or a function of (fits done, fits in all).
    **constraints
        The keywords of the optimisers, such as ``long_only=True`` and ``max_turnover=0.2``.

    Returns
    -------
    Backtest
        Each estimator's weights, forecasts and out-of-sample returns, with tests of them. Returns are decimals per
        period, after costs. Volatilities are annualised decimals.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> result = er.backtest(returns, ["sample", "ledoit-wolf"], window=250, hold=125)
    >>> result.returns.shape
    (250, 2)
    >>> result.summary()["volatility"].round(3).to_dict()
    {'Sample': 0.171, 'LedoitWolf': 0.173}
    """
    given = {name: value for name, value in locals().items() if name in Options.__dataclass_fields__}
    panel, options = Options.of(given.pop("constraints") | given).examined(returns)
    if estimators is None:
        n_levels = 0 if groups is None else Hierarchy.matched(groups, panel.assets).frame.shape[1]
        estimators = default_estimators(len(panel.assets), options.schedule().window, n_levels)
    plan = Plan.of(panel, candidates(estimators), options)
    runs = run([plan], n_jobs, scheduler, progress)
    require_a_result(runs)
    return Backtest(plan, runs[0])
