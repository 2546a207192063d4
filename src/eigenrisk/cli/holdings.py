"""What the commands that take a model file share: holdings, and numbers as people type them."""

from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter

from eigenrisk.data.holdings import read_weights
from eigenrisk.errors import DataError, SettingError
from eigenrisk.model.risk_model import RiskModel

ModelFile = Annotated[Path, Parameter(help="A model file, from eigenrisk fit.")]
Unit = Annotated[
    Literal["fractions", "percent", "values"] | None,
    Parameter(help="What the holdings' numbers are. By default told from the heading and the total."),
]


def holdings_in(path: Path | None, model: RiskModel, unit: Unit = None, column: str | None = None) -> pd.Series | None:
    if path is None:
        return None
    weights = read_weights(path, unit=unit, column=column)
    # Sensitivities to yields have no natural total, so theirs says nothing of their unit.
    if model.history.additive and not unit and not weights.equals(read_weights(path, unit="fractions", column=column)):
        raise DataError(
            f"The model is of levels, so the numbers in {path} could be sensitivities, percentages or market values. "
            "Give --unit fractions to take them as they are, or --unit percent or --unit values."
        )
    return weights


def fraction(option: str, text: str) -> float:
    """``0.05`` or ``5%``."""
    try:
        return float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        raise SettingError(f'{option} needs a number such as 0.05 or 5%, not "{text}".') from None


def by_name(option: str, texts: list[str] | None, example: str) -> dict[str, str]:
    """Options of the form ``NAME=VALUE``."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name:
            raise SettingError(f'{option} takes the form "{example}", not "{text}".')
        if name in found:
            raise SettingError(f"{option} names {name} twice. Keep one.")
        found[name] = value
    return found
