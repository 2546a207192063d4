"""Tables of sectors, industries and other groups."""

import re
from collections.abc import Iterable

import pandas as pd

from eigenrisk.data.dates import DATE_HEADER
from eigenrisk.data.numbers import is_missing
from eigenrisk.data.record import Record
from eigenrisk.data.vocabulary import GROUP, asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.tables import clean_groups
from eigenrisk.io.asset_tables import AssetTable, merit, one_source, title_of, whole_tables
from eigenrisk.io.files import titled
from eigenrisk.io.listings import asset_names
from eigenrisk.io.sources import Location, Source, naming

_OTHER_GROUP_WORDS = re.compile(r"countr|region|class|categor|style|theme")


def read_groups(
    path: Location,
    *,
    levels: str | Iterable[str] | None = None,
    asset_column: str | None = None,
    table: str | int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Assets x levels of labels, coarse to fine, from a table that may have other columns. Unlabelled is NaN.

    Parameters
    ----------
    levels
        The columns to take, in order. By default those with a heading such as sector, industry or cluster, or failing
        that all whose values repeat.
    asset_column, encoding
        As in `read_weights`.
    table
        Which sheet or stacked table to read, by words from its title or by its number from 1. By default the first
        that has assets and groups.

    Examples
    --------
    >>> _ = Path("sectors.csv").write_text("Symbol,Name,Sector\\nACME,Acme Corp,Industrials\\nBOLT,Bolt Inc,Energy\\n")
    >>> er.read_groups("sectors.csv")["Sector"].to_dict()
    {'ACME': 'Industrials', 'BOLT': 'Energy'}
    """
    source = one_source(path, encoding)
    with naming(source):
        chosen, notes = _chosen_table(source, table, asset_column)
        names, apart = asset_names(chosen)
        notes += apart
        cells = chosen.cells.drop(columns=chosen.key).set_axis(pd.Index(names, name=chosen.key))
        cells = cells[cells.index != ""]
        if levels is None:
            groups = _coarse_to_fine(clean_groups(cells[_level_columns(chosen)]))
        else:
            named = [levels] if isinstance(levels, str) else levels
            groups = clean_groups(cells[[chosen.column(name) for name in named]])
    found = listing(f"{name} ({counted(groups[name].nunique(), 'group')})" for name in groups.columns)
    if unused := [name for name in cells.columns if name not in groups.columns]:
        notes.append(Note("levels", f"Took groups from {listing(groups.columns)}, and not from {listing(unused)}."))
    if nameless := len(chosen.cells) - len(cells):
        notes.append(Note("nameless", f"Left out {counted(nameless, 'row')} with no {chosen.key}."))
    how = Note(
        "source", f"Read {source.name}: {counted(len(groups), 'asset')} named in {chosen.key}, grouped by {found}."
    )
    Record(how=(how,), notes=tuple(notes)).attach(groups)
    return groups


def sectors_in(table: AssetTable, names: pd.Series) -> pd.DataFrame:
    """The groups that a table of holdings gives for ``names``, its rows. It may have no columns."""
    cells = table.cells[_labelled(table, table.headed(GROUP))].set_axis(names)
    cells = cells[~cells.index.duplicated()]
    return _coarse_to_fine(cells) if cells.shape[1] > 1 else cells


def _chosen_table(source: Source, title: str | int | None, asset_column: str | None) -> tuple[AssetTable, list[Note]]:
    found = whole_tables(source, GROUP, joined=title is None)
    titles = [title_of(*pair) for pair in found]
    at = 0 if title is None else titled(titles, title)
    notes = []
    if title is None and (
        others := [titles[at] or at + 1 for at in range(1, len(found)) if all(merit(found[at][0], GROUP)[::2])]
    ):
        notes.append(Note("table", f"Read the first table of groups. The others (table) are {listing(others)}."))
    return AssetTable.of(*found[at], asset_column), notes


def _labelled(table: AssetTable, headings: Iterable[str]) -> list[str]:
    """Not the columns of dates, of fractional numbers, or of nothing."""
    return [
        name
        for name in headings
        if not DATE_HEADER.match(name)
        and not all(map(is_missing, table.cells[name]))
        and not table.has(name, r"^-?\d+[.,]\d*[1-9]\d*%?$").any()
    ]


def _level_columns(table: AssetTable) -> list[str]:
    cells = table.cells.drop(columns=table.key)
    names = _labelled(table, cells.columns)
    named = [name for name in names if GROUP.search(squeezed(name))]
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
