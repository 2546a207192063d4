"""How the models fared out of sample."""

import pandas as pd

from eigenrisk.backtesting.result import Backtest
from eigenrisk.backtesting.sweeping import Sweep
from eigenrisk.errors import require_choice
from eigenrisk.plot.bars import narrow_rows, rows_axis
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.lines import line, lines, time_axis, value_axis
from eigenrisk.plot.style import (
    GREY,
    INK,
    MUTED,
    Properties,
    axis,
    band,
    colours,
    hover,
    literal,
    literals,
    named_axis,
    risk_format,
    risk_unit,
    rule,
)

_SYMBOLS = ("circle", "square-open", "diamond-open")


@Drawing
def backtest_paths(result: Backtest) -> Chart:
    """The value of each model's portfolio, and of the benchmarks."""
    paths, benchmarks = result.value_paths(), result.value_paths(benchmarks=True)
    dashes = zip(benchmarks.items(), ("solid", "dot", "dash"), strict=False)
    behind = [
        line(path, str(name).capitalize(), GREY, dash=dash) | {"legendrank": 2000} for (name, path), dash in dashes
    ]
    return Chart(
        f"{'Running total' if result.additive else 'Value'} of each model's portfolio, out of sample",
        f"The models compete on {result.measure}, not on return: the steadiest line is the best, not the highest.",
        [*behind, *lines(paths)],
        {"xaxis": time_axis(paths.index), "yaxis": value_axis(pd.concat([paths, benchmarks], axis=1), result.additive)},
        400,
    )


@Drawing
def realised_volatility(result: Backtest, estimator: str | None = None) -> Chart:
    """One model's forecasts against what followed. By default the first model's."""
    forecasts, number = result.forecasts, risk_format(result.additive)
    name = forecasts.columns[0] if estimator is None else estimator
    require_choice("estimator", name, forecasts.columns)
    colour = dict(zip(forecasts.columns, colours(forecasts), strict=True))[name]
    return Chart(
        f"Realised against forecast {result.measure}: {name}",
        "Realised is a moving average that favours recent returns. Where it runs above the forecast, the model "
        "understated its own portfolio's risk.",
        [
            line(result.realised_volatility()[name], "Realised", GREY, number, width=2.2),
            line(forecasts[name], "Forecast", colour, number, shape="hv"),
        ],
        {
            "xaxis": time_axis(forecasts.index),
            "yaxis": axis(f"{result.measure.capitalize()}, {risk_unit(result.additive)}", number, rangemode="tozero"),
        },
        320,
    )


@Drawing
def bias(result: Backtest) -> Chart:
    """Each model's bias statistics, with their 95% intervals."""
    table = result.bias()
    models, portfolios = table.index.unique("estimator"), table.index.unique("portfolio")
    points: list[Properties] = []
    for rank, (portfolio, symbol) in enumerate(zip(portfolios, _SYMBOLS, strict=True)):
        rows, colour = table.xs(portfolio, level="portfolio").reindex(models), MUTED if rank else INK
        above, below = (rows["high"] - rows["bias"]).to_numpy(), (rows["bias"] - rows["low"]).to_numpy()
        points.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": str(portfolio).capitalize(),
                "x": rows["bias"].to_numpy(),
                "y": [row + 0.22 * (rank - 1) for row in range(len(models))],
                "error_x": {"array": above, "arrayminus": below, "width": 0, "thickness": 1.2, "color": colour},
                "marker": {"symbol": symbol, "size": 7 if rank else 9, "color": colour},
                "hovertext": literals(models),
                "hovertemplate": hover("%{hovertext}", "%{fullData.name}: %{x:.2f}"),
            }
        )
    scale: Properties = {"zeroline": False}
    if table["bias"].max() > 4 * table["bias"].min() > 0:
        scale |= {"type": "log", "tickvals": [0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100, 1000]}
    bands = [band("y", row - 0.5, row + 0.5) for row in range(0, len(models), 2)]
    return Chart(
        "Bias of each model's forecasts",
        "Right of 1, the model understated risk; left of 1, it overstated it. Lines are 95% intervals. The hard test "
        "is the model's own optimised portfolio. Active ones are long-short.",
        points,
        {
            "xaxis": axis("Realised over forecast risk") | scale,
            "yaxis": rows_axis(models),
            "shapes": [*bands, rule(1)],
        },
        100 + 48 * len(models),
        narrow_rows(models),
    )


@Drawing
def sweep(result: Sweep) -> Chart:
    """Realised risk at each value of the first setting, with one line for each combination of the others."""
    (first, *others), number = result.varied, risk_format(result.additive)
    table = result.summary().reset_index()
    places, values = pd.factorize(table[first])
    table = table.assign(place=places, tied=~(table["p_value"] < 0.05) & (table["failures"] == 0))
    families = list(table.groupby(others, sort=False)) if others else [((), table)]
    names = [", ".join(f"{name}={value}" for name, value in zip(others, key, strict=True)) for key, _ in families]
    curves: list[Properties] = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": literal(name or result.estimator),
            "x": rows["place"].tolist(),
            "y": rows[result.measure.replace(" ", "_")].to_numpy(),
            "line": {"color": colour, "width": 1.6},
            "marker": {"size": 9, "symbol": ["circle" if tied else "circle-open" for tied in rows["tied"]]},
            "hovertemplate": hover("%{fullData.name}", f"%{{y:{number}}}"),
        }
        for name, (_, rows), colour in zip(names, families, colours(names), strict=True)
    ]
    return Chart(
        f"Realised {result.measure} of {result.estimator}, by {first}",
        "Lower is better. A hollow point is detectably worse than the best, or failed on some windows.",
        curves,
        {
            "xaxis": named_axis(range(len(values)), values, title={"text": literal(first)}),
            "yaxis": axis(f"{result.measure.capitalize()}, {risk_unit(result.additive)}", number),
        },
    )
