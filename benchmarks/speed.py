"""Times eigenrisk beside its peers, in one run, and prints the ratios.

    python benchmarks/speed.py [peers] [scale] [--write]

Every time is the best of several whole calls, from a DataFrame of simulated returns. The dense HPCA peer belongs
to the judge, so its rows need EIGENRISK_SHARED.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
from common import judge, publish, shared_folder
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from skfolio.model_selection import WalkForward, cross_val_predict
from skfolio.moments import LedoitWolf
from skfolio.optimization import MeanRisk
from skfolio.prior import EmpiricalPrior
from sklearn.covariance import ledoit_wolf
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eigenrisk as er

PATIENCE = 2.0
"""Seconds to spend on repeats of one call."""


def seconds(call) -> float:
    time.sleep(0.3)  # lets the last call's BLAS threads stop spinning
    times = []
    while len(times) < 2 or (sum(times) < PATIENCE and len(times) < 30):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def market(n_assets, n_periods=504):
    return er.simulate(n_assets, n_periods, seed=7, ragged=False)


def components(n_assets):
    returns, _ = market(n_assets)
    solvers = ["randomized", "arpack", "full", *(["covariance_eigh"] if n_assets <= 1000 else [])]
    peers = [partial(make_pipeline(StandardScaler(), PCA(15, svd_solver=name)).fit, returns) for name in solvers]
    return lambda: er.pca(returns, 15).vectors, peers


def hpca(n_assets, n_groups):
    returns, _ = market(n_assets)
    groups = pd.DataFrame({"group": [f"G{i % n_groups}" for i in range(n_assets)]}, returns.columns)
    dense = judge("peers").textbook_hpca
    return lambda: er.HPCA().fit(returns, groups).components().eigenvalues, [
        lambda: np.linalg.eigh(dense(returns, groups))
    ]


def clustering():
    returns, _ = market(5000)

    def peer():
        distances = squareform(np.corrcoef(returns.to_numpy().T), checks=False)
        return linkage(np.sqrt(2 * (1 - distances)), "ward")

    return lambda: er.cluster(returns), [peer]


def assumption_check():
    returns, groups = market(500)
    sectors = groups["sector"]

    def peer():
        z = (returns - returns.mean()) / returns.std()
        parts = [z[members.index] for _, members in sectors.groupby(sectors)]
        fits = [PCA(1).fit(part) for part in parts]
        left = [part - fit.inverse_transform(fit.transform(part)) for part, fit in zip(parts, fits, strict=True)]
        return pd.concat(left, axis=1).corr()

    return lambda: er.diagnostics.group_residuals(returns, sectors).verdict, [peer]


def default_fit():
    returns, groups = market(5000)
    return lambda: er.fit(returns, groups), [lambda: ledoit_wolf(returns)]


def shrinkage():
    returns, _ = market(5000)
    return lambda: er.LedoitWolf().fit(returns), [lambda: ledoit_wolf(returns)]


def reading(folder, read):
    path = Path(folder, "prices.csv")
    if shared_folder():
        pd.read_parquet(shared_folder() / "data/panels/us_broad_2016_2024/prices.parquet").to_csv(path)
    else:
        (50 * (1 + er.simulate(2340, 2059)[0]).cumprod()).round(4).to_csv(path)
    return lambda: read(path), [lambda: pd.read_csv(path)]


def capped_weights():
    model = er.OrthogonalFactors(20).fit(market(2000)[0])
    loadings, specific = 100 * model.loadings.to_numpy(), 100 * np.sqrt(model.specific_variance.to_numpy())

    def peer():
        weights = cp.Variable(len(specific))
        variance = cp.sum_squares(loadings.T @ weights) + cp.sum_squares(cp.multiply(specific, weights))
        cp.Problem(cp.Minimize(variance), [weights >= 0, weights <= 0.02, cp.sum(weights) == 1]).solve(cp.CLARABEL)

    return lambda: er.min_variance(model, long_only=True, max_weight=0.02), [peer]


def walk_forward():
    returns, groups = market(500, 504 + 24 * 21)
    if shared_folder():
        panel = shared_folder() / "data/panels/sp500_2000_2024"
        returns = er.read_returns(panel / "prices.parquet").iloc[-len(returns) :].dropna(axis=1)
        groups = er.read_groups(panel / "sectors.csv")
    peer = MeanRisk(prior_estimator=EmpiricalPrior(covariance_estimator=LedoitWolf()))
    return lambda: er.backtest(returns, er.NestedFactors(), groups=groups, window=504, hold=21, long_only=True), [
        lambda: cross_val_predict(peer, returns, cv=WalkForward(train_size=504, test_size=21), n_jobs=2)
    ]


def start_up():
    def python(*arguments):
        return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)

    return python("-m", "eigenrisk", "--help"), [python("-c", "import pandas")]


def peers() -> pd.DataFrame:
    fastest, dense = "scikit-learn `PCA` with scaling, fastest solver", "Dense HPCA, then `eigh`"
    with tempfile.TemporaryDirectory() as folder:
        jobs = [
            ("15 components, 5,000 assets", fastest, partial(components, 5000)),
            ("15 components, 500 assets", fastest, partial(components, 500)),
            ("HPCA and all eigenvalues, 5,000 assets in 50 groups", dense, partial(hpca, 5000, 50)),
            ("HPCA and all eigenvalues, 500 assets in 10 groups", dense, partial(hpca, 500, 10)),
            ("Named clusters, 5,000 assets", "`np.corrcoef` and SciPy's `linkage`", clustering),
            ("HPCA's assumption check, 500 assets", "scikit-learn by sector and `DataFrame.corr`", assumption_check),
            ("Default model, 5,000 assets", "scikit-learn `ledoit_wolf`", default_fit),
            ("`LedoitWolf`, 5,000 assets", "scikit-learn `ledoit_wolf`", shrinkage),
            ("CSV to a table, 2,340 assets x 2,059 days", "`pandas.read_csv`", partial(reading, folder, er.read_table)),
            ("The same, on to checked returns", "`pandas.read_csv` alone", partial(reading, folder, er.read_returns)),
            ("Capped long-only weights, 2,000 assets, 20 factors", "cvxpy with Clarabel", capped_weights),
            ("24 long-only refits of the default model, about 500 assets", "skfolio, warm pool of 2", walk_forward),
            ("`eigenrisk --help`", "`import pandas`", start_up),
        ]
        rows = {}
        for job, peer, prepare in jobs:
            if peer == dense and not shared_folder():
                print(f"Skipped, as EIGENRISK_SHARED is not set: {job}", file=sys.stderr)
                continue
            ours, theirs = prepare()
            own, best = seconds(ours), min(map(seconds, theirs))
            if best < 5:  # again in turn, so that a slow spell of the machine does not fall on one side
                own, best = min(own, seconds(ours)), min(best, *map(seconds, theirs))
            rows[job, peer] = {
                "Ours, ms": f"{1e3 * own:,.1f}",
                "Peer, ms": f"{1e3 * best:,.1f}",
                "Ratio": f"{best / own:.1f}x",
            }
            print(job, rows[job, peer], file=sys.stderr, flush=True)
    return pd.DataFrame(rows).T.rename_axis(["Job", "Peer"])


def scale() -> pd.DataFrame:
    """Default fit, minimum variance and risk, with an industry for every ten assets."""

    def job(returns, groups):
        model = er.fit(returns, groups)
        return er.risk(model, er.min_variance(model)).by_factor

    rows = {}
    for n_assets, n_periods in [(500, 504), (500, 5040), (5000, 504), (50_000, 504)]:
        returns, groups = market(n_assets, n_periods)
        place = groups.groupby("industry").cumcount() // 10
        groups["subindustry"] = groups["industry"] + " " + place.astype(str)
        row = rows[f"{n_assets:,} x {n_periods:,}"] = {}
        for heading, labels in (("Groups given", groups), ("Clustered", None)):
            row[f"{heading}, s"] = f"{seconds(partial(job, returns, labels)):.2f}"
            tracemalloc.start()
            job(returns, labels)
            row[f"{heading}, peak MB"] = f"{tracemalloc.get_traced_memory()[1] / 1e6:,.0f}"
            tracemalloc.stop()
    return pd.DataFrame(rows).T.rename_axis("Assets x days")


if __name__ == "__main__":
    publish({"peers": peers, "scale": scale}, "benchmarks.md")
