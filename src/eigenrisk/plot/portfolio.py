"""Where a portfolio's risk comes from."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.model.factors import NamedFactors
from eigenrisk.plot.bars import bar_chart
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.style import BLUE, GREY, ORANGE, risk_format, risk_unit
from eigenrisk.portfolio.decomposition import Risk, largest, with_the_rest

Split = Literal["factor", "group", "asset"]


def _prefix(risk: Risk, active: bool) -> str:
    if active and risk.tracking_error is None:
        raise SettingError("Active risk needs a benchmark. Give one to risk().")
    return "active_" if active else ""


@Drawing
def contributions(risk: Risk, by: Split = "factor", *, active: bool = False, top: int = 10) -> Chart:
    """The ``top`` largest contributions to volatility or, if ``active``, to tracking error, and the sum of the rest.

    Returns
    -------
    Figure
        Bars that add up to the total, in percent a year or, for levels, in the data's units a year.

    Examples
    --------
    >>> model = er.OrthogonalFactors(2).fit(er.simulate(18, 500, ragged=False)[0])
    >>> risk = er.risk(model, {"TEC01": 0.5, "FIN01": 0.5})
    >>> bool(np.isclose(sum(er.plot.contributions(risk).data[0].x), risk.volatility))
    True
    """
    require_choice("by", by, get_args(Split))
    require_count("top", top)
    column, additive = f"{_prefix(risk, active)}contribution", risk.model.history.additive
    table: pd.DataFrame = getattr(risk, f"by_{by}")
    parts = with_the_rest(table, column, top, [column])[column]
    colour = [(ORANGE if active else BLUE) if name in table.index else GREY for name in parts.index]
    total = "tracking error" if active else "volatility"
    specific = " Specific is the risk that no factor explains." if by == "factor" else ""
    guide = f"The bars add up to the {total}; a negative one is a hedge.{specific}"
    unit = f"Contribution, {risk_unit(additive)}"
    return bar_chart(f"{total.capitalize()} by {by}", guide, parts, unit, risk_format(additive), colour)


@Drawing
def exposures(risk: Risk, *, active: bool = False, top: int = 10) -> Chart:
    """The ``top`` largest factor exposures, each times its factor's volatility so that they can be compared.

    Returns
    -------
    Figure
        One bar for each factor: the gain if it rises by one annual standard deviation, in percent of the portfolio
        or, for levels, in the data's units.

    Examples
    --------
    >>> model = er.OrthogonalFactors(2).fit(er.simulate(18, 500, ragged=False)[0])
    >>> risk = er.risk(model, {"TEC01": 0.5, "FIN01": 0.5})
    >>> er.plot.exposures(risk).data[0].x.round(2).tolist()
    [0.21, 0.02]
    """
    require_count("top", top)
    column, additive = f"{_prefix(risk, active)}exposure", risk.model.history.additive
    volatilities = np.sqrt(NamedFactors.of(risk.model).variances() * risk.model.periods_per_year)
    sizes = risk.by_factor[column].iloc[:-1].mul(volatilities).to_frame(column)
    return bar_chart(
        "Active factor exposures" if active else "Factor exposures",
        f"What the portfolio gains{' on the benchmark' if active else ''} if one factor rises by its typical "
        "yearly move (one standard deviation) and the others stand still.",
        largest(sizes, column, top)[column],
        "Gain, in the data's units" if additive else "Gain, % of the portfolio",
        risk_format(additive),
        ORANGE if active else BLUE,
    )
