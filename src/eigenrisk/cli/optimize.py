from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from cyclopts import Parameter

from eigenrisk.cli.holdings import BENCHMARK, HOLDINGS, BenchmarkOptions, HoldingsOptions, ModelFile
from eigenrisk.cli.options import Json, groups_in
from eigenrisk.cli.output import print_json, print_notes, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.cli.typed import by_name, fraction
from eigenrisk.data.record import how_read
from eigenrisk.data.weights import positions, weight_vector
from eigenrisk.errors import SettingError, require_count
from eigenrisk.findings import counted
from eigenrisk.io.expected_returns import read_expected_returns
from eigenrisk.model.risk_model import load
from eigenrisk.optimization.constraints import Constraints, Range
from eigenrisk.optimization.portfolios import max_sharpe, min_tracking_error, min_variance
from eigenrisk.portfolio.decomposition import largest, risk
from eigenrisk.portfolio.proxies import Uncovered
from eigenrisk.writing import write_csv

Number = Annotated[str | None, Parameter(group="Constraints", allow_leading_hyphen=True)]
Bounds = Annotated[list[str] | None, Parameter(group="Constraints")]
_NEGLIGIBLE = 5e-4


def run(
    model: ModelFile,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    benchmark: Path | None = None,
    expected_returns: Path | None = None,
    long_only: Annotated[bool, Parameter(group="Constraints")] = False,
    max_weight: Number = None,
    min_weight: Number = None,
    asset: Bounds = None,
    group: Bounds = None,
    factor: Bounds = None,
    max_leverage: Number = None,
    max_turnover: Number = None,
    current: Path | None = None,
    uncovered: Uncovered = "error",
    groups: Path | None = None,
    holdings_file: HoldingsOptions = HOLDINGS,
    benchmark_file: BenchmarkOptions = BENCHMARK,
    top: int = 10,
    json: Json = False,
) -> None:
    """Find the weights with the least risk, under constraints. They sum to one.

    Parameters
    ----------
    output
        Write the weights to this CSV file.
    benchmark
        Minimise the tracking error to these weights instead.
    expected_returns
        Maximise the Sharpe ratio instead, for this table of assets and expected excess returns.
    long_only
        Allow no short positions.
    max_weight
        The most in any asset, such as 0.05 or 5%.
    min_weight
        The least in any asset.
    asset
        One asset's lowest and highest weight, in place of those two, such as AAPL=1%:8%. May be repeated.
    group
        A group's lowest and highest weight, such as "Energy=2%:10%", or "Energy=:10%" for a cap alone.
    factor
        The same for the exposure to a factor, in the unit that eigenrisk risk shows.
    max_leverage
        The most that the absolute weights may add up to: 1.6 for 130/30.
    max_turnover
        The most that buys and sells together may add up to, from --current.
    current
        The holdings to trade from. --output may replace this file only if it holds nothing but weights.
    uncovered
        What to do with the benchmark's members outside the model: stop, leave them out, or stand in group averages.
    groups
        A table with the groups of those members, for --uncovered group. By default the benchmark's own sectors.
    top
        How many of the largest weights to show.
    """
    require_count("--top", top)
    require_not_an_input(output, model, benchmark, expected_returns, groups)
    if benchmark and expected_returns:
        raise SettingError("--benchmark and --expected-returns set different aims. Give one of them.")
    fitted, labels = load(model), groups_in(groups)
    levels = fitted.history.additive
    book = None if current is None else holdings_file.read(current, levels)
    if book and not book.only_weights:
        require_not_an_input(output, current)
    held = None if book is None else book.weights
    index = benchmark_file.beside(holdings_file, levels).weights(benchmark, levels)
    lowest = np.full(len(fitted.assets), _number("--min-weight", min_weight, -np.inf))
    highest = np.full(len(fitted.assets), _number("--max-weight", max_weight, np.inf))
    own = _bounds("--asset", asset)
    for row, (low, high) in zip(positions(pd.Index(list(own)), fitted.assets, "--asset"), own.values(), strict=True):
        lowest[row], highest[row] = lowest[row] if low is None else low, highest[row] if high is None else high
    constraints: Constraints = {
        "long_only": long_only,
        "min_weight": pd.Series(lowest, fitted.assets),
        "max_weight": pd.Series(highest, fitted.assets),
        "group_bounds": _bounds("--group", group),
        "factor_bounds": _bounds("--factor", factor),
        "max_leverage": _number("--max-leverage", max_leverage, np.inf),
        "max_turnover": _number("--max-turnover", max_turnover, np.inf),
        "current": held,
    }
    if expected_returns:
        aim, weights = (
            "Highest Sharpe ratio",
            max_sharpe(fitted, read_expected_returns(expected_returns), **constraints),
        )
    elif index is not None:
        aim = "Least tracking error"
        weights = min_tracking_error(fitted, index, uncovered=uncovered, groups=labels, **constraints)
    else:
        aim, weights = "Least variance", min_variance(fitted, **constraints)

    table = weights.rename_axis("asset").to_frame()
    found = risk(fitted, weights, index, tails="normal", uncovered=uncovered, groups=labels)
    figures = found.summary().filter(["volatility", "tracking_error", "gross_weight"])
    spent = []
    if held is not None:
        table["current"] = weight_vector(held, fitted.assets, fractions=False, what="current portfolio")
        table["trade"] = table["weight"] - table["current"]
        figures["turnover"] = table["trade"].abs().sum()
        if (idle := table["trade"].sum()) > _NEGLIGIBLE and not levels:
            spent = [f"The weights are fully invested, so the trades also spend the {idle:.2%} that is in cash."]
    if output:
        write_csv(table[["weight"]], output)
    print_notes(how_read(held), how_read(index), found.notes, spent)
    if json:
        print_json({**dict(zip(figures.index, figures, strict=True)), "weights": weights, "trades": table.get("trade")})
        return
    in_percent = [
        name for name in (*figures.index, *table) if not levels or name not in ("volatility", "tracking_error")
    ]
    formats = dict.fromkeys(in_percent, "z.2%")
    print_table(figures.to_frame("").T, f"{aim}: {counted(int((weights != 0).sum()), 'holding')}", formats)
    print_table(largest(table[weights != 0], "weight", top), "Largest weights", formats)


def _number(option: str, text: str | None, otherwise: float) -> float:
    return otherwise if text is None else fraction(option, text)


def _bounds(option: str, texts: list[str] | None) -> dict[str, Range]:
    bounds: dict[str, Range] = {}
    for name, text in by_name(option, texts, "NAME=LOWEST:HIGHEST").items():
        if text.count(":") != 1:
            raise SettingError(f'{option} needs a range: "{name}=:{text}" for a cap, "{name}={text}:" for a floor.')
        low, high = (fraction(option, end) if end.strip() else None for end in text.split(":"))
        bounds[name] = low, high
    return bounds
