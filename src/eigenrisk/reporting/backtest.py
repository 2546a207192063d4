"""The section on how the models forecast out of sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenrisk import plot
from eigenrisk.backtesting.result import Backtest
from eigenrisk.data.dates import day
from eigenrisk.errors import counted
from eigenrisk.reporting.blocks import Block, Exhibit, Notes, Section
from eigenrisk.reporting.tables import Table, risk_spec
from eigenrisk.reporting.wording import period

_DECIDED_BY_A_JUMP = "of the variance of"
_MODELS = {
    "NestedFactors": "market-wide factors, and smaller ones inside groups, with more weight on recent dates.",
    "HPCA": "keeps the correlations inside each group, and links groups through one factor each.",
    "OrthogonalFactors": "the leading principal components, and specific risk for the rest.",
    "NonlinearShrinkage": "the sample matrix, with each eigenvalue corrected for noise.",
    "LedoitWolf": "the sample matrix, blended with a simple target.",
    "Sample": "the covariance as measured, noise and all.",
}


def backtest_section(result: Backtest, current: str, notes: Sequence[str]) -> Section:
    """``current`` names the model that the rest of the page uses."""
    summary, dates, settings = result.summary(), result.returns.index, result.settings
    unit, hold = period(result.periods_per_year), settings["hold"]
    every = hold if isinstance(hold, str) else unit if hold == 1 else f"{hold} {unit}s"
    limit = "long-only" if settings.get("long_only") else "unconstrained"
    lead = (
        f"Every {every}, each model was fitted on the previous {settings['window']} {unit}s, and its {limit} "
        f"minimum-variance portfolio was held until the next fit, without trading costs: "
        f"{counted(len(result.turnover), 'fit')}, tested from {day(dates[0])} to {day(dates[-1])}. A better risk model "
        "builds a quieter portfolio, and forecasts its risk more closely."
    )
    scored = summary.index[summary["volatility"].notna()]
    blocks: list[Block] = [
        _results(result, summary),
        Notes("The models", [f"{name}: {_MODELS[name]}" for name in summary.index if name in _MODELS]),
        plot.backtest_paths.chart(result),
        Exhibit({name: plot.realised_volatility.chart(result, name) for name in scored}),
        plot.bias.chart(result),
        Notes("Notes on the backtest", notes),
    ]
    answer = f"In a backtest of minimum-variance portfolios, {result.verdict}"
    if result.best is None:
        answer = result.verdict
    if current in scored and np.isfinite(bias := summary["bias"][current]):
        answer += f" The portfolio of {current}, the model used here, ran at {bias:.2f} times its forecast risk."
    if result.additive:
        answer += " Volatility is in the data's units a year."
    if jumps := [note for note in notes if _DECIDED_BY_A_JUMP in note]:
        answer += f" Take care: {jumps[0]}" + " The backtest's notes name more such moves." * (len(jumps) > 1)
    return Section("Backtest", lead, blocks, {"Best model": answer})


def _results(result: Backtest, summary: pd.DataFrame) -> Table:
    pairs, size = result.comparisons(), risk_spec(result.additive)
    p_values = pairs[pairs["lower"] == result.best].set_index("higher")["p_value"].astype(float)
    benchmarks = result.benchmark_summary().rename(index=str.capitalize)
    table = pd.concat([summary.assign(p_value=p_values).sort_values("volatility", kind="stable"), benchmarks])
    columns = {
        "volatility": ("Realised volatility", size),
        "p_value": ("p\N{NON-BREAKING HYPHEN}value", "p"),
        "forecast": ("Forecast volatility", size),
        "bias": ("Bias", ".2f"),
        "return": ("Return", ".1%"),
        "sharpe": ("Sharpe ratio", ".2f"),
        "drawdown": ("Worst drawdown", ".1%"),
        "turnover": ("Turnover", ",.0%"),
        "leverage": ("Leverage", ".1f"),
        **({"failures": ("Failed fits", ".0f")} if summary["failures"].any() else {}),
    }
    guide = (
        "Annual figures, lowest volatility first. A p-value under 0.05 means that the gap to the best model is "
        "unlikely to be luck. Bias is realised over forecast risk, date by date. Turnover is buys plus sells at "
        "each fit."
    )
    if not result.additive:
        guide += " Sharpe ratios take the return on cash as zero."
    return Table("Out-of-sample results", guide, table.rename_axis("model"), columns)
