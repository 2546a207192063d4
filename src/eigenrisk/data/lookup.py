"""Finding a setting, a group or a factor by the name that a user types."""

from collections.abc import Hashable, Iterable
from difflib import get_close_matches

from eigenrisk.errors import SettingError
from eigenrisk.findings import listing


def folded(name: Hashable) -> str:
    return " ".join(str(name).casefold().split())


def unknown_name(what: str, name: Hashable, known: Iterable[Hashable]) -> SettingError:
    spellings = {folded(other): str(other) for other in known}
    near = get_close_matches(folded(name), spellings) or [key for key in spellings if folded(name) in key][:3]
    offer = f"Did you mean {' or '.join(spellings[key] for key in near)}?"
    return SettingError(
        f'There is no {what} "{name}". {offer if near else f"There are {listing(spellings.values(), 12)}."}'
    )


def position(what: str, name: Hashable, known: list[str]) -> int:
    """Where ``name`` stands in ``known``, whatever its case and spacing."""
    if str(name) in known:
        return known.index(str(name))
    found = [at for at, other in enumerate(known) if folded(other) == folded(name)]
    if len(found) != 1:
        raise unknown_name(what, name, known)
    return found[0]


def require_known(what: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(what, name, known)
