"""Telling prices, levels, decimal returns and percent returns apart."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.data.units import PERCENT_VOLATILITY, medians, typical_size, wanders, yearly
from eigenrisk.data.vocabulary import field_meaning
from eigenrisk.errors import DataError
from eigenrisk.findings import Finding, Note, option
from eigenrisk.linalg.arrays import Flags, Floats

KINDS = {
    "prices": "prices",
    "returns": "decimal returns",
    "percent": "returns in percent",
    "log": "log returns",
    "levels": "levels such as yields or spreads",
}
_DECIMAL_VOLATILITY = 1.0
"""As percents, values that give the typical asset less yearly volatility than this would be calmer than any market."""
_HIGHEST_RATE = 25
_MATURITY = re.compile(
    r"(?i)(?:^|[\W_]|[a-z]{2})\d+(?:\.\d+)?[ _-]?(?:w|wk|weeks?|m|mo|months?|y|yrs?|years?)(?:$|[\W_])"
)
_RATE_WORDS = re.compile(
    r"(?i)(?<!high.)(?<!high)yield|spread|interest.rate|(?<![a-z])(?:cds|oas|swap|libor|sofr)(?![a-z])"
)
_TICKER = re.compile(r"(?:[A-Z]{1,5}|\d{4,6})(?:[-./ ][A-Z]{1,2})?(?: Equity)?|\w+\.[A-Z]{1,2}")
_MARKET = re.compile(r"US[AD]?|UK|GB[RP]?|DEU?|GER|EUR?|JP[NY]?|FRA?|ITA?|CA[ND]?|AU[SD]?|SOFR|EFFR|DFF|SONIA|BAA")
_CURRENCY_PAIR = re.compile(r"(?:(?:USD|EUR|GBP)[-/_.]?[A-Z]{3}|[A-Z]{3}[-/_.]?(?:USD|EUR|GBP))(?:=X?| Curncy)?")
_PRICE_WORDS = re.compile(r"(?i)price|close|(?<![a-z])(?:nav|fx)(?![a-z])|exchange")


@dataclass(frozen=True)
class Table:
    """Values as written, oldest first, with what their surroundings say about them."""

    frame: pd.DataFrame
    percent: bool = False
    """The values carried percent signs."""
    field: str = ""
    caption: str = ""
    how: tuple[Note, ...] = ()
    notes: tuple[Note, ...] = ()
    excluded: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    beside: Mapping[str, Callable[[], pd.DataFrame]] = dataclasses.field(default_factory=dict)
    """By heading, the other fields that may adjust this one. Each is parsed when called, as dates x assets."""


def level_like(values: Floats) -> Flags:
    """Columns that stay away from zero or wander, where returns would scatter around zero."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    levels = (np.count_nonzero(values < 0, axis=0) <= 0.02 * counts) & (np.abs(values) > 0).any(axis=0)
    rest = values[:, ~levels]
    levels[~levels] = _tight(rest) | ((counts[~levels] >= 20) & wanders(rest))
    return np.asarray(levels)


def _tight(values: Floats) -> Flags:
    middle = medians(values)
    return medians(np.abs(values - middle)) < 0.15 * middle


def kind_of(table: Table, values: Floats, periods_per_year: float | None) -> str:
    """The kind of ``values``, which are the table's without any codes for "missing". Raises if it is in doubt."""
    used = np.flatnonzero((np.abs(values[:: len(values) // 64 + 1]) > 0).any(axis=0))
    if len(used) < 60:  # a glance at some rows finds enough columns in any large table
        used = np.flatnonzero((np.abs(values) > 0).any(axis=0))
    if not len(used):
        raise DataError("Every value is zero or missing. Check the file and the field.")
    # An absurd value is refused once the kind is known, and must not overflow before.
    sample = np.clip(values[:, used[:: len(used) // 60 + 1]], -1e30, 1e30)
    levels = 2 * np.count_nonzero(level_like(sample)) > sample.shape[1]
    if table.percent:
        steady = _tight(sample) | ((len(sample) >= 20) & wanders(sample))
        return "levels" if 2 * np.count_nonzero(steady) > len(steady) and not _says_returns(table) else "percent"
    if levels and field_meaning(table.field) != "return":
        return _prices_or_levels(table, sample, periods_per_year)
    return _decimal_or_percent(table, sample, periods_per_year)


def _most(words: re.Pattern[str], names: list[str]) -> bool:
    return 2 * sum(bool(words.search(name)) for name in names) > len(names)


def _says_returns(table: Table) -> bool:
    return "return" in table.caption.lower()


def _says_percent(table: Table) -> bool:
    # "pct" is left out: pct_change gives decimals.
    return "%" in table.caption or "percent" in table.caption.lower() or all("%" in str(name) for name in table.frame)


def _ambiguous(evidence: str, *kinds: str) -> DataError:
    remedies = " or ".join(f"{option('kind', kind)} for {KINDS[kind]}" for kind in kinds)
    return DataError(f"Cannot tell what the values are: {evidence}. Give {remedies}.", code="ambiguous_kind")


def _prices_or_levels(table: Table, sample: Floats, periods_per_year: float | None) -> str:
    names = [str(name) for name in table.frame.columns]
    quotes, middle = sample[~np.isnan(sample)], medians(sample)
    small = np.quantile(quotes, 0.99) < _HIGHEST_RATE
    maturities = _most(_MATURITY, names)
    rates = bool(_RATE_WORDS.search(table.caption)) or _most(_RATE_WORDS, names)
    priced = bool(_PRICE_WORDS.search(table.caption)) or all(map(_CURRENCY_PAIR.fullmatch, names))
    if small and (rates or (maturities and not priced)):
        return "levels"
    if small and maturities:
        raise _ambiguous("they are called prices, but are headed by maturities, as yields are", "prices", "levels")
    if rates and not priced:
        raise _ambiguous("they are called yields or spreads, but are as large as prices", "prices", "levels")
    if priced or (quotes < 0).any():
        return "prices"
    typical, step = (
        float(np.median(middle)),
        typical_size(np.diff(sample, axis=0) / np.where(middle > 0, middle, np.nan)),
    )
    if len(sample) >= 20 and np.abs(middle - 1).max() < 0.03 and not wanders(sample).any():
        raise _ambiguous("they scatter around 1, like one plus a return (if so, subtract 1)", "prices")
    if (typical < 0.2 and step > 0.1) or (small and step > 0.3) or (typical < 1 and _says_returns(table)):
        raise _ambiguous(
            "none is negative, but they are as small and unsteady as returns", "prices", "returns", "percent"
        )
    # Rates are quoted to a basis point or so. Exchange rates near 1 are told from them by moving less.
    coarse = np.allclose(quotes, quotes.round(3 if len(names) == 1 else 2), rtol=0, atol=1e-6)
    if (
        len(sample) >= 20
        and small
        and coarse
        and middle.max() < 9
        and (typical > 2 or yearly(step, periods_per_year) > 0.25)
        and not _are_shares(names, sample)
    ):
        raise _ambiguous(f"at about {typical:.3g} they could be low prices or rates in percent", "prices", "levels")
    return "prices"


def _are_shares(names: list[str], sample: Floats) -> bool:
    """Whether columns have tickers for names and go their own ways, where rates in one market move together."""
    tickers = all(map(_TICKER.fullmatch, names)) and max(map(len, names)) > 2
    if len(names) < 2 or not tickers or any(map(_MARKET.fullmatch, names)):
        return False
    together = pd.DataFrame(sample).diff().corr().to_numpy()[np.triu_indices(sample.shape[1], 1)]
    return bool(np.mean(together < 0.7) > 0.5)


def _decimal_or_percent(table: Table, sample: Floats, periods_per_year: float | None) -> str:
    if re.search(r"(?i)(?<![a-z])log[\W_]?ret", table.caption):
        return "log"
    volatility = yearly(typical_size(sample), periods_per_year)
    impossible = np.count_nonzero(sample < -1) > 0.005 * pd.notna(sample).sum()
    if volatility > 100 * PERCENT_VOLATILITY:
        raise _ambiguous("they change sign, but are too large for returns, even in percent", "levels")
    if volatility > PERCENT_VOLATILITY or _says_percent(table) or (impossible and volatility > _DECIMAL_VOLATILITY):
        return "percent"
    if volatility < _DECIMAL_VOLATILITY:
        return "returns"
    evidence = f"the typical volatility is {volatility:.0%} a year as decimals and {volatility / 100:.1%} as percents"
    raise _ambiguous(evidence, "returns", "percent")
