"""Tests and intervals for series that have fat tails and clusters of volatility."""

import numpy as np
from scipy import fft, special

from eigenrisk.linalg.arrays import Flags, Floats, Integers

SIGNIFICANCE = 0.05
FEWEST_ROWS = 20
"""Fewer dates support no test."""


def hac_standard_error(series: Floats) -> tuple[float, int]:
    """The standard error of a dependent series' mean, and its degrees of freedom.

    This is the equal-weighted cosine estimator (Lazarus, Lewis, Stock and Watson, 2018). It is a HAC estimator whose
    own noise the t distribution allows for, which keeps a test's size where kernel estimators reject too often.
    """
    count = len(series)
    degrees = max(1, int(0.4 * count ** (2 / 3)))
    cosines = fft.dct(series, norm="ortho")[1 : degrees + 1]
    return float(np.sqrt(np.mean(cosines**2) / count)), degrees


def equal_variance(one: Floats, other: Floats) -> float:
    """The two-sided p-value of the difference of two log variances (Ledoit and Wolf, 2011).

    The standard error is taken under the null, with one pooled variance. With each series' own, fat tails make the
    test reject 7% of true nulls at 5% on a year of days.
    """
    squares = [(series - series.mean()) ** 2 for series in (one, other)]
    first, second = (float(each.mean()) for each in squares)
    if len(one) < FEWEST_ROWS or not (first > 0 and second > 0):
        return np.nan
    difference = abs(np.log(first / second))
    if difference < 1e-9:
        return 1.0
    error, degrees = hac_standard_error((squares[0] - squares[1]) * 2 / (first + second))
    return float(2 * special.stdtr(degrees, -difference / error)) if error > 0 else 0.0


def holm(p_values: Floats) -> Floats:
    """P-values corrected for multiple testing by Holm (1979), which allows any dependence. NaN stays NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected


def bias_interval(standardised: Floats) -> tuple[float, float, float]:
    """The standard deviation of dates x portfolios, and its 95% interval. Portfolios of one date may be dependent."""
    if len(standardised) < 2:
        return np.nan, np.nan, np.nan
    squares = ((standardised - standardised.mean()) ** 2).mean(axis=1)
    variance = float(squares.mean())
    bias = float(np.sqrt(variance * standardised.size / (standardised.size - 1)))
    if len(squares) < FEWEST_ROWS or not variance > 0:
        return bias, np.nan, np.nan
    error, degrees = hac_standard_error(squares / variance)
    width = float(np.exp(special.stdtrit(degrees, 1 - SIGNIFICANCE / 2) * error / 2))
    return bias, bias / width, bias * width


def kupiec(breaches: Flags, rate: float) -> float:
    """The exact p-value of Kupiec's (1995) likelihood ratio, for the null that breaches occur at ``rate``."""
    total = len(breaches)
    counts = np.arange(total + 1)
    claimed = special.xlogy(counts, rate) + special.xlogy(total - counts, 1 - rate)
    ratios = _binomial_log_likelihood(counts, total) - claimed
    return _upper_tail(ratios, _log_choose(total, counts) + claimed, int(breaches.sum()))


def christoffersen(breaches: Flags) -> float:
    """The exact p-value of Christoffersen's (1998) likelihood ratio, for the null that breaches are independent.

    Given their number, independent breaches fall in any order with equal chance. With the last date taken to precede
    the first, the ratio depends on the number of runs of breaches alone, whose distribution is known.
    """
    total, count = len(breaches), int(breaches.sum())
    if count in (0, total):
        return 1.0
    runs = np.arange(1, min(count, total - count) + 1)
    ratios = _binomial_log_likelihood(runs, count) + _binomial_log_likelihood(runs, total - count)
    ways = _log_choose(count - 1, runs - 1) + _log_choose(total - count - 1, runs - 1) - np.log(runs)
    return _upper_tail(ratios, ways, int((breaches & ~np.roll(breaches, 1)).sum()) - 1)


def _binomial_log_likelihood(counts: Integers, total: int) -> Floats:
    """The log-likelihood of ``counts`` events in ``total`` trials, at their own rate."""
    return np.asarray(special.xlogy(counts, counts / total) + special.xlogy(total - counts, 1 - counts / total))


def _log_choose(total: int, counts: Integers) -> Floats:
    return np.asarray(special.gammaln(total + 1) - special.gammaln(counts + 1) - special.gammaln(total - counts + 1))


def _upper_tail(statistics: Floats, log_weights: Floats, seen: int) -> float:
    """The chance of a statistic at least as large as the one at position ``seen``."""
    return min(1.0, float(special.softmax(log_weights)[statistics >= statistics[seen] - 1e-9].sum()))
