"""How many planted splits are flagged in real panels, and how many returns are flagged where none was planted.

    python benchmarks/splits.py [--write]

Each split is planted in a random stock on a random day, on top of that day's own move.
"""

import sys

import numpy as np
import pandas as pd
from common import publish, shared_folder

import eigenrisk as er
from eigenrisk.data.jumps import jumps_in

STOCKS = ("sp500_2000_2024", "europe_2014_2024", "ftse100_2000_2023", "us_broad_2016_2024")
PORTFOLIOS = ("industries_monthly", "funds_2007_2025")
RATIOS = {"3-for-2": 1.5, "2-for-1": 2, "3-for-1": 3, "10-for-1": 10, "2-for-3": 2 / 3, "1-for-2": 0.5, "1-for-10": 0.1}
PLANTED, AT_ONCE = 1000, 50


def flagged(values: np.ndarray, assets: pd.Index) -> set[tuple[int, int]]:
    return {(jump.row, jump.column) for jump in jumps_in(values, assets) if jump.code == "possible_split"}


def share_flagged(returns: pd.DataFrame, ratio: float) -> float:
    rng, found = np.random.default_rng(0), 0
    cells = np.argwhere(returns.notna().to_numpy())
    for rows, columns in rng.choice(cells, (PLANTED // AT_ONCE, AT_ONCE), replace=False).transpose(0, 2, 1):
        values = returns.to_numpy(copy=True)
        values[rows, columns] = (1 + values[rows, columns]) / ratio - 1
        found += len(flagged(values, returns.columns) & set(zip(rows, columns, strict=True)))
    return found / PLANTED


def splits() -> pd.DataFrame:
    folder = shared_folder() or sys.exit("Set EIGENRISK_SHARED to the folder that holds data/panels.")
    table = {}
    for panel in (*STOCKS, *PORTFOLIOS):
        returns = er.read_returns(next((folder / "data" / "panels" / panel).glob("*.parquet")))
        row = {
            name: f"{share_flagged(returns, ratio):.0%}" if panel in STOCKS else "" for name, ratio in RATIOS.items()
        }
        table[f"`{panel}`"] = row | {"Flags with none planted": str(len(flagged(returns.to_numpy(), returns.columns)))}
    return pd.DataFrame(table).T.rename_axis("Panel")


if __name__ == "__main__":
    publish({"splits": splits}, "splits.md")
