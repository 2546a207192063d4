"""The remainder in a model's tables.

They give it in full, so a reader may ignore funds. The columns ``own`` and the table of funds hold its parts.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import Block, BlockDiagonal
from eigenrisk.linalg.look_through import LookThrough, Remainder, looking_through
from eigenrisk.model.stored_labels import long_table


def specific_columns(remainder: Remainder) -> dict[str, Floats]:
    return {"specific_variance": remainder.diagonal, "own_variance": remainder.own.diagonal}


def remainder_table(assets: pa.Array, remainder: Remainder) -> pa.Table:
    """Each block in full, and then whatever else is off the diagonal."""
    blocks, nothing, size = remainder.own.blocks, np.zeros(0, dtype=np.intp), len(assets)
    rows = np.concatenate([nothing, *(np.repeat(members, len(members)) for members, _ in blocks)])
    columns = np.concatenate([nothing, *(np.tile(members, len(members)) for members, _ in blocks)])
    entries = own = np.concatenate([np.zeros(0), *(matrix.ravel() for _, matrix in blocks)])
    numbers = np.repeat(np.arange(len(blocks), dtype=np.int32), [matrix.size for _, matrix in blocks])
    if isinstance(remainder, LookThrough):
        whole = remainder.to_sparse()
        row, column = (places.astype(np.intp) for places in whole.tocoo().coords)
        further = (row != column) & ~np.isin(row * size + column, rows * size + columns)
        rows, columns = np.r_[rows, row[further]], np.r_[columns, column[further]]
        entries = whole[rows, columns] if len(rows) else entries
    beyond = pa.nulls(len(rows) - len(own))
    table = long_table(("asset", assets), rows, ("other_asset", assets), columns, "covariance", entries)
    for name, part in {"block": pa.array(numbers), "own": pa.array(own, mask=own == entries[: len(own)])}.items():
        table = table.append_column(name, pa.concat_arrays([part, beyond.cast(part.type)]))
    return table


def funds_table(assets: pa.Array, remainder: Remainder) -> pa.Table:
    held = sparse.coo_array(remainder.weights if isinstance(remainder, LookThrough) else (1, 1))
    return long_table(("fund", assets), held.row, ("member", assets), held.col, "weight", held.data)


def read_remainder(
    assets: pa.Table,
    read: Callable[[str, list[str] | None], pa.Table],
    version: int,
    places: Callable[[pa.ChunkedArray], Integers],
) -> Remainder:
    """``read`` gives the named columns of a table, and ``places`` the positions of a column of assets."""
    table = read("remainder", ["other_asset", "covariance", "block", *(["own"] if version > 1 else [])])
    table, blocks = table.slice(0, len(table) - table["block"].null_count), []
    cells = np.array(pc.coalesce(table["own"], table["covariance"]) if version > 1 else table["covariance"])
    others, counts = places(table["other_asset"]), np.bincount(table["block"].to_numpy())
    for start, size in zip(counts.cumsum() - counts, np.sqrt(counts).astype(int), strict=True):
        blocks.append(Block(others[start : start + size].copy(), cells[start : start + size**2].reshape(size, size)))
    if version == 1:
        return BlockDiagonal(np.array(assets["specific_variance"]), tuple(blocks))
    funds = read("funds", None)
    held = np.array(funds["weight"]), (places(funds["fund"]), places(funds["member"]))
    own = BlockDiagonal(np.array(assets["own_variance"]), tuple(blocks))
    return looking_through(own, sparse.csr_array(held, shape=(len(assets), len(assets))))
