"""Each test against a slow definition, and its size by simulation."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eigenrisk.evaluation.significance import (
    bias_interval,
    christoffersen,
    equal_variance,
    hac_standard_error,
    holm,
    kupiec,
)
from eigenrisk.evaluation.verdict import RiskComparison

RUNS = 1000


def equal_risks(rng, rows, count, runs=RUNS):
    """Runs x rows x strategies: correlated, fat-tailed, and sharing a volatility that clusters."""
    level, volatility = rng.standard_normal(runs), np.empty((runs, rows, 1))
    for row in range(rows):
        level = 0.97 * level + np.sqrt(1 - 0.97**2) * rng.standard_normal(runs)
        volatility[:, row, 0] = np.exp(0.3 * level)
    return volatility * (2 * rng.standard_t(6, (runs, rows, 1)) + rng.standard_t(6, (runs, rows, count)))


def test_hac_standard_error_is_that_of_the_cosine_transform():
    series = np.random.default_rng(0).standard_normal(130)
    error, degrees = hac_standard_error(series)
    assert degrees == 10
    cosines = np.sqrt(2 / 130) * np.cos(np.pi * np.outer(np.arange(1, 11), np.arange(130) + 0.5) / 130)
    assert error == pytest.approx(np.sqrt(np.mean((cosines @ series) ** 2) / 130))


@pytest.mark.parametrize("rows", [60, 1000])
def test_size_and_power_of_the_variance_test(rows):
    runs = equal_risks(np.random.default_rng(rows), rows, 2)
    assert 0.03 < np.mean([equal_variance(*run.T) < 0.05 for run in runs]) < 0.065
    if rows == 1000:
        assert np.mean([equal_variance(0.9 * run[:, 0], run[:, 1]) < 0.05 for run in runs]) > 0.9


def test_five_equal_strategies_seldom_give_any_verdict():
    runs = [pd.DataFrame(run, columns=list("abcde")) for run in equal_risks(np.random.default_rng(1), 250, 5, 300)]
    found = [
        RiskComparison(run, run.notna(), "volatility", 252, False).comparisons["significant"].any() for run in runs
    ]
    assert 0.005 < np.mean(found) < 0.07


def test_holm():
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.005, 0.6]))
    np.testing.assert_allclose(corrected, [0.09, np.nan, 0.04, 0.09, 0.025, 0.6])


@pytest.mark.parametrize("portfolios", [1, 5])
def test_the_bias_interval_covers_fat_tails(portfolios):
    rng = np.random.default_rng(2)
    runs = (rng.standard_t(6, (RUNS, 500, 1)) + rng.standard_t(6, (RUNS, 500, portfolios))) / np.sqrt(3)
    assert 0.92 < np.mean([low < 1 < high for _, low, high in map(bias_interval, runs)]) < 0.97


def test_kupiec_against_the_binomial():
    counts = np.arange(251)
    ratios = stats.binom.logpmf(counts, 250, counts / 250) - stats.binom.logpmf(counts, 250, 0.01)
    for count in (0, 2, 7):
        expected = stats.binom.pmf(counts, 250, 0.01)[ratios >= ratios[count]].sum()
        assert kupiec(np.arange(250) < count, 0.01) == pytest.approx(expected)


def test_christoffersen_against_every_ordering():
    orderings = [np.isin(np.arange(12), places) for places in combinations(range(12), 4)]
    tables = [np.bincount(2 * np.roll(each, 1) + each, minlength=4).reshape(2, 2) for each in orderings]
    ratios = np.array([stats.chi2_contingency(table, False, "log-likelihood").statistic for table in tables])
    for at in range(0, len(orderings), 25):
        assert christoffersen(orderings[at]) == pytest.approx(np.mean(ratios >= ratios[at] - 1e-9))


@pytest.mark.parametrize(("rows", "rate"), [(250, 0.01), (1000, 0.05)])
def test_size_of_the_coverage_tests(rows, rate):
    runs = np.random.default_rng(3).random((RUNS, rows)) < rate
    assert 0.005 < np.mean([kupiec(run, rate) < 0.05 for run in runs]) < 0.065
    assert 0.005 < np.mean([christoffersen(run) < 0.05 for run in runs]) < 0.065


def test_clustered_breaches_are_caught():
    assert christoffersen(np.arange(1000) % 100 < 5) < 1e-6
