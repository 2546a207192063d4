"""The report's figures, each as a function that returns a Plotly figure."""

from eigenrisk.plot.backtests import backtest_paths, bias, realised_volatility, sweep
from eigenrisk.plot.components import eigenportfolio, eigenportfolio_paths, factor_paths, spectrum
from eigenrisk.plot.groupings import dendrogram, sankey
from eigenrisk.plot.maps import correlation
from eigenrisk.plot.portfolio import contributions, exposures
from eigenrisk.plot.residuals import residual_correlations, residual_spectrum
from eigenrisk.plot.vectors import curve, eigenvectors

__all__ = [
    "backtest_paths",
    "bias",
    "contributions",
    "correlation",
    "curve",
    "dendrogram",
    "eigenportfolio",
    "eigenportfolio_paths",
    "eigenvectors",
    "exposures",
    "factor_paths",
    "realised_volatility",
    "residual_correlations",
    "residual_spectrum",
    "sankey",
    "spectrum",
    "sweep",
]
