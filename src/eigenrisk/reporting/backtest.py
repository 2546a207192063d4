"""The section on how the models forecast out of sample."""

from collections.abc import Sequence

import pandas as pd

from eigenrisk import plot
from eigenrisk.backtesting.result import Backtest
from eigenrisk.evaluation.verdict import p_values_against
from eigenrisk.findings import Note, counted, day
from eigenrisk.reporting.blocks import Block, Exhibit, Notes, Section
from eigenrisk.reporting.tables import Table, risk_spec
from eigenrisk.reporting.wording import period

_MODELS = {
    "NestedFactors": "market-wide factors, and smaller ones inside groups, with more weight on recent dates.",
    "HPCA": "keeps the correlations inside each group, and links groups through one factor each.",
    "HPCA(depth=1)": "keeps the correlations inside each of the coarsest groups, and links them by one factor each.",
    "OrthogonalFactors": "the leading principal components, and specific risk for the rest.",
    "NonlinearShrinkage": "the sample matrix, with each eigenvalue corrected for noise.",
    "LedoitWolf": "the sample matrix, blended with a simple target.",
    "Sample": "the covariance as measured, noise and all.",
}
_NEEDS = {"HPCA": "given groups, such as sectors", "Sample": "clearly more dates in each fit than assets"}


def backtest_section(result: Backtest, current: str, notes: Sequence[Note]) -> Section:
    """``current`` names the model that the rest of the page uses."""
    summary, dates, settings = result.summary(), result.returns.index, result.settings
    unit, hold = period(result.periods_per_year), settings["hold"]
    every = hold if isinstance(hold, str) else unit if hold == 1 else f"{hold} {unit}s"
    limit = "long positions only" if settings.get("long_only") else "short positions allowed"
    lead = (
        f"Every {every}, each model was fitted on the previous {settings['window']} {unit}s, and built the portfolio "
        f"that it thought least risky (minimum variance, {limit}). That was held until the next fit, without "
        f"trading costs: {counted(len(result.turnover), 'fit')}, tested from {day(dates[0])} to {day(dates[-1])}. "
        "A better risk model builds a quieter portfolio, and forecasts its risk more closely."
    )
    scored = summary.index[summary["volatility"].notna()]
    blocks: list[Block] = [
        _results(result, summary),
        Notes("The models", _described(summary.index)),
        plot.backtest_paths.chart(result),
        Exhibit({name: plot.realised_volatility.chart(result, name) for name in scored}),
        plot.bias.chart(result),
        Notes("Notes on the backtest", notes),
    ]
    answers = {"Best model": _best(result, notes)}
    if len(biases := summary["bias"].dropna()):
        answers["Accuracy"] = _accuracy(biases, current, result.best)
    return Section("Backtest", lead, blocks, answers)


def _described(tested: pd.Index) -> list[str]:
    lines = [f"{name}: {_MODELS[name]}" for name in tested if name in _MODELS]
    return lines + [
        f"{name} is left out, as it needs {need}."
        for name, need in _NEEDS.items()
        if not tested.str.startswith(name).any()
    ]


def _best(result: Backtest, notes: Sequence[Note]) -> str:
    length = counted(len(result.returns), period(result.periods_per_year))
    sentences = [f"Each model's least risky portfolio was tested on {length} that it had not seen.", result.verdict]
    if result.additive:
        sentences.append("Volatility is in the data's units a year.")
    if jumps := [note for note in notes if note.code == "deciding_jump"]:
        sentences.append(f"Take care: {jumps[0]}")
    if len(jumps) > 1:
        sentences.append("The backtest's notes name more such moves.")
    return " ".join(sentences)


def _accuracy(biases: pd.Series, current: str, best: str | None) -> str:
    """The quietest portfolio may still be far riskier than its model said, so a winner's bias is always given."""
    roles = {best: "the winner", current: "the model used on this page"}
    named = [name for name in dict.fromkeys([current, best]) if name and name in biases]
    parts = [f"{biases[name]:.2f} times the forecast for {name}, {roles[name]}" for name in named]
    if len(others := biases.drop(named)):
        ends = dict.fromkeys(f"{end:.2f}" for end in (others.min(), others.max()))
        parts.append(f"{' to '.join(ends)} times for {counted(len(others), 'other model')}")
    return f"The risk of those portfolios came out at {'; '.join(parts)}. Exact forecasts give 1."


def _results(result: Backtest, summary: pd.DataFrame) -> Table:
    p_values, size = p_values_against(result.best, result.comparisons()), risk_spec(result.additive)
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
        "turnover": ("Turnover per fit", ",.0%"),
        "leverage": ("Leverage", ".1f"),
        **({"failures": ("Failed fits", ".0f")} if summary["failures"].any() else {}),
    }
    guide = (
        "Lowest first. Volatilities and any returns are annual. A p-value under 0.05 means that the gap to the "
        "best model is unlikely to be chance. Bias is realised over forecast risk, taken date by date, so it can "
        "differ from the ratio of the two columns. Turnover is buys plus sells, and leverage is longs plus shorts."
    )
    if not result.additive:
        guide += " Sharpe ratios take the return on cash as zero."
    return Table("Out-of-sample results", guide, table.rename_axis("model"), columns)
