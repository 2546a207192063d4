"""The errors raised for a user's input, and checks of settings."""

from collections.abc import Collection, Hashable
from numbers import Integral
from string.templatelib import Template

from eigenrisk.findings import Note, listing


class EigenriskError(ValueError):
    """Base of every error raised for a user's input. The message names the cause and the remedy.

    As a `Note` does, it carries a ``code``, and the ``assets`` and ``dates`` that it concerns.

    Examples
    --------
    >>> model = er.fit(er.simulate(5, 100)[0])
    >>> try:
    ...     er.risk(model, {"NEW": 1.0})
    ... except er.EigenriskError as error:
    ...     print(error.code, error.assets)
    uncovered ('NEW',)
    """

    code = "error"

    def __init__(self, message: Template | str, *, code: str | None = None) -> None:
        words = message if isinstance(message, Template) else t"{message}"
        note = Note(code or getattr(message, "code", self.code), words)
        super().__init__(str(note))
        self.code, self.assets, self.dates = note.code, note.assets, note.dates


class DataError(EigenriskError):
    """A file or frame cannot be read, or cannot support what was asked.

    Examples
    --------
    >>> er.read_returns("nowhere.csv")
    Traceback (most recent call last):
    eigenrisk.errors.DataError: ...nowhere.csv does not exist...
    """

    code = "bad_data"


class SettingError(EigenriskError):
    """An argument is unknown or out of range.

    Examples
    --------
    >>> er.simulate(0)
    Traceback (most recent call last):
    eigenrisk.errors.SettingError: n_assets must be a whole number of at least 1, not 0.
    """

    code = "bad_setting"


class InfeasibleError(EigenriskError):
    """No portfolio meets the constraints.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(5, 100)[0])
    >>> er.min_variance(model, max_weight=0.1)
    Traceback (most recent call last):
    eigenrisk.errors.InfeasibleError: 5 assets capped at 10% reach only 50%, ...
    """

    code = "infeasible"


class NumericalError(EigenriskError):
    """A matrix is singular, or a solver failed.

    Examples
    --------
    >>> model = er.Sample().fit(er.simulate(60, 40, ragged=False)[0])
    >>> er.min_variance(model)
    Traceback (most recent call last):
    eigenrisk.errors.NumericalError: The Sample covariance is singular, ...
    """

    code = "no_solution"


def _shown(value: object) -> str:
    return repr(value) if isinstance(value, Hashable) else f"a {type(value).__name__}"


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"{name} must be a whole number of at least {least}, not {_shown(value)}.")


def require_choice(name: str, value: object, choices: Collection[Hashable]) -> None:
    if not isinstance(value, Hashable) or value not in tuple(choices):
        raise SettingError(f"{name} must be one of {listing(map(repr, choices), 20)}, not {_shown(value)}.")
