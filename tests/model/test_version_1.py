"""Files of format version 1, against what the code that wrote them gave. version_1/make.py made both."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import eigenrisk as er
from eigenrisk.estimators.catalogue import MODELS

FOLDER = Path(__file__).with_name("version_1")


@pytest.mark.parametrize("name", [kind.__name__ for kind in MODELS.values()])
def test_every_estimators_file_opens_whole(name, tmp_path):
    with ZipFile(FOLDER / f"{name}.zip") as archive, np.load(FOLDER / "expected.npz") as saved:
        assert json.loads(archive.read("manifest.json"))["version"] == 1
        expected = dict(saved)
    opened = er.load(FOLDER / f"{name}.zip")
    opened.save(tmp_path / "again.zip")
    for model in (opened, er.load(tmp_path / "again.zip")):
        assert (model.estimator, model.periods_per_year, model.funds) == (name, 252, {})
        np.testing.assert_allclose(model.covariance(), expected[f"{name} covariance"], rtol=1e-10, atol=1e-18)
        for part in ("loadings", "scores", "factors", "notes"):
            np.testing.assert_array_equal(np.asarray(getattr(model, part)), expected[f"{name} {part}"])
        np.testing.assert_array_equal(model.history.values, expected["returns"])
        np.testing.assert_array_equal(model.groups.to_numpy(str), expected["groups"])
        risk = er.risk(model, er.min_variance(model))
        assert risk.by_factor["contribution"].sum() == pytest.approx(risk.volatility)


def test_roles_and_parents():
    table = er.load(FOLDER / "NestedFactors.zip").factor_table
    assert table["role"].tolist() == ["market", "statistical", "calibration", *["group"] * 9]
    assert table["parent"].fillna("").tolist() == ["", "", *["Market"] * 10]
    assert set(er.load(FOLDER / "HPCA.zip").factor_table["role"]) == {"group"}
    for name in ("OrthogonalFactors", "TheoryImplied", "Sample", "LedoitWolf", "NonlinearShrinkage"):
        assert set(er.load(FOLDER / f"{name}.zip").factor_table["role"]) == {"statistical"}
