"""The errors raised for a user's input, and the wording that they and the notes share."""

from collections.abc import Collection, Hashable, Iterable
from itertools import islice
from numbers import Integral


class EigenriskError(ValueError):
    """Base of every error raised for a user's input. The message names the cause and the remedy."""


class DataError(EigenriskError):
    """A file or frame cannot be read, or cannot support what was asked."""


class SettingError(EigenriskError):
    """An argument is unknown or out of range."""


class InfeasibleError(EigenriskError):
    """No portfolio meets the constraints."""


class NumericalError(EigenriskError):
    """A matrix is singular, or a solver failed."""


def listing(names: Iterable[object], most: int = 6) -> str:
    """``A, B, C and 12 more``: enough names to recognise the problem by."""
    rest = iter(names)
    shown = ", ".join(str(name) for name in islice(rest, most))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown


def counted(count: int, noun: str) -> str:
    """``1 asset`` or ``1,200 assets``."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _shown(value: object) -> str:
    return repr(value) if isinstance(value, Hashable) else f"a {type(value).__name__}"


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"{name} must be a whole number of at least {least}, not {_shown(value)}.")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not isinstance(value, Hashable) or value not in tuple(choices):
        raise SettingError(f"{name} must be one of {listing(map(repr, choices), 20)}, not {_shown(value)}.")
