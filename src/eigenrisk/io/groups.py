"""Tables of sectors, industries and other groups."""

import re
from collections.abc import Iterable

import pandas as pd

from eigenrisk.data.dates import DATE_HEADER
from eigenrisk.data.numbers import is_missing, is_nameless
from eigenrisk.data.record import Record
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.tables import clean_groups
from eigenrisk.io.asset_tables import AssetTable, one_source, read_asset_table
from eigenrisk.io.sources import Location, naming

_GROUP_WORDS = re.compile(r"se[ck]t[oe]u?r|industr|group|cluster|branche|gics|^(icb|level\d|l\d$|g(sub)?ind$)")
_OTHER_GROUP_WORDS = re.compile(r"countr|region|class|categor|style|theme")


def read_groups(path: Location, *, levels: str | Iterable[str] | None = None) -> pd.DataFrame:
    """Assets x levels of labels, coarse to fine, from a table that may have other columns. Unlabelled is NaN.

    ``levels`` names the columns to take, in order. By default they are those with a heading such as sector, industry
    or cluster, or failing that all whose values repeat.
    """
    source = one_source(path)
    with naming(source):
        table = read_asset_table(source, _GROUP_WORDS)
        cells = table.cells[~table.cells[table.key].map(is_nameless)].set_index(table.key)
        if levels is None:
            groups = _coarse_to_fine(clean_groups(cells[_level_columns(table)]))
        else:
            named = [levels] if isinstance(levels, str) else levels
            groups = clean_groups(cells[[table.column(name) for name in named]])
    found = listing(f"{name} ({counted(groups[name].nunique(), 'group')})" for name in groups.columns)
    notes = []
    if unused := [name for name in cells.columns if name not in groups.columns]:
        notes.append(Note("levels", f"Took groups from {listing(groups.columns)}, and not from {listing(unused)}."))
    if nameless := len(table.cells) - len(cells):
        notes.append(Note("nameless", f"Left out {counted(nameless, 'row')} with no {table.key}."))
    how = Note(
        "source", f"Read {source.name}: {counted(len(groups), 'asset')} named in {table.key}, grouped by {found}."
    )
    Record(how=(how,), notes=tuple(notes)).attach(groups)
    return groups


def _level_columns(table: AssetTable) -> list[str]:
    cells = table.cells.drop(columns=table.key)
    names = [name for name in cells.columns if not DATE_HEADER.match(name) and not cells[name].map(is_missing).all()]
    names = [name for name in names if not cells[name].str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*%?").any()]
    named = [name for name in names if _GROUP_WORDS.search(squeezed(name))]
    repeating = [
        name
        for name in names
        if asset_rank(name) is None
        and (1 < cells[name].nunique() <= 0.75 * len(cells) or _OTHER_GROUP_WORDS.search(squeezed(name)))
    ]
    if (
        found := named
        or repeating
        or (names if len(names) == 1 == cells.shape[1] and asset_rank(names[0]) is None else [])
    ):
        return found
    raise DataError(f"None of the columns {listing(table.cells.columns)} holds groups. Head one 'sector' or 'group'.")


def _coarse_to_fine(groups: pd.DataFrame) -> pd.DataFrame:
    """Levels by their number of groups, without numeric codes for a level that is there in words."""
    coded = [name for name in groups.columns if groups[name].dropna().str.isdigit().all()]
    partitions = {name: pd.factorize(groups[name])[0].tobytes() for name in groups.columns}
    in_words = {partition for name, partition in partitions.items() if name not in coded}
    names = [name for name in groups.columns if name not in coded or partitions[name] not in in_words]
    # A fine level may show few groups because most of its labels are missing, so compare where all are known.
    complete = groups[names].dropna()
    counts = (complete if len(complete) else groups).nunique()
    return groups[
        sorted(
            names,
            key=lambda name: (
                counts[name],
                "sub" in name.lower(),
                "industr" in name.lower() and "group" not in name.lower(),
            ),
        )
    ]
