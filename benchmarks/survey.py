"""Times the main functions and the commands once each, on shapes that nothing was tuned to, to show the worst gaps.

python benchmarks/survey.py [--write]
"""

import contextlib
import io
import sys
import tempfile
import time

import pandas as pd
from common import publish

import eigenrisk as er
from eigenrisk.cli import main

# Assets, dates, ragged, and the members of each finest group (None keeps the simulated industries).
SHAPES = [
    (50, 300, False, None),
    (50, 6000, True, 3),
    (500, 130, True, 3),
    (500, 3000, False, None),
    (5000, 260, False, 3),
    (5000, 1000, True, None),
]


def jobs(n_assets, n_periods, ragged, members):
    returns, groups = er.simulate(n_assets, n_periods, seed=11, ragged=ragged)
    if members:
        groups["industry"] += " " + (groups.groupby("industry").cumcount() // members).astype(str)
    model = er.fit(returns, groups)
    book = pd.Series(1 / len(model.assets), model.assets, name="weight")
    (40 * (1 + returns).cumprod()).round(4).to_csv("prices.csv")
    groups.to_csv("groups.csv")
    book.to_csv("book.csv")
    model.save("model.zip")
    window, hold = min(504, n_periods // 2), n_periods // 6
    estimators = [er.HPCA, er.OrthogonalFactors, er.TheoryImplied, er.Sample, er.LedoitWolf, er.NonlinearShrinkage]
    commands = [
        "check prices.csv",
        "pca prices.csv",
        "cluster prices.csv -o clusters.csv",
        "fit prices.csv --groups groups.csv -o model.zip",
        "risk model.zip book.csv",
        "optimize model.zip --long-only -o weights.csv",
        f"backtest prices.csv --groups groups.csv --hold {hold}",
        f"report prices.csv --groups groups.csv --holdings book.csv --hold {hold} -o report.html",
    ]
    return {
        "read_returns": lambda: er.read_returns("prices.csv"),
        "read_groups": lambda: er.read_groups("groups.csv"),
        "read_weights": lambda: er.read_weights("book.csv"),
        "audit": lambda: er.audit(returns),
        "pca": lambda: er.pca(returns, 10, groups=groups).summary(),
        "rolling_pca": lambda: er.rolling_pca(returns, window=window).explained,
        "fit": lambda: er.fit(returns, groups),
        "fit, previous": lambda: er.fit(returns, groups, previous=model),
        **{kind.__name__: lambda kind=kind: kind().fit(returns, groups) for kind in estimators},
        "HPCA weights": lambda: er.min_variance(er.HPCA().fit(returns, groups)),
        "components": lambda: model.components(10).summary(),
        "compare_components": lambda: er.compare_components(er.pca(returns, 10), model).verdict,
        "cluster": lambda: er.cluster(returns),
        "order_assets": lambda: er.order_assets(returns),
        "compare_groups": lambda: er.compare_groups(groups["sector"], groups["industry"]).verdict,
        "group_residuals": lambda: er.diagnostics.group_residuals(returns, groups).verdict,
        "residual_spectrum": lambda: er.diagnostics.residual_spectrum(model, 5).verdict,
        "factor_counts": lambda: er.diagnostics.factor_counts(returns).verdict,
        "risk": lambda: er.risk(model, book).by_factor,
        "risk_change": lambda: er.risk_change(model, book, model, book * 0.9),
        "stress": lambda: er.stress(model, book, {"Energy": -0.1}),
        "min_variance": lambda: er.min_variance(model, long_only=True),
        "max_sharpe": lambda: er.max_sharpe(model, model.volatilities, long_only=True),
        "min_tracking_error": lambda: er.min_tracking_error(model, book, group_bounds={"Energy": (0, 0.05)}),
        "save": lambda: model.save("model.zip"),
        "load": lambda: er.load("model.zip"),
        "backtest": lambda: er.backtest(returns, er.NestedFactors(), groups=groups, window=window, hold=hold).summary(),
        **{f"eigenrisk {line.split()[0]}": lambda line=line: main(line.split()) for line in commands},
    }


def milliseconds(call) -> str:
    began = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        call()
    return f"{1e3 * (time.perf_counter() - began):,.0f}"


def survey() -> pd.DataFrame:
    table = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for shape in SHAPES:
            heading = f"{shape[0]:,} x {shape[1]:,}{', ragged' * shape[2]}{', tiny groups' * bool(shape[3])}"
            table[heading] = {name: milliseconds(call) for name, call in jobs(*shape).items()}
            print(heading, "done", file=sys.stderr)
    return pd.DataFrame(table).rename_axis("Job, ms")


if __name__ == "__main__":
    publish({"survey": survey}, "benchmarks.md")
