"""Regenerates the tables of docs/hierarchy-study.md.

    EIGENRISK_SHARED=folder python benchmarks/hierarchy_study.py [table ...] [--write]

The folder holds judge/judge.py and the panels that it reads.
"""

import sys

import numpy as np
import pandas as pd
from common import judge, publish
from sklearn.cluster import KMeans

import eigenrisk as er
from eigenrisk.hierarchy.levels import members_of
from eigenrisk.hierarchy.partitions import first_components, reassigned

CASES = ("sp500", "crisis")
N_CLUSTERS = 11
LEADING = 10


def on_clusters(n_clusters=N_CLUSTERS, blocks="auto", **settings):
    def fit(returns, groups):
        return er.HPCA(blocks=blocks).fit(returns, er.cluster(returns, n_clusters, groups=groups, **settings))

    return fit


BASELINE = "Sectors"
VARIANTS = {
    BASELINE: er.HPCA(depth=1).fit,
    "Sectors, shrunk blocks": er.HPCA(depth=1, blocks="shrunk").fit,
    "Four levels": er.HPCA().fit,
    "Four levels, shrunk blocks": er.HPCA(blocks="shrunk").fit,
    "11 clusters": on_clusters(),
    "11 clusters, shrunk blocks": on_clusters(blocks="shrunk"),
    "11 clusters, reassigned": on_clusters(refine=True),
    "11 clusters, tilt 0.4": on_clusters(tilt=0.4),
    "Clusters, number chosen": on_clusters(None),
    "11 and 70 clusters": on_clusters((N_CLUSTERS, 70)),
    "`TheoryImplied`": er.TheoryImplied().fit,
}


def forecasts() -> pd.DataFrame:
    return pd.concat([_forecasts(name) for name in CASES], keys=CASES, names=["Case", "HPCA on"])


def _forecasts(name: str) -> pd.DataFrame:
    case = judge().CASES[name]
    returns, groups = judge().load(case)
    rows = range(case.window, len(returns) - case.hold + 1, case.hold)
    table, squares = {}, {}
    for variant, fit in VARIANTS.items():
        if variant.startswith("Four") and groups.shape[1] < 4:
            continue

        def covariance(past, labels, fit=fit):
            return fit(past, labels).covariance().loc[past.columns, past.columns]

        fits = [judge().refit(covariance, case, row, False, False) for row in rows]
        free, long = (np.array([each["realised"][book][:, 0] for each in fits]) for book in ("minvar", "long"))
        squares[variant] = ((free - free.mean()) ** 2).mean(axis=1)
        table[variant] = {
            "Minimum variance, %": f"{100 * free.std() * case.periods_per_year**0.5:.2f}",
            "Against sectors, %": "" if variant == BASELINE else _change(squares[variant], squares[BASELINE]),
            "Long only, %": f"{100 * long.std() * case.periods_per_year**0.5:.2f}",
            "Bias": f"{np.clip([each['z']['minvar'] for each in fits], -20, 20).std():.2f}",
            "Log-likelihood": f"{np.mean([each['loglik'] for each in fits]):.4f}",
            "Turnover": f"{np.abs(np.diff([each['weights'] for each in fits], axis=0)).sum(axis=1).mean():.2f}",
        }
        print(name, variant, table[variant], file=sys.stderr, flush=True)
    return pd.DataFrame(table).T


def _change(squares: np.ndarray, baseline: np.ndarray) -> str:
    """The change in volatility, with a standard error that takes holding periods as independent."""
    influence = squares / squares.mean() - baseline / baseline.mean()
    change, error = np.sqrt(squares.mean() / baseline.mean()) - 1, influence.std(ddof=1) / np.sqrt(len(squares)) / 2
    return f"{100 * change:+.1f} ± {100 * error:.1f}"


def windows(name: str):
    """The judge's windows, a year apart."""
    case = judge().CASES[name]
    returns, groups = judge().load(case)
    for row in range(case.window, len(returns), case.periods_per_year):
        past = returns.iloc[row - case.window : row]
        keep = judge().universe(past, case, False, False)
        yield past.loc[:, keep], groups[keep]


def averaged(measure, heading: str) -> pd.DataFrame:
    means = [pd.concat(measure(*window) for window in windows(name)).groupby(level=0, sort=False) for name in CASES]
    return pd.concat([each.mean() for each in means], keys=CASES, names=["Case", heading]).map("{:.3f}".format)


def _nearness(returns: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    fitted = {"HPCA": er.HPCA(), "`TheoryImplied`": er.TheoryImplied(), "Sample": er.Sample()}
    models = {name: estimator.fit(returns, groups) for name, estimator in fitted.items()}
    table = {}
    for first, second in (("HPCA", "`TheoryImplied`"), ("HPCA", "Sample"), ("`TheoryImplied`", "Sample")):
        gap = (models[first].correlation() - models[second].correlation()).to_numpy()
        comparison = er.compare_components(models[first], models[second], LEADING)
        cosines = comparison.matches["cosine"]
        table[f"{first} and {second}"] = {
            "RMS gap in correlation": np.sqrt(np.mean(gap[np.triu_indices(len(gap), 1)] ** 2)),
            "Cosine, PC1": cosines.iloc[0],
            "PC2 to PC5": cosines.iloc[1:5].mean(),
            "PC6 to PC10": cosines.iloc[5:].mean(),
            "Overlap of ten": comparison.overlap,
        }
    return pd.DataFrame(table).T


def _objective(returns: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    components = er.pca(returns, N_CLUSTERS)
    returns = returns[components.vectors.index]
    z = ((returns - returns.mean()) / returns.std()).to_numpy()
    sectors = groups.iloc[:, 0].loc[returns.columns].fillna("None")
    ward = pd.factorize(er.cluster(returns, N_CLUSTERS).iloc[:, 0])[0]
    means = KMeans(N_CLUSTERS, n_init=10, random_state=0).fit_predict(z.T).astype(np.intp)
    partitions = {
        "Sectors": pd.factorize(sectors)[0],
        "Sign patterns": pd.factorize(er.cluster(returns, N_CLUSTERS, method="signs").iloc[:, 0])[0],
        "Ward": ward,
        "k-means": means,
        "Ward, reassigned": reassigned(z, ward),
        "k-means, reassigned": reassigned(z, means),
    }
    table = {}
    for name, codes in partitions.items():
        values, factors = first_components(z, members_of(codes))
        basis = z.T @ factors * (codes[:, None] == np.arange(len(values)))
        basis /= np.linalg.norm(basis, axis=0)
        table[name] = {
            "Objective": values.sum() / len(codes),
            "Share of PCA's": values.sum() / components.eigenvalues.sum(),
            "Overlap with PCA": np.sum((basis.T @ components.vectors.to_numpy()) ** 2) / N_CLUSTERS,
            "Adjusted Rand with sectors": er.compare_groups(sectors, pd.Series(codes, returns.columns)).adjusted_rand,
        }
    return pd.DataFrame(table).T


TABLES = {
    "forecasts": forecasts,
    "nearness": lambda: averaged(_nearness, "Pair"),
    "objective": lambda: averaged(_objective, "Groups"),
}


if __name__ == "__main__":
    publish(TABLES, "hierarchy-study.md")
