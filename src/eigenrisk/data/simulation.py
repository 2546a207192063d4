"""A seeded stock market, for the demo and for tests."""

from functools import partial

import numpy as np
import pandas as pd

from eigenrisk.errors import require_choice, require_count
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.memory import require_room

# Sector: ticker prefix, market beta, annual volatility of its own factor, industries.
_SECTORS = {
    "Technology": ("TEC", 1.25, 0.12, ("Software", "Semiconductors", "Hardware", "Internet")),
    "Financials": ("FIN", 1.15, 0.13, ("Banks", "Insurance", "Asset Managers")),
    "Industrials": ("IND", 1.05, 0.07, ("Machinery", "Aerospace", "Transport", "Construction")),
    "Health Care": ("HLT", 0.80, 0.10, ("Pharmaceuticals", "Biotechnology", "Medical Devices")),
    "Energy": ("ENE", 1.10, 0.22, ("Oil Producers", "Oil Services", "Pipelines")),
    "Utilities": ("UTL", 0.50, 0.13, ("Electricity", "Gas", "Water")),
    "Consumer Discretionary": ("DIS", 1.10, 0.08, ("Retail", "Cars", "Leisure")),
    "Consumer Staples": ("STA", 0.60, 0.09, ("Food", "Beverages", "Household Goods")),
    "Materials": ("MAT", 1.10, 0.12, ("Chemicals", "Mining", "Packaging")),
    "Real Estate": ("EST", 0.85, 0.14, ("Offices", "Housing", "Warehouses")),
}
_CALENDARS = {252: "B", 365: "D", 52: "W-FRI", 12: "ME", 4: "QE"}
_LAST_DATE = "2025-12-31"
_LISTED_LATE, _DELISTED = 0.10, 0.05


def simulate(
    n_assets: int = 500, n_periods: int = 2520, seed: int = 0, *, periods_per_year: int = 252, ragged: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A simulated stock market, which is the same for the same ``seed``.

    Returns are the sum of market, style, sector, industry and specific parts. Each has fat tails, and a volatility
    that drifts over months. With ``ragged``, a tenth of the assets list late and a twentieth are delisted.

    Returns
    -------
    returns
        Dates x assets of simple decimal returns per period, NaN where an asset is not listed.
    groups
        Assets x ``sector`` and ``industry``.

    Examples
    --------
    >>> returns, groups = er.simulate(20, 100)
    >>> returns.shape, int(returns.isna().any().sum())
    ((100, 20), 3)
    >>> groups.loc["TEC01"].tolist()
    ['Technology', 'Software']
    """
    require_count("n_assets", n_assets)
    require_count("n_periods", n_periods, 2)
    require_count("seed", seed, 0)
    require_choice("periods_per_year", periods_per_year, _CALENDARS)
    require_room(n_assets * n_periods, "That many returns", "Simulate fewer assets or periods.")
    rng = np.random.default_rng(seed)
    shocks = partial(_shocks, rng, n_periods, periods_per_year)

    n_sectors = min(len(_SECTORS), max(1, round(np.sqrt(n_assets / 2))))
    prefixes, betas, volatilities, industries = zip(*list(_SECTORS.values())[:n_sectors], strict=True)
    sector, place = np.arange(n_assets) % n_sectors, np.arange(n_assets) // n_sectors
    sizes = np.array([len(names) for names in industries])
    industry = (sizes.cumsum() - sizes)[sector] + place // 2 % sizes[sector]

    def lognormal(mean: Floats | float, sigma: float) -> Floats:
        return np.asarray(mean * rng.lognormal(-(sigma**2) / 2, sigma, n_assets))

    beta = lognormal(np.array(betas)[sector], 0.2)
    returns = shocks(n_assets) * lognormal(0.12 + 0.08 * beta, 0.3)
    returns += shocks(1) * 0.16 * beta
    returns += shocks(2) @ rng.normal(0, 0.04, (2, n_assets))
    returns += shocks(n_sectors)[:, sector] * lognormal(np.array(volatilities)[sector], 0.25)
    returns += shocks(int(sizes.sum()))[:, industry] * lognormal(0.08, 0.25)
    returns = np.expm1(returns / np.sqrt(periods_per_year) + 0.05 / periods_per_year)
    if ragged:
        _list_and_delist(returns, rng)

    width = max(2, len(str(place[-1] + 1)))
    assets = pd.Index([f"{prefixes[s]}{p + 1:0{width}}" for s, p in zip(sector, place, strict=True)], name="asset")
    step = pd.tseries.frequencies.to_offset(_CALENDARS[periods_per_year])
    dates = pd.date_range(end=step.rollback(pd.Timestamp(_LAST_DATE)), periods=n_periods, freq=step, name="date")
    labels = {"sector": np.array(list(_SECTORS))[sector], "industry": np.concatenate(industries)[industry]}
    return pd.DataFrame(returns, dates, assets), pd.DataFrame(labels, assets)


def _shocks(rng: np.random.Generator, n_periods: int, periods_per_year: int, count: int) -> Floats:
    """Student-t shocks of unit variance, whose log volatility reverts to its mean with a half-life of three months."""
    degrees, vol_of_vol = 6, 0.3
    knots = np.arange(n_periods) * 12 // periods_per_year  # volatility steps once a month
    persistence = 0.5 ** (1 / 3)
    level = rng.standard_normal((knots[-1] + 1, count))
    for month in range(1, len(level)):
        level[month] = persistence * level[month - 1] + np.sqrt(1 - persistence**2) * level[month]
    volatility = np.exp(vol_of_vol * level - vol_of_vol**2) * np.sqrt((degrees - 2) / degrees)
    return np.asarray(np.clip(rng.standard_t(degrees, (n_periods, count)), -10, 10) * volatility[knots])


def _list_and_delist(returns: Floats, rng: np.random.Generator) -> None:
    n_periods, n_assets = returns.shape
    ends = np.cumsum([_LISTED_LATE * n_assets, _DELISTED * n_assets]).astype(int)
    late, gone, _ = np.split(rng.permutation(n_assets), ends)
    rows = np.arange(n_periods)[:, None]
    returns[:, late] = np.where(rows < n_periods * rng.uniform(0.05, 0.8, len(late)), np.nan, returns[:, late])
    returns[:, gone] = np.where(rows > n_periods * rng.uniform(0.3, 0.95, len(gone)), np.nan, returns[:, gone])
