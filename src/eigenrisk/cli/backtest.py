import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from cyclopts import Parameter

from eigenrisk.backtesting.result import Backtest
from eigenrisk.backtesting.sweeping import Sweep
from eigenrisk.backtesting.sweeping import sweep as sweep_settings
from eigenrisk.backtesting.walk_forward import backtest
from eigenrisk.cli.options import AS_FOUND, MODEL_HELP, Groups, Json, Prices, Reading, groups_in
from eigenrisk.cli.output import print_json, print_line, print_notes, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.cli.typed import by_name, fraction
from eigenrisk.data.panel import Panel
from eigenrisk.data.record import how_read
from eigenrisk.display import progress_bar
from eigenrisk.errors import DataError, SettingError
from eigenrisk.estimators.catalogue import estimator_named, setting_value
from eigenrisk.io.members import read_benchmark, read_members
from eigenrisk.io.reading import read_returns
from eigenrisk.io.risk_free import CashKind, one_column, read_cash
from eigenrisk.writing import write_csv

Timing = Parameter(group="Timing")
Trading = Annotated[str | None, Parameter(group="Trading", allow_leading_hyphen=True)]
Limit = Annotated[str | None, Parameter(group="Portfolio", allow_leading_hyphen=True)]
Portfolio = Parameter(group="Portfolio")
Running = Parameter(group="Running")
_SETTLED = ("ambiguous_kind", "wrong_kind", "ambiguous_field", "ambiguous_decimal", "bad_value")
"""The codes of errors that name an option for reading the prices."""
_RISKS = ("volatility", "tracking_error", "forecast")
_FORMATS = {
    **dict.fromkeys(("return", "alpha", "drawdown", "turnover"), ".1%"),
    **dict.fromkeys(("bias", "sharpe", "sortino", "information_ratio", "beta", "leverage"), ".2f"),
    **dict.fromkeys(("log_likelihood", "p_value"), ".3f"),
}


def run(
    *prices: Prices,
    groups: Groups = None,
    model: Annotated[list[str] | None, Parameter(help=f"May be repeated: {MODEL_HELP} Without it, a line-up.")] = None,
    sweep: list[str] | None = None,
    market: str | None = None,
    risk_free: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    risk_free_kind: CashKind | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: Json = False,
    window: Annotated[int | None, Timing] = None,
    hold: Annotated[str | None, Timing] = None,
    expanding: Annotated[bool, Timing] = False,
    lag: Annotated[int, Timing] = 0,
    cost: Trading = None,
    delisting_return: Trading = None,
    members: Annotated[Path | None, Parameter(group="Trading")] = None,
    min_history: Annotated[int | None, Parameter(group="Trading")] = None,
    portfolio: Annotated[Literal["min-variance", "max-sharpe", "min-tracking-error"] | None, Portfolio] = None,
    benchmark: Annotated[Path | None, Portfolio] = None,
    uncovered: Annotated[Literal["error", "drop"], Portfolio] = "error",
    long_only: Annotated[bool, Portfolio] = False,
    max_weight: Limit = None,
    min_weight: Limit = None,
    max_leverage: Limit = None,
    max_turnover: Limit = None,
    jobs: Annotated[int | None, Running] = None,
    scheduler: Annotated[str | None, Running] = None,
    reading: Reading = AS_FOUND,
) -> None:
    """Compare models out of sample: fit on a window, hold the portfolio, and repeat.

    Parameters
    ----------
    sweep
        Test one model at several values of a setting, such as n_factors=1,3,5 or window=252,504. May be repeated.
    market
        What to measure alpha and beta against: a column of the prices, which then is not held, a file, or
        FILE:COLUMN.
    risk_free
        A yearly rate such as 3%, or a column or file as for --market.
    risk_free_kind
        What that file holds, where it is not plain: each row's return, as a decimal or in percent; the prices of a
        fund; or yearly yields in percent.
    output
        Write the strategies' returns to this CSV file.
    window
        Rows to fit on. By default two years of days, three of weeks or five of months.
    hold
        Rows between refits, by default a month's; or week, month, quarter or year.
    expanding
        Fit on all the rows so far.
    lag
        Rows between the last that a fit sees and the trade.
    cost
        The fraction lost on each buy and sell, such as 0.001 or 0.1%.
    delisting_return
        What a holding earns when it stops trading, such as -30%.
    members
        Which assets may be held: a table of asset, start and end, or of dates x assets with 1 for a member.
    min_history
        The fewest returns that an asset needs in the window.
    portfolio
        By default min-variance, or min-tracking-error with --benchmark.
    benchmark
        A file of weights to follow: by asset, or dates x assets.
    uncovered
        What to do with the benchmark's members that have no prices: stop, or spread their weight over the others.
    long_only
        Allow no short positions.
    max_weight
        The most in any asset, such as 0.05 or 5%.
    min_weight
        The least in any asset.
    max_leverage
        The most that the absolute weights may add up to.
    max_turnover
        The most that buys and sells together may add up to at each refit.
    jobs
        How many processes to use. By default one for each core, if the run is long enough to gain.
    scheduler
        Run on the Dask cluster at this address, such as tcp://host:8786.
    """
    series = (_file_and_column(text)[0] for text in (market, risk_free) if text)
    require_not_an_input(output, *prices, reading.splits, groups, members, benchmark, *series)
    estimators = {name: estimator_named(name) for name in model or ()}
    if sweep and len(estimators) > 1:
        raise SettingError("--sweep varies one model. Give --model once.")
    grid = {
        name.replace("-", "_"): [setting_value(each) for each in text.split(",") if each.strip()]
        for name, text in by_name("--sweep", sweep, "NAME=1,2,3").items()
    }
    numbers = {
        "cost": cost,
        "delisting_return": delisting_return,
        "max_weight": max_weight,
        "min_weight": min_weight,
        "max_leverage": max_leverage,
        "max_turnover": max_turnover,
    }
    options: dict[str, Any] = {
        name: fraction(f"--{name.replace('_', '-')}", text) for name, text in numbers.items() if text is not None
    }
    returns = reading.returns(prices)
    dayfirst = reading.dayfirst

    def read_market(path: str, column: str | None) -> pd.DataFrame:
        return one_column(read_returns(path, "levels" if returns.additive else None, dayfirst=dayfirst), column)

    files = {
        "groups": groups_in(groups),
        "benchmark": benchmark and read_benchmark(benchmark, dayfirst),
        "market": _series("--market", market, returns, read_market),
        "risk_free": _rate(risk_free, returns, risk_free_kind, dayfirst),
    }
    options |= files | ({"long_only": True} if long_only else {})
    options |= {
        "window": window,
        "hold": None if hold is None else setting_value(hold),
        "expanding": expanding,
        "lag": lag,
        "members": members and read_members(members, dayfirst),
        "min_history": min_history,
        "uncovered": uncovered,
        "portfolio": (portfolio or ("min-tracking-error" if benchmark else "min-variance")).replace("-", "_"),
    }
    result: Backtest | Sweep
    with progress_bar("Backtest") as report:
        options |= {"n_jobs": jobs, "scheduler": scheduler, "progress": report}
        if grid:
            result = sweep_settings(returns, next(iter(estimators.values()), "nested"), grid, **options)
        else:
            result = backtest(returns, estimators or None, **options)
    print_notes(how_read(returns), *map(how_read, files.values()), result.notes)
    # Shown first, so that a bad path does not cost a long run its results.
    if isinstance(result, Sweep):
        _show_sweep(result, json)
    else:
        _show(result, json)
    if output:
        write_csv(result.returns, output)


def _series(
    option: str, text: str | None, returns: Panel, read: Callable[[str, str | None], pd.DataFrame]
) -> pd.DataFrame | str | None:
    """The name of a column of the returns, or what ``read`` finds in ``FILE`` or ``FILE:COLUMN``."""
    if text is None or text in returns.assets:
        return text
    path, column = _file_and_column(text)
    if not Path(path).expanduser().exists():
        if Path(path).suffix.lower() in (".csv", ".xlsx", ".parquet"):
            raise DataError(f"{option}: the file {path} does not exist. Check the path.")
        return text
    try:
        return read(path, column)
    except DataError as error:
        unreachable = " For this file, which that option does not reach, do so in Python." * (error.code in _SETTLED)
        raise DataError(t"{option} {text}: {error}{unreachable}", code=error.code) from None


def _rate(
    text: str | None, returns: Panel, kind: CashKind | None, dayfirst: bool | None
) -> pd.DataFrame | str | float | None:
    if text is not None and text not in returns.assets and re.fullmatch(r"-?[\d.,]+ ?%?", text):
        return fraction("--risk-free", text)
    return _series("--risk-free", text, returns, lambda path, name: read_cash(path, name, kind, dayfirst))


def _file_and_column(text: str) -> tuple[str, str | None]:
    path, _, column = text.rpartition(":")
    return (path, column) if path and not Path(text).expanduser().exists() else (text, None)


def _formats(result: Backtest | Sweep) -> dict[str, str]:
    return _FORMATS if result.additive else _FORMATS | dict.fromkeys(_RISKS, ".2%")


def _records(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    return list(table.reset_index(drop=table.index.names == [None]).to_dict("records"))


def _show(result: Backtest, json: bool) -> None:
    summary, benchmarks = result.summary(), result.benchmark_summary()
    if json:
        tables = {"bias": result.bias(), "coverage": result.coverage(), "comparisons": result.comparisons()}
        head = {"verdict": result.verdict, "best": result.best, "settings": result.settings}
        rows = {name: _records(table) for name, table in {**tables, "failures": result.failures}.items()}
        print_json({**head, "summary": summary, "benchmarks": benchmarks, **rows, "notes": result.notes})
        return
    risk = [name for name in (*_RISKS, "bias", "log_likelihood", "turnover", "leverage", "failures") if name in summary]
    print_table(summary[risk], result.title, _formats(result))
    if not result.additive:
        earned = pd.concat([summary, benchmarks])[["volatility", *(name for name in summary if name not in risk)]]
        print_table(earned, f"Performance, against: {result.reference}", _formats(result))
    print_line(result.verdict)


def _show_sweep(result: Sweep, json: bool) -> None:
    summary = result.summary()
    if json:
        head = {"verdict": result.verdict, "best": result.best}
        print_json({**head, "summary": _records(summary), "notes": result.notes})
        return
    shown = summary.filter([*_RISKS[:2], "p_value", "bias", "log_likelihood", "sharpe", "turnover", "failures"])
    print_table(shown.set_axis(result.returns.columns.rename("settings")), result.title, _formats(result))
    print_line(result.verdict)
