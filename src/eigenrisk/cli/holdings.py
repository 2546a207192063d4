"""What the commands that take holdings share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, overload

import pandas as pd
from cyclopts import Parameter

from eigenrisk.errors import DataError
from eigenrisk.io.holdings import Holdings, read_holdings

ModelFile = Annotated[Path, Parameter(help="A model file, from eigenrisk fit.")]
Unit = Literal["fractions", "percent", "values", "sensitivities"]
Mark = Literal[".", ","]
_SETTLED_BY = {
    "ambiguous_table": "table",
    "ambiguous_column": "column",
    "ambiguous_unit": "unit",
    "ambiguous_decimal": "decimal",
    "bad_encoding": "encoding",
    "needs_nav": "nav",
}


@dataclass(frozen=True, kw_only=True)
class WeightsFile:
    """How to read a file of weights or market values.

    Parameters
    ----------
    column
        The column to take. By default the weights, else the market values, else quantity times price.
    asset_column
        The column that names the assets. By default tickers, else other codes, else names.
    table
        Which sheet, table or account to read, by words from its title or by its number. Several are added up.
    unit
        What the numbers are. By default told from the heading and the total.
    nav
        The net asset value, by which market values are divided.
    decimal
        The decimal mark. Needed only if no number settles it.
    encoding
        The encoding, such as cp1250. Needed only if names come out garbled.
    """

    column: str | None = None
    asset_column: str | None = None
    table: list[str] | None = None
    unit: Unit | None = None
    nav: float | None = None
    decimal: Mark | None = None
    encoding: str | None = None

    @staticmethod
    def flag(name: str) -> str:
        return name.replace("_", "-")

    def read(self, path: Path, levels: bool, may_be_scores: bool = False) -> Holdings:
        """``levels`` is true where the model is of changes in levels."""
        try:
            found = read_holdings(path, **vars(self), may_be_scores=may_be_scores and not levels)
        except DataError as error:
            if (name := _SETTLED_BY.get(error.code)) and self.flag(name) != name:
                raise DataError(t"{error} For this file, that is --{self.flag(name)}.", code=error.code) from None
            raise
        # Sensitivities to yields have no natural total, so theirs says nothing of their unit.
        if levels and not (self.unit or self.nav) and found.unit not in ("fractions", "sensitivities"):
            raise DataError(
                f"The model is of levels, so the numbers in {path} could be sensitivities, percentages or market "
                "values. Give --unit sensitivities if each is the gain for a rise of 1 in the level, or else percent "
                "or values."
            )
        return found

    @overload
    def weights(self, path: Path, levels: bool) -> pd.Series: ...
    @overload
    def weights(self, path: None, levels: bool) -> None: ...
    def weights(self, path: Path | None, levels: bool) -> pd.Series | None:
        return None if path is None else self.read(path, levels).weights

    def beside(self, holdings: WeightsFile, levels: bool) -> WeightsFile:
        """The unit of sensitivities cannot be told from a file, so there the holdings' unit covers every file."""
        return replace(self, unit=self.unit or holdings.unit) if levels else self

    def flags(self) -> dict[str, str | float | list[str] | None]:
        return {self.flag(name): value for name, value in vars(self).items()}


class HoldingsBesidePrices(WeightsFile):
    @staticmethod
    def flag(name: str) -> str:
        """The plain --table, --decimal and --encoding are for the prices."""
        return f"holdings-{name}" if name in ("table", "decimal", "encoding") else WeightsFile.flag(name)


class BenchmarkFile(WeightsFile):
    @staticmethod
    def flag(name: str) -> str:
        return f"benchmark-{WeightsFile.flag(name)}"


def _flattened(options: type[WeightsFile], what: str) -> Parameter:
    return Parameter(name="*", group=f"Reading the {what}", name_transform=options.flag)


HoldingsOptions = Annotated[WeightsFile, _flattened(WeightsFile, "holdings")]
HoldingsOptionsBesidePrices = Annotated[HoldingsBesidePrices, _flattened(HoldingsBesidePrices, "holdings")]
BenchmarkOptions = Annotated[BenchmarkFile, _flattened(BenchmarkFile, "benchmark")]
HOLDINGS, HOLDINGS_BESIDE_PRICES, BENCHMARK = WeightsFile(), HoldingsBesidePrices(), BenchmarkFile()
