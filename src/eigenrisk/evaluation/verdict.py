"""Which strategy had the least risk, and whether its lead is statistically significant."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from eigenrisk.evaluation.significance import SIGNIFICANCE, equal_variance, holm
from eigenrisk.findings import listing

_WIDE = 0.2
"""A reduction that is not called a tie, even where the test cannot confirm it."""


@dataclass(frozen=True, eq=False)
class RiskComparison:
    returns: pd.DataFrame
    fitted: pd.DataFrame
    """Dates x strategies: false where a stand-in was held."""
    measure: str
    periods_per_year: float
    additive: bool

    @cached_property
    def _risks(self) -> dict[str, float]:
        """Lowest first, without those that never worked."""
        risks = self.returns.std().dropna().sort_values(kind="stable") * np.sqrt(self.periods_per_year)
        return dict(zip(risks.index, risks.tolist(), strict=True))

    @cached_property
    def _failed(self) -> set[str]:
        """Those that failed where another one worked."""
        return set(self.fitted.columns[~self.fitted[self.fitted.any(axis=1)].all()])

    @property
    def best(self) -> str | None:
        return next((name for name in self._risks if name not in self._failed), None)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        series = {name: self.returns[name].to_numpy() for name in self._risks}
        pairs = list(combinations(series, 2))
        p_values = holm(np.array([equal_variance(series[lower], series[higher]) for lower, higher in pairs]))
        rows = [self._row(*pair, p_value) for pair, p_value in zip(pairs, p_values.tolist(), strict=True)]
        return pd.DataFrame(rows, columns=["lower", "higher", "reduction", "p_value", "significant", "sentence"])

    def _row(self, lower: str, higher: str, p_value: float) -> tuple[str, str, float, float, bool, str]:
        reduction = 1 - self._risks[lower] / self._risks[higher] if self._risks[higher] > 0 else 0.0
        if lower in self._failed:
            sentence = f"{lower} and {higher}: no fair comparison."
        elif np.isnan(p_value):
            sentence = f"{lower} and {higher}: too little data to test the difference."
        elif p_value < SIGNIFICANCE:
            sentence = f"{_possessive(lower)} {self.measure} was {_lead(reduction, higher, p_value)}."
        else:
            sentence = f"{lower} and {higher}: no detectable difference in {self.measure} ({_p(p_value)})."
        if failed := [name for name in (lower, higher) if name in self._failed]:
            sentence += f" That includes windows on which {' or '.join(failed)} failed."
        return lower, higher, reduction, p_value, p_value < SIGNIFICANCE and lower not in self._failed, sentence

    def _size(self, name: str) -> str:
        return format(self._risks[name], ".3g" if self.additive else ".2%")

    @property
    def verdict(self) -> str:
        if (best := self.best) is None:
            return "No estimator can be named best: each failed on a window that another handled."
        size = self._size(best)
        caveat = "" if self.fitted[best].all() else ", with windows on which it failed"
        rivals = self.comparisons[self.comparisons["lower"] == best]
        rivals = rivals[~rivals["higher"].isin(self._failed)]
        if rivals.empty:
            alone = ", and every rival failed on some windows" if self._failed else ""
            return f"{_possessive(best)} {self.measure} was {size}{caveat}{alone}."
        among = " of those that did not fail" if self._failed & self._risks.keys() else ""
        opening = f"{best} had the lowest {self.measure}{among}, {size}{caveat}"
        if rivals["p_value"].isna().all():
            return f"{opening}, on too little data to test its lead."
        parts = []
        undecided, wide = rivals.loc[~rivals["significant"], "higher"], rivals["reduction"] > _WIDE
        if len(ties := undecided[~wide]):
            parts.append(f"There is no detectable difference from {listing(ties, 4)}.")
        if len(far := undecided[wide]):
            sizes = listing((f"{name} ({self._size(name)})" for name in far), 4)
            parts.append(f"The wide gap to {sizes} rests on too few dates to be significant.")
        if len(beaten := rivals[rivals["significant"]]):
            nearest, others = beaten.iloc[0], beaten["higher"].iloc[1:]
            parts.append(f"It was {_lead(nearest['reduction'], nearest['higher'], nearest['p_value'])}.")
            parts += [f"Its lead is also significant over {listing(others, 4)}."] if len(others) else []
        return " ".join([f"{opening}.", *parts])


def p_values_against(best: str | None, comparisons: pd.DataFrame) -> pd.Series:
    """By rival."""
    return comparisons[comparisons["lower"] == best].set_index("higher")["p_value"].astype(float)


def _possessive(name: str) -> str:
    return f"{name}'" if name.endswith("s") else f"{name}'s"


def _lead(reduction: float, rival: str, p_value: float) -> str:
    percent = f"{reduction:.0%}" if reduction >= 0.02 else f"{100 * reduction:.2g}%"
    return f"{percent} lower than {_possessive(rival)} ({_p(p_value)})"


def _p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"
