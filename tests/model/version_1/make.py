"""Wrote the files beside it. Run it with the source of commit 90ada53, the last to write format version 1:

git archive 90ada53 src | tar -x -C OLD; PYTHONPATH=OLD/src python tests/model/version_1/make.py
"""

from pathlib import Path

import numpy as np

import eigenrisk as er

NAMES = ["NestedFactors", "HPCA", "OrthogonalFactors", "TheoryImplied", "Sample", "LedoitWolf", "NonlinearShrinkage"]

if __name__ == "__main__":
    folder, (returns, groups) = Path(__file__).parent, er.simulate(24, 100, seed=3)
    returns = returns.round(4).assign(FLAT=0.0)
    models = {name: getattr(er, name)().fit(returns, groups) for name in NAMES}
    for name, model in models.items():
        model.save(folder / f"{name}.zip")
    parts = {f"{name} {part}": getattr(m, part) for name, m in models.items() for part in ("loadings", "scores")}
    parts |= {f"{name} covariance": model.covariance() for name, model in models.items()}
    labels = {
        f"{name} {part}": list(map(str, getattr(m, part)))
        for name, m in models.items()
        for part in ("factors", "notes")
    }
    kept = models["Sample"].assets
    np.savez_compressed(
        folder / "expected.npz", returns=returns[kept], groups=groups.loc[kept].to_numpy(str), **parts, **labels
    )
