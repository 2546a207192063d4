"""A model as plain tables in long format and a manifest, and back again. docs/model-file.md describes them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from eigenrisk.data.names import distinct
from eigenrisk.data.panel import Panel
from eigenrisk.findings import Note, day, notes_of
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.parts import NO_PARENT, ModelParts, Role
from eigenrisk.model.stored_labels import Axis, Description, from_json, long_table, restored, stored, to_json
from eigenrisk.model.stored_remainder import funds_table, read_remainder, remainder_table, specific_columns
from eigenrisk.model.term_structure import TermStructure

_ROWS_AT_ONCE = 2**20
_NOTE_FACTS = pa.schema({"code": pa.string(), "assets": pa.list_(pa.string()), "dates": pa.list_(pa.string())})


def to_tables(model: ModelParts) -> tuple[Description, dict[str, Iterable[pa.Table]]]:
    """The manifest, and each table in parts, which are built only as they are read."""
    structure, history = model.structure, model.history
    frame = pd.DataFrame() if model.hierarchy is None else model.hierarchy.frame
    keys = {"assets": stored(history.assets), "factors": stored(model.factors), "dates": stored(history.dates)}
    assets, factors, dates = (column for column, _ in keys.values())
    asset, factor, date = ("asset", assets), ("factor", factors), ("date", dates)
    levels = [stored(pd.Index(column, tupleize_cols=False)) for _, column in frame.items()]
    matrices = {"loadings": structure.core_loadings, "history": history.values, "scores": model.scores}
    manifest = {
        "as_of": day(history.dates[-1]),
        "estimator": model.estimator,
        "settings": to_json(model.settings),
        "term_structure": model.term_structure and to_json(vars(model.term_structure)),
        "units": {
            "values": "changes in levels" if history.additive else "simple returns",
            "variances": "per period",
            "periods_per_year": to_json(history.periods_per_year),
        },
        "groups": [described for _, described in levels],
        "notes": history.notes,
        "labels": {axis: described for axis, (_, described) in keys.items()},
        # Sums are rounded in the order of memory, so results repeat to the last bit only in the same layout.
        "layout": {name: "F" if matrix.strides[0] < matrix.strides[1] else "C" for name, matrix in matrices.items()},
    }
    local, core = structure.local_loadings.tocoo(), structure.core_covariance
    rows, columns = np.nonzero((core != 0) | np.signbit(core))
    later = np.arange(structure.n_core, structure.n_factors)
    about_factors = {
        "local": np.arange(structure.n_factors) >= structure.n_core,
        "role": pa.array(model.roles.tolist(), pa.string()),
        "parent": factors.take(pa.array(model.parents, mask=model.parents == NO_PARENT)),
    }
    facts = [{"code": note.code, "assets": note.assets, "dates": note.dates} for note in history.notes]
    return manifest, {
        "assets": [pa.table({"asset": assets, **specific_columns(structure.remainder)})],
        "factors": [pa.table({"factor": factors, **about_factors})],
        "groups": [
            pa.table([assets, *(column for column, _ in levels)], distinct(["asset", *map(str, frame.columns)]))
        ],
        "loadings": chain(
            _grid(asset, factor, "loading", structure.core_loadings),
            [long_table(asset, local.row, factor, local.col + structure.n_core, "loading", local.data)],
        ),
        "factor_covariance": [
            long_table(
                factor,
                np.r_[rows, later],
                ("other_factor", factors),
                np.r_[columns, later],
                "covariance",
                np.r_[core[rows, columns], structure.local_variances],
            )
        ],
        "remainder": [remainder_table(assets, structure.remainder)],
        "funds": [funds_table(assets, structure.remainder)],
        "notes": [pa.Table.from_pylist(facts, _NOTE_FACTS)],
        "dates": [pa.table({"date": dates})],
        "scores": _grid(date, factor, "score", model.scores),
        "history": _grid(date, asset, "value", history.values),
    }


def _grid(first: Axis, second: Axis, heading: str, matrix: Floats) -> Iterator[pa.Table]:
    """Every cell, column by column."""
    height, width = matrix.shape
    step = max(1, _ROWS_AT_ONCE // height)
    for start in range(0, max(width, 1), step):
        part = matrix[:, start : start + step]
        columns, rows = np.divmod(np.arange(part.size), height)
        yield long_table(first, rows, second, columns + start, heading, part.ravel("F"))


def from_tables(manifest: Description, read: Callable[[str, list[str] | None], pa.Table]) -> ModelParts:
    """``read`` gives the named columns of a table, or all of them."""
    listed = {axis: read(axis, None) for axis in ("assets", "factors", "dates")}
    assets, factors, dates = (restored(table.column(0), manifest["labels"][axis]) for axis, table in listed.items())
    n_local = int(listed["factors"]["local"].to_numpy().sum())
    n_core = len(factors) - n_local

    def places(column: pa.ChunkedArray, axis: str) -> Integers:
        keys = listed[axis].column(0).combine_chunks()
        return np.array(pc.index_in(column.cast(keys.type), keys), dtype=np.intp)

    def grid(name: str, column: pa.ChunkedArray, *shape: int) -> Floats:
        return np.array(column.to_numpy().reshape(shape, order="F"), order=manifest["layout"][name])

    loadings = read("loadings", None)
    core, local = loadings.slice(0, len(assets) * n_core), loadings.slice(len(assets) * n_core)
    starts = np.searchsorted(places(local["factor"], "factors"), np.arange(n_core, len(factors) + 1))
    pairs = read("factor_covariance", None)
    rows, columns = (places(pairs[name], "factors") for name in ("factor", "other_factor"))
    entries, in_core, core_covariance = np.array(pairs["covariance"]), rows < n_core, np.zeros((n_core, n_core))
    core_covariance[rows[in_core], columns[in_core]] = entries[in_core]

    structure = FactorCovariance(
        grid("loadings", core["loading"], len(assets), n_core),
        core_covariance,
        sparse.csc_array(
            (np.array(local["loading"]), places(local["asset"], "assets"), starts), (len(assets), n_local)
        ),
        entries[~in_core],
        read_remainder(listed["assets"], read, manifest["version"], lambda column: places(column, "assets")),
    )
    hierarchy = None
    if manifest["groups"]:
        levels = [restored(*pair) for pair in zip(read("groups", None).columns[1:], manifest["groups"], strict=True)]
        hierarchy = Hierarchy(pd.concat([pd.Series(level, assets) for level in levels], axis=1))
        hierarchy.frame.columns = pd.Index([level.name for level in levels])
    if manifest["version"] == 1:
        (roles, parents), notes = (
            _roles_in_version_1(manifest["estimator"], factors, n_core),
            notes_of(manifest["notes"], "saved"),
        )
    else:
        roles = np.array(listed["factors"]["role"].to_pylist(), dtype=str)
        parents = factors.get_indexer(listed["factors"]["parent"].to_pandas())
        facts = zip(manifest["notes"], read("notes", None).to_pylist(), strict=True)
        notes = tuple(Note(words=words, **about) for words, about in facts)
    units = manifest["units"]
    history = Panel(
        grid("history", read("history", ["value"])["value"], len(dates), len(assets)),
        dates,
        assets,
        units["periods_per_year"],
        units["values"] == "changes in levels",
        notes,
    )
    scores = grid("scores", read("scores", ["score"])["score"], len(dates), len(factors))
    term = TermStructure(**from_json(saved)) if (saved := manifest.get("term_structure")) else None
    settings = from_json(manifest["settings"])
    return ModelParts(
        structure, factors, roles, parents, history, scores, hierarchy, manifest["estimator"], settings, term
    )


def _roles_in_version_1(estimator: str, factors: pd.Index, n_core: int) -> tuple[np.typing.NDArray[np.str_], Integers]:
    """That format has no roles or parents, but its estimators and names tell them."""
    places = np.arange(len(factors))
    roles = np.where((places >= n_core) | (estimator == "HPCA"), Role.GROUP, Role.STATISTICAL)
    if estimator != "NestedFactors":
        return roles, np.full(len(factors), NO_PARENT)
    roles[0], roles[factors == "Market (beta of one)"] = Role.MARKET, Role.CALIBRATION
    return roles, np.where((roles == Role.GROUP) | (roles == Role.CALIBRATION), 0, NO_PARENT)
