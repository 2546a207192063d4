"""What the commands that take holdings share."""

from pathlib import Path
from typing import Annotated, Literal, overload

import pandas as pd
from cyclopts import Parameter

from eigenrisk.errors import DataError
from eigenrisk.io.holdings import read_weights

ModelFile = Annotated[Path, Parameter(help="A model file, from eigenrisk fit.")]
Unit = Annotated[
    Literal["fractions", "percent", "values", "sensitivities"] | None,
    Parameter(help="What the holdings' numbers are. By default told from the heading and the total."),
]
Nav = Annotated[
    float | None,
    Parameter(help="The fund's net asset value, by which market values are divided."),
]


@overload
def holdings_in(path: Path, levels: bool, unit: Unit = ..., column: str | None = ..., nav: Nav = ...) -> pd.Series: ...
@overload
def holdings_in(path: None, levels: bool, unit: Unit = ..., column: str | None = ..., nav: Nav = ...) -> None: ...
def holdings_in(
    path: Path | None, levels: bool, unit: Unit = None, column: str | None = None, nav: float | None = None
) -> pd.Series | None:
    """``levels`` is true where the model is of changes in levels."""
    if path is None:
        return None
    weights = read_weights(path, unit=unit, column=column, nav=nav)
    # Sensitivities to yields have no natural total, so theirs says nothing of their unit.
    if levels and not (unit or nav) and not weights.equals(read_weights(path, unit="fractions", column=column)):
        raise DataError(
            f"The model is of levels, so the numbers in {path} could be sensitivities, percentages or market values. "
            "Give --unit sensitivities if each is the gain for a rise of 1 in the level, or else percent or values."
        )
    return weights
