"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter

from eigenrisk.data.examination import as_read
from eigenrisk.data.panel import Panel
from eigenrisk.data.splits import Flagged
from eigenrisk.errors import SettingError, require_count
from eigenrisk.findings import counted
from eigenrisk.io.groups import read_groups
from eigenrisk.io.reading import read_returns

Prices = Annotated[Path, Parameter(help="Files of prices or returns, or a folder of them.", required=True)]
Groups = Annotated[Path | None, Parameter(help="A table of each asset's groups, such as sector and industry.")]
LastRows = Annotated[int | None, Parameter(help="Use only this many of the latest rows.")]
Json = Annotated[bool, Parameter(help="Print JSON instead of tables.")]
MODEL_HELP = (
    "nested (the default), hpca, pca, theory, sample, ledoit-wolf or nonlinear. "
    "Settings follow a colon, as in pca:n_factors=5 or hpca:depth=1,blocks=shrunk."
)


@Parameter(name="*", group="Reading the prices")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read price files.

    Parameters
    ----------
    kind
        What the values are. By default told from the file, where that is clear.
    start
        The first date, such as 2010 or 2010-03-31.
    end
        The last date.
    exclude
        Assets to leave out, separated by commas.
    field
        The column to take for each asset. By default the adjusted close, else the close.
    asset_column
        In a file with one row for each date and asset, the column that names the asset.
    table
        Which sheet or stacked table to read, by words from its title or by its number.
    dayfirst
        Whether 01/02/2024 is 1 February. Needed only if no date settles it.
    decimal
        The decimal mark. Needed only if no number settles it.
    encoding
        The text encoding, such as cp1252 or gbk. Needed only if names come out garbled.
    periods_per_year
        The number of rows in a year. Needed only if the dates do not tell it.
    splits
        A file of splits to take out of the returns, with the columns asset, date and ratio, such as 3:2.
    flagged
        What to do with returns that look like splits or splices: keep them, or treat them as missing.
    """

    kind: Literal["prices", "returns", "percent", "log", "levels"] | None = None
    start: str | None = None
    end: str | None = None
    exclude: list[str] | None = None
    field: str | None = None
    asset_column: str | None = None
    table: str | None = None
    dayfirst: Annotated[bool | None, Parameter(negative="--no-dayfirst")] = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    periods_per_year: float | None = None
    splits: Path | None = None
    flagged: Flagged = "keep"

    def returns(
        self, prices: tuple[Path, ...], last_rows: int | None = None, undated: float | None = None, fewest_rows: int = 3
    ) -> Panel:
        """Cleaned once, here. ``undated`` and ``fewest_rows`` are as for `examine`."""
        if not prices:
            raise SettingError("Name at least one file of prices or returns.")
        exclude = [name.strip() for names in self.exclude or () for name in names.split(",") if name.strip()]
        returns = read_returns(prices, **{**vars(self), "exclude": exclude})
        if last_rows is not None:
            require_count("--window", last_rows, 3)
            if last_rows > len(returns):
                raise SettingError(f"--window {last_rows} is more than the {counted(len(returns), 'row')} of returns.")
        return as_read(returns.iloc[-(last_rows or 0) :], undated, fewest_rows)


AS_FOUND = Reading()


def groups_in(path: Path | None) -> pd.DataFrame | None:
    return None if path is None else read_groups(path)
