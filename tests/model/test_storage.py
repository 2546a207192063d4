import datetime
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import eigenrisk as er
from eigenrisk.model import storage, stored_tables

VERSION_1 = Path(__file__).with_name("version-1.zip")


@pytest.fixture(scope="module")
def market():
    return er.simulate(24, 120, seed=2)


@pytest.fixture(scope="module", params=["plain", "funds"])
def model(market, request):
    """Every kind of part at once: correlated core factors, local factors, blocks, and funds of funds."""
    names = market[0].columns
    funds = {names[3]: dict.fromkeys(names[4:14], 0.1), names[0]: {names[3]: 0.5, names[20]: 0.5}, "F": {names[0]: 1}}
    base = er.HPCA(depth=1).fit(*market, funds=funds if request.param == "funds" else None)
    rng = np.random.default_rng(0)
    local = sparse.random_array((len(base.assets), 5), density=0.2, format="csc", rng=rng)
    structure = replace(base.structure, local_loadings=local, local_variances=rng.uniform(0, 1e-4, 5))
    factors = base.factors.append(pd.Index(["=local", *"bcde"], name="factor"))
    settings = {"half_lives": (0.25, np.inf), "depth": np.int64(2), "blocks": None}
    table = {"factors": factors, "roles": np.r_[base.roles, ["style"] * 5], "parents": np.r_[base.parents, -1:4]}
    return replace(base, structure=structure, scores=rng.normal(size=(120, 8)), settings=settings, **table)


def arrays(model):
    structure = model.structure
    local = structure.local_loadings
    yield from (structure.core_loadings, structure.core_covariance, structure.local_variances, local.toarray())
    yield from (structure.remainder.diagonal, model.history.values, model.scores)
    yield from (part for block in structure.remainder.own.blocks for part in block)
    yield from (structure.remainder.own.diagonal, structure.dense())


def round_trip(model, folder):
    model.save(folder / "model.zip")
    loaded = er.load(folder / "model.zip")
    for before, after in zip(arrays(model), arrays(loaded), strict=True):
        assert (before.shape, before.tobytes()) == (after.shape, after.tobytes())
    pd.testing.assert_frame_equal(
        loaded.history.frame(),
        model.history.frame(),
        check_column_type=model.assets.dtype != "category",
        check_categorical=False,
    )
    pd.testing.assert_frame_equal(loaded.factor_table, model.factor_table)
    assert [vars(note) for note in loaded.notes] == [vars(note) for note in model.notes]
    assert list(map(repr, loaded.assets)) == list(map(repr, model.assets))
    for name in ("estimator", "settings", "notes", "periods_per_year", "as_of"):
        assert getattr(loaded, name) == getattr(model, name)
    assert str(loaded.funds) == str(model.funds)
    assert loaded.history.additive == model.history.additive
    if model.groups is None:
        assert loaded.groups is None
    else:
        pd.testing.assert_frame_equal(loaded.groups, model.groups)
    return loaded


@pytest.mark.parametrize(
    "name", ["NestedFactors", "HPCA", "OrthogonalFactors", "TheoryImplied", "Sample", "LedoitWolf"]
)
@pytest.mark.parametrize("grouped", [True, False])
def test_every_estimator_loads_back_bit_for_bit(market, tmp_path, name, grouped):
    model = getattr(er, name)().fit(market[0], market[1] if grouped else None)
    assert er.min_variance(round_trip(model, tmp_path)).equals(er.min_variance(model))


def test_every_part_loads_back_and_saves_the_same_bytes(model, tmp_path, monkeypatch):
    monkeypatch.setattr(stored_tables, "_ROWS_AT_ONCE", 50)
    round_trip(replace(model, history=replace(model.history, additive=True)), tmp_path).save(tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == (tmp_path / "model.zip").read_bytes()


@pytest.mark.parametrize(
    "names",
    [
        pd.RangeIndex(3),
        pd.Index([0.25, 2.0, 10.0], name="maturity"),
        pd.Index([1, "1", 2.5]),
        pd.Index([1, 2.5, 3], dtype=object),
        pd.Index(["NA", "", "é,\n"], dtype=object, name=7),
        pd.Index([("a", 1), ("a", 2), ("b", 1)], tupleize_cols=False),
        pd.to_datetime(["2030-01-01", "2031-01-01", "2032-01-01"]),
        pd.Index([datetime.date(2030, month, 1) for month in (3, 6, 9)]),
        pd.period_range("2030-01", periods=3, freq="M"),
    ],
    ids=str,
)
def test_names_of_any_kind_and_rows_without_dates(tmp_path, names):
    returns = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (30, 3)), columns=names)
    groups = pd.DataFrame({0: ["x", "x", None], "industry": ["y", "z", "y"]}, names)
    round_trip(er.HPCA().fit(returns, groups, periods_per_year=365.25), tmp_path)


def test_times_of_day(market, tmp_path):
    returns = market[0].set_axis(pd.date_range("2024-01-01 09:30", periods=120, freq="h", unit="s"))
    round_trip(er.Sample().fit(returns, periods_per_year=8760), tmp_path)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_the_tables_alone_give_the_covariance(model, tmp_path, kind):
    model.save(tmp_path / "model.zip")
    model.to_csv(tmp_path / "tables")

    def table(name):
        if kind == "csv":
            return pd.read_csv(tmp_path / "tables" / f"{name}.csv")
        with zipfile.ZipFile(tmp_path / "model.zip") as archive:
            return pl.read_parquet(io.BytesIO(archive.read(f"{name}.parquet"))).to_pandas()

    def matrix(name, rows, columns):
        long = table(name)
        return (
            long.set_index(list(long.columns[:2])).iloc[:, 0].unstack().reindex(index=rows, columns=columns).fillna(0)
        )

    assets, factors = table("assets")["asset"], table("factors")["factor"]
    loadings, remainder = matrix("loadings", assets, factors), matrix("remainder", assets, assets).to_numpy(copy=True)
    np.fill_diagonal(remainder, table("assets")["specific_variance"])
    rebuilt = loadings @ matrix("factor_covariance", factors, factors) @ loadings.T + remainder
    np.testing.assert_allclose(rebuilt, model.covariance(), rtol=1e-9)
    assert ("'=local" if kind == "csv" else "=local") in factors.tolist()


def test_an_export_replaces_an_earlier_one_but_never_the_users_files(model, tmp_path):
    for _ in range(2):
        model.to_csv(tmp_path / "tables")
    (tmp_path / "groups.csv").write_text("mine")
    with pytest.raises(er.DataError, match=r"already has groups\.csv"):
        model.to_csv(tmp_path)
    assert (tmp_path / "groups.csv").read_text() == "mine"


def test_an_edited_export_is_not_replaced(model, market, tmp_path):
    model.to_csv(tmp_path)
    with (tmp_path / "groups.csv").open("a") as file:
        file.write("NEW,Energy,Pipelines\n")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(er.DataError, match=r"groups\.csv was edited"):
        er.fit(*market).to_csv(tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_failed_export_writes_nothing_and_a_good_one_is_ordinary(model, tmp_path):
    (tmp_path / "bad" / "scores.csv").mkdir(parents=True)
    with pytest.raises(er.DataError, match="is a folder"):
        model.to_csv(tmp_path / "bad")
    assert [file.name for file in (tmp_path / "bad").iterdir()] == ["scores.csv"]
    model.to_csv(tmp_path / "good")
    (tmp_path / "plain").touch()
    assert (tmp_path / "good").stat().st_mode == (tmp_path / "bad").stat().st_mode
    assert (tmp_path / "good" / "assets.csv").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(b'"periods_per_year": 252', b'"periods_per_year": 52'), "changed.*manifest"),
        (lambda text: text.replace(b'"version": 2', b'"version": 1'), "changed.*manifest"),
        (lambda text: text + b" " * 2_000_000, "over 1 MB"),
    ],
)
def test_an_edited_or_padded_manifest_is_refused(model, tmp_path, change, message):
    model.save(tmp_path / "saved.zip")
    with pytest.raises(er.DataError, match=message):
        er.load(rewritten(tmp_path / "edited.zip", "manifest.json", change, tmp_path / "saved.zip"))


def test_version_1_always_opens():
    model = er.load(VERSION_1)
    # Loadings of (1, 2, 3) with variance 4, a local (0, 1, 1) with variance 2, and a remainder that links A and C.
    expected = np.array([[5, 8, 12.5], [8, 20, 26], [12.5, 26, 41]]) * 1e-4
    np.testing.assert_allclose(model.covariance().loc[[*"ABC"], [*"ABC"]], expected)
    assert model.groups["sector"].tolist() == ["Energy", "Banks", "Banks"]
    assert (model.as_of, model.periods_per_year, model.notes) == (pd.Timestamp("2024-01-04"), 252, ("Made up.",))
    assert model.history.values[:, 2].tolist() == [0.03, 0.0, -0.02, 0.01]


def rewritten(path, name, change, original=VERSION_1):
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for member in source.namelist():
            target.writestr(member, change(source.read(member)) if member == name else source.read(member))
    return path


def test_newer_edited_and_foreign_files(tmp_path):
    path = tmp_path / "model.zip"
    assert er.load(rewritten(path, None, None)).estimator == "Example"
    for name, change, message in [
        ("manifest.json", lambda text: json.dumps({**json.loads(text), "version": 99}), "version 99.*Upgrade"),
        ("manifest.json", lambda text: json.dumps({**json.loads(text), "units": {}}), "damaged"),
        ("manifest.json", lambda text: "[]", "not a model file"),
        ("loadings.parquet", lambda data: data + b" ", "changed since it was saved, in loadings"),
    ]:
        with pytest.raises(er.DataError, match=message):
            er.load(rewritten(path, name, change))
    for content, message in [
        (b"", "empty"),
        (b"date,AAPL\n", "not a zip"),
        (VERSION_1.read_bytes()[:-30], "cut short"),
    ]:
        path.write_bytes(content)
        with pytest.raises(er.DataError, match=message):
            er.load(path)
    for missing in (tmp_path, tmp_path / "other.zip"):
        with pytest.raises(er.DataError, match="Cannot read"):
            er.load(missing)


def test_a_flipped_byte_is_refused_or_harmless(tmp_path):
    whole, expected, refused = VERSION_1.read_bytes(), er.load(VERSION_1).covariance(), 0
    for at in range(0, len(whole), 41):
        (tmp_path / "model.zip").write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert er.load(tmp_path / "model.zip").covariance().equals(expected)
        except er.DataError:
            refused += 1
    assert refused > 100


def test_an_interrupted_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "model.zip").write_bytes(b"old")
    monkeypatch.setattr(storage, "manifest_text", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.save(tmp_path / "model.zip")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
