"""One fund, and the returns that it is measured against."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.data.completion import spans
from eigenrisk.data.panel import Panel
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_SLOW, _FAST = (10.0, 72), (1.5, 14)
"""Half-lives in months, and their least number of rows. Weights follow the slow one, and residual risk both."""
FEWEST_ROWS = 20
"""Of a fund's own returns, for its residual to be measured."""
_MOST_ABSENT = 0.01


@dataclass(frozen=True, eq=False)
class Fund:
    """A column of a panel that is ``weights`` on the columns ``members``, plus a residual."""

    column: int
    members: Integers
    weights: Floats
    residuals: Floats | None = None
    """By date, as they would have been out of sample; NaN where unknown. None without returns to measure them on."""
    outside: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    """The weights of members that are not in the panel, and that neither ``weights`` nor ``residuals`` account for."""


@dataclass(frozen=True, eq=False)
class Past:
    """A panel's returns with gaps as zeros, since a fund gains nothing from a member that does not trade."""

    panel: Panel

    def columns(self, at: Integers) -> Floats:
        values = self.panel.values[:, at]
        if self._gappy[at].any():
            values[np.isnan(values)] = 0
        return values

    def products(self, series: Floats) -> Floats:
        """Of every column with each of ``series``, in one pass and without a copy of the panel."""
        products: Floats = (series.T @ self.panel.values).T
        products[self._gappy] = self._filled.T @ series
        return products

    def average(self, weights: Floats) -> Floats:
        """The returns of these weights on all columns. Members that are absent on a date count as the others."""
        held = np.flatnonzero(weights)
        values, sizes = self.panel.values[:, held], np.abs(weights[held])
        if not self._gappy[held].any():
            return np.asarray(values @ weights[held])
        present, values = ~np.isnan(values), np.nan_to_num(values)
        gross = present @ sizes
        typical = values @ sizes / np.where(gross > 0, gross, np.nan)
        return np.asarray(values @ weights[held] + typical * (~present @ weights[held]))

    def mean(self, pool: Flags) -> Floats:
        """On each date, of the columns in ``pool`` that have a return."""
        (total, count), others = self._sums, self.panel.values[:, ~pool]
        return np.asarray((total - np.nansum(others, axis=1)) / np.maximum(count - (~np.isnan(others)).sum(axis=1), 1))

    @cached_property
    def slow(self) -> Floats:
        return self._decay(*_SLOW)

    @cached_property
    def fast(self) -> Floats:
        return self._decay(*_FAST)

    def _decay(self, months: float, least_rows: int) -> Floats:
        age = np.arange(len(self.panel.dates))[::-1]
        return np.maximum(0.5 ** (age / max(months * self.panel.periods_per_year / 12, least_rows)), 1e-100)

    def rows_of(self, columns: Integers) -> Flags:
        """Dates x these columns: where a return spans its own row alone."""
        return np.asarray(spans(~np.isnan(self.panel.values[:, columns])) == 1)

    def whole_rows(self, rows: Flags, members: Integers, weights: Floats) -> Flags:
        """Those of ``rows`` on which nearly all members have a return, unless too few would be left."""
        gappy = self._gappy[members]
        absent = ~self.rows_of(members[gappy]) @ np.abs(weights[gappy])
        whole: Flags = rows & (absent <= _MOST_ABSENT * np.abs(weights).sum())
        return whole if whole.sum() >= max(FEWEST_ROWS, rows.sum() / 3) else rows

    @cached_property
    def _gappy(self) -> Flags:
        return self.panel.counts < len(self.panel.dates)

    @cached_property
    def _sums(self) -> tuple[Floats, Floats]:
        """By date: the sum of all returns, and their number."""
        values, whole = self.panel.values, np.flatnonzero(~self._gappy)
        # A sparse product skips the columns with gaps, where a dense one would spread their NaN.
        chosen = sparse.csr_array((np.ones(len(whole)), whole, [0, len(whole)]), (1, values.shape[1]))
        count = values.shape[1] - np.isnan(values[:, self._gappy]).sum(axis=1)
        return (chosen @ values.T)[0] + self._filled.sum(axis=1), count

    @cached_property
    def _filled(self) -> Floats:
        return self.columns(np.flatnonzero(self._gappy))
