"""Keeps a slip of the keyboard from replacing a user's data with a result."""

from pathlib import Path

from eigenrisk.errors import SettingError
from eigenrisk.writing import is_among


def require_not_an_input(output: Path | None, *inputs: Path | str | None) -> None:
    if output is not None and is_among(output, inputs):
        raise SettingError(f"{output} is one of the inputs, and would be lost. Give --output another name.")
