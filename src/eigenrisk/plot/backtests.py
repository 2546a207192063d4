"""How the models fared out of sample."""

import pandas as pd

from eigenrisk.backtesting.result import Backtest
from eigenrisk.backtesting.sweeping import Sweep
from eigenrisk.errors import require_choice
from eigenrisk.plot.bars import narrow_rows, rows_axis
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.lines import line, lines, marked_line, time_axis, value_axis
from eigenrisk.plot.parts import NAME, TEXT, Properties, axis, band, named_axis, scatter, vertical_line
from eigenrisk.plot.style import GREY, INK, MUTED, colours, literal, literals, risk_format, risk_unit

_SYMBOLS = ("circle", "square-open", "diamond-open")


@Drawing
def backtest_paths(result: Backtest) -> Chart:
    """The value of each model's portfolio, and of the benchmarks.

    Returns
    -------
    Figure
        One line for each. The value of 1 invested, by date or, for levels, the running total in the data's units.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> result = er.backtest(returns, ["sample", "ledoit-wolf"], window=250, hold=125)
    >>> [line.name for line in er.plot.backtest_paths(result).data]
    ['Equal weight', 'Sample', 'LedoitWolf']
    """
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
    """One model's forecasts against what followed. By default the first model's.

    Returns
    -------
    Figure
        Two lines by date, in percent a year or, for levels, in the data's units a year.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> result = er.backtest(returns, ["sample", "ledoit-wolf"], window=250, hold=125)
    >>> er.plot.realised_volatility(result, "LedoitWolf").layout.title.text
    'Realised against forecast volatility: LedoitWolf'
    """
    forecasts, number = result.forecasts, risk_format(result.additive)
    name = forecasts.columns[0] if estimator is None else estimator
    require_choice("estimator", name, forecasts.columns)
    colour = dict(zip(forecasts.columns, colours(forecasts), strict=True))[name]
    realised = line(result.realised_volatility()[name], "Realised", GREY, number, width=2.2)
    return Chart(
        f"Realised against forecast {result.measure}: {name}",
        "Realised is a moving average that favours recent returns. Where it runs above the forecast, the model "
        "understated its own portfolio's risk.",
        [realised, line(forecasts[name], "Forecast", colour, number, shape="hv")],
        {"xaxis": time_axis(forecasts.index), "yaxis": _risk_axis(result) | {"rangemode": "tozero"}},
        320,
    )


@Drawing
def bias(result: Backtest) -> Chart:
    """Each model's bias statistics, with their 95% intervals.

    Returns
    -------
    Figure
        One row for each model, with realised over forecast risk for three kinds of portfolio. 1 is exact.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> result = er.backtest(returns, ["sample", "ledoit-wolf"], window=250, hold=125)
    >>> [points.name for points in er.plot.bias(result).data]
    ['Optimised', 'Equal weight', 'Active']
    """
    table = result.bias()
    models, portfolios = table.index.unique("estimator"), table.index.unique("portfolio")
    points: list[Properties] = []
    for rank, (portfolio, symbol) in enumerate(zip(portfolios, _SYMBOLS, strict=True)):
        rows, colour = table.xs(portfolio, level="portfolio").reindex(models), MUTED if rank else INK
        above, below = (rows["high"] - rows["bias"]).to_numpy(), (rows["bias"] - rows["low"]).to_numpy()
        places = [row + 0.22 * (rank - 1) for row in range(len(models))]
        trace = scatter("markers", rows["bias"].to_numpy(), places, TEXT, NAME + ": %{x:.2f}")
        errors = {"array": above, "arrayminus": below, "width": 0, "thickness": 1.2, "color": colour}
        marker = {"symbol": symbol, "size": 7 if rank else 9, "color": colour}
        name = str(portfolio).capitalize()
        points.append(trace | {"name": name, "hovertext": literals(models), "error_x": errors, "marker": marker})
    scale = axis("Realised over forecast risk", zeroline=False)
    if table["bias"].max() > 4 * table["bias"].min() > 0:
        scale |= {"type": "log", "tickvals": [0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100, 1000]}
    bands = [band("y", row - 0.5, row + 0.5) for row in range(0, len(models), 2)]
    return Chart(
        "Bias of each model's forecasts",
        "Right of 1, the model understated risk; left of 1, it overstated it. Lines are 95% intervals. The hard test "
        "is the model's own optimised portfolio. Active ones are long-short.",
        points,
        {"xaxis": scale, "yaxis": rows_axis(models), "shapes": [*bands, vertical_line(1)]},
        100 + 48 * len(models),
        narrow_rows(models),
    )


@Drawing
def sweep(result: Sweep) -> Chart:
    """Realised risk at each value of the first setting, with one line for each combination of the others.

    Returns
    -------
    Figure
        Volatility or tracking error, in percent a year or, for levels, in the data's units a year.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> swept = er.sweep(returns, er.OrthogonalFactors(), {"n_factors": [1, 3]}, window=250, hold=125)
    >>> np.allclose(er.plot.sweep(swept).data[0].y, swept.summary()["volatility"])
    True
    """
    (first, *others), number = result.varied, risk_format(result.additive)
    table = result.summary().reset_index()
    places, values = pd.factorize(table[first])
    table = table.assign(place=places, tied=~(table["p_value"] < 0.05) & (table["failures"] == 0))
    families = list(table.groupby(others, sort=False)) if others else [((), table)]
    names = [", ".join(f"{name}={value}" for name, value in zip(others, key, strict=True)) for key, _ in families]
    curves = []
    for name, (_, rows), colour in zip(names, families, colours(names), strict=True):
        risks = rows[result.measure.replace(" ", "_")].to_numpy()
        trace = marked_line(rows["place"].tolist(), risks, name or result.estimator, colour, f"%{{y:{number}}}")
        symbols = ["circle" if tied else "circle-open" for tied in rows["tied"]]
        curves.append(trace | {"marker": {"size": 9, "symbol": symbols}})
    return Chart(
        f"Realised {result.measure} of {result.estimator}, by {first}",
        "Lower is better. A hollow point is detectably worse than the best, or failed on some windows.",
        curves,
        {"xaxis": named_axis(range(len(values)), values, title={"text": literal(first)}), "yaxis": _risk_axis(result)},
    )


def _risk_axis(result: Backtest | Sweep) -> Properties:
    return axis(f"{result.measure.capitalize()}, {risk_unit(result.additive)}", risk_format(result.additive))
