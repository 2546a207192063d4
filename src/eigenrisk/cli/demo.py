from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from eigenrisk.cli.options import Json
from eigenrisk.cli.report import Output, publish
from eigenrisk.data.simulation import simulate
from eigenrisk.reporting.page import report

_ASSETS, _DAYS, _HOLDINGS = 250, 1260, 45
_FAVOURED = ("Technology", "Energy")


def run(*, output: Output = Path("report.html"), json: Json = False) -> None:
    """Write a report on a simulated market."""
    returns, groups = simulate(_ASSETS, _DAYS)
    holdings, benchmark = _simulated_books(groups["sector"][returns.iloc[-1].notna()])
    notice = "The returns, the portfolio and the benchmark are simulated. Nothing here describes a real market."
    build = partial(report, returns, groups, holdings, benchmark, title="A simulated stock market", notice=notice)
    publish(lambda moved: build(command="eigenrisk demo", progress=moved), output, json)


def _simulated_books(sectors: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A fund that picks stocks and leans to two sectors, and an index weighted by size."""
    rng = np.random.default_rng(0)
    sizes = pd.Series(rng.lognormal(0, 0.8, len(sectors)), sectors.index)
    odds: pd.Series = sizes**0.5 * np.where(sectors.isin(_FAVOURED), 1.6, 1)
    picks: pd.Series = odds.sample(_HOLDINGS, weights=odds, random_state=rng)
    return picks / picks.sum(), sizes / sizes.sum()
