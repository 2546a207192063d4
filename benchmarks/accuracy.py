"""Scores the default model out of sample with the independent judge, beside the peers' stored results.

EIGENRISK_SHARED=folder python benchmarks/accuracy.py [results] [biases] [steps] [universes] [books] [--write]
"""

import json
from functools import cache, partial

import numpy as np
import pandas as pd
from common import judge, publish, shared_folder

import eigenrisk as er
from eigenrisk.estimators.nested.constants import STEPS

QUICK_CASES = ("sp500", "crisis", "ftse", "industries")


def covariance(estimator, returns, groups):
    return estimator.fit(returns, groups).covariance().loc[returns.columns, returns.columns]


@cache
def score(case: str, estimator: er.Estimator | None = None, twins: bool = False, ragged: bool = False) -> pd.Series:
    cases = judge().CASES
    return pd.Series(judge().score(partial(covariance, estimator or er.NestedFactors()), cases[case], twins, ragged))


def geometric_mean(ratios) -> float:
    return float(np.exp(np.log(ratios).mean()))


def results() -> pd.DataFrame:
    rows, ratios = {}, []
    for case in judge().CASES:
        peers = pd.DataFrame(json.loads((shared_folder() / "judge/peers.json").read_text())[case]).T
        released, ours = json.loads((shared_folder() / "judge/release_0_2.json").read_text())[case], score(case)
        best = peers[["vol_minvar", "vol_long"]].min()
        ratios.append([*(ours[best.index] / best), ours["turnover"] / released["turnover"]])
        rows[f"`{case}`"] = [
            f"{ours['vol_minvar']:.2f}",
            f"{best['vol_minvar']:.2f} `{peers['vol_minvar'].idxmin()}`",
            f"{ratios[-1][0]:.3f}",
            f"{ours['vol_long']:.2f}",
            f"{best['vol_long']:.2f} `{peers['vol_long'].idxmin()}`",
            f"{ratios[-1][1]:.3f}",
            f"{ours['turnover']:.2f} ({ratios[-1][2]:.2f})",
        ]
    free, long, _ = (f"{geometric_mean(column):.3f}" for column in np.transpose(ratios))
    rows["Geometric mean"] = ["", "", free, "", "", long, ""]
    headings = ["Minimum variance, %", "Best peer", "Ratio", "Long only, %", "Best peer", "Ratio", "Turnover"]
    return pd.DataFrame(rows, headings).T.rename_axis("Case")


def biases() -> pd.DataFrame:
    table = pd.DataFrame({f"`{case}`": score(case).filter(like="bias_") for case in judge().CASES}).T
    headings = ["Minimum variance", "Long only", "Equal weights", "Active", "Optimised zero-sum", "Quietest assets"]
    return table.set_axis(headings, axis=1).map("{:.2f}".format).rename_axis("Case")


def steps() -> pd.DataFrame:
    full, rows = pd.DataFrame({case: score(case) for case in QUICK_CASES}).T, {}
    for step in STEPS:
        less = pd.DataFrame({case: score(case, er.NestedFactors(without=(step,))) for case in QUICK_CASES}).T
        change = less / full
        rows[f"`{step}`"] = {
            **{f"`{case}`": f"{change.loc[case, 'vol_minvar'] - 1:+.1%}" for case in QUICK_CASES},
            "Long only": f"{geometric_mean(change['vol_long']) - 1:+.1%}",
            "Bias": f"{less['bias_minvar'].mean():.2f}",
            "Log-likelihood": f"{(less['loglik'] - full['loglik']).mean():+.4f}",
        }
    return pd.DataFrame(rows).T.rename_axis("Without")


def ahead(returns, groups, horizon):
    return er.fit(returns, groups).for_horizon(horizon).covariance()


def books() -> pd.DataFrame:
    """One row for the figures of a trial that share a target."""
    rows = {}
    for trial, run in judge("books").TRIALS.items():
        for (low, high), found in pd.DataFrame(run(ahead).values()).groupby(["low", "high"], sort=False)["value"]:
            target = f"at most {high:.2f}" if np.isinf(low) else f"{low:.2f} to {high:.2f}"
            span = " to ".join(dict.fromkeys(f"{value:.2f}" for value in (found.min(), found.max())))
            rows[f"`{trial}`", target] = {"Measured": span, "Met": f"{found.between(low, high).sum()} of {len(found)}"}
    return pd.DataFrame(rows).T.rename_axis(["Trial", "Target"])


def universes() -> pd.DataFrame:
    def with_twins(*estimator):
        return score("sp500", *estimator, twins=True)["vol_minvar"] / score("sp500", *estimator)["vol_minvar"]

    rows = {
        "Minimum-variance volatility with share classes kept, over without": with_twins(),
        "The same for `HPCA()`": with_twins(er.HPCA()),
        "Bias of new listings, from 63 days of history": score("sp500", ragged=True)["bias_young"],
    }
    return pd.Series(rows).map("{:.3f}".format).rename_axis("Measure").to_frame("`sp500`")


if __name__ == "__main__":
    publish({table.__name__: table for table in (results, biases, steps, universes, books)}, "default-model.md")
