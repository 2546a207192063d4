"""Keeps a slip of the keyboard from replacing a user's data with a result."""

from pathlib import Path

from eigenrisk.errors import SettingError


def require_not_an_input(output: Path | None, *inputs: Path | str | None) -> None:
    if output is None or not (target := output.expanduser()).exists():
        return
    paths = (Path(each).expanduser() for each in inputs if each)
    if any(path.exists() and target.samefile(path) for path in paths):
        raise SettingError(f"{output} is one of the inputs, and would be lost. Give --output another name.")
