"""Refuses dense matrices that would exhaust memory, before any is allocated."""

from eigenrisk.errors import DataError

MOST_ENTRIES = 20_000**2
"""3.2 GB as doubles; working on such a matrix takes about three times that."""


def require_room(entries: int, what: str, remedy: str) -> None:
    if entries > MOST_ENTRIES:
        raise DataError(
            f"{what} would take {8 * entries / 1e9:,.1f} GB, over the limit of {8 * MOST_ENTRIES / 1e9:.1f} GB "
            f"for one matrix. {remedy}",
            code="too_large",
        )
