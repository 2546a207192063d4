"""Tables of sectors, industries and other groups."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from eigenrisk.data.dates import DATE_HEADER
from eigenrisk.data.frames import as_frame
from eigenrisk.data.listings import Listing, one_source, read_listing
from eigenrisk.data.numbers import is_missing
from eigenrisk.data.record import Record
from eigenrisk.data.sources import Location, naming
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError, counted, listing

_GROUP_WORDS = re.compile(r"se[ck]t[oe]u?r|industr|group|cluster|branche|gics|^(icb|level\d|l\d$|g(sub)?ind$)")
_OTHER_GROUP_WORDS = re.compile(r"countr|region|class|categor|style|theme")
_NO_LABEL = re.compile(r"(?i)unknown|unclassified|not classified|unassigned|not applicable")
_REGIONS = frozenset({"EU", "EMEA", "APAC", "LATAM", "EUROPE", "ASIA"})


def read_groups(path: Location, *, levels: str | Iterable[str] | None = None) -> pd.DataFrame:
    """Assets x levels of labels, coarse to fine, from a table that may have other columns. Unlabelled is NaN.

    ``levels`` names the columns to take, in order. By default they are those with a heading such as sector, industry
    or cluster, or failing that all whose values repeat.
    """
    source = one_source(path)
    with naming(source):
        table = read_listing(source, _GROUP_WORDS)
        cells = table.cells[~table.cells[table.key].isin(["", "-", "--"])].set_index(table.key)
        if levels is None:
            groups = _coarse_to_fine(clean_groups(cells[_level_columns(table)]))
        else:
            named = [levels] if isinstance(levels, str) else levels
            groups = clean_groups(cells[[table.column(name) for name in named]])
    found = listing(f"{name} ({counted(groups[name].nunique(), 'group')})" for name in groups.columns)
    notes = []
    if unused := [name for name in cells.columns if name not in groups.columns]:
        notes.append(f"Took groups from {listing(groups.columns)}, and not from {listing(unused)}.")
    if nameless := len(table.cells) - len(cells):
        notes.append(f"Left out {counted(nameless, 'row')} with no {table.key}.")
    how = f"Read {source.name}: {counted(len(groups), 'asset')} named in {table.key}, grouped by {found}."
    Record(how=(how,), notes=tuple(notes)).attach(groups)
    return groups


def _level_columns(table: Listing) -> list[str]:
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


def clean_groups(groups: object) -> pd.DataFrame:
    """A frame, Series or dict of labels as assets x levels of text, with NaN for a missing or junk label.

    Labels that differ only in case or spacing become one. A dict maps each asset to its label or labels, or each
    label to a list of assets.
    """
    frame = _by_asset(groups)
    if frame.empty:
        raise DataError("The groups table is empty. Give it one row an asset and one column a level.")
    cleaned = pd.DataFrame({at: _labels(column) for at, (_, column) in enumerate(frame.items())}, copy=False)
    cleaned.index, cleaned.columns = frame.index, frame.columns
    if cleaned.index.is_unique:
        return cleaned
    by_asset = cleaned.groupby(level=0, sort=False)
    if (torn := (by_asset.nunique() > 1).any(axis=1)).any():
        raise DataError(f"More than one group is given for {listing(torn.index[torn])}. Keep one row for each asset.")
    return by_asset.first()


def _by_asset(groups: object) -> pd.DataFrame:
    if isinstance(groups, Mapping):
        if groups and all(isinstance(value, list | set | pd.Index) for value in groups.values()):
            pairs = [(asset, label) for label, assets in groups.items() for asset in assets]
            groups = pd.Series([label for _, label in pairs], [asset for asset, _ in pairs])
        elif any(isinstance(value, tuple | Mapping) for value in groups.values()):
            return pd.DataFrame(list(groups.values()), list(groups))
        else:
            groups = pd.Series(groups, dtype=object)
    if isinstance(groups, pd.Series):
        return groups.to_frame("group" if groups.name is None else groups.name)
    if not isinstance(groups, pd.DataFrame | np.ndarray | list) and not hasattr(groups, "to_pandas"):
        raise DataError(
            f"Groups must be a frame, Series or dict, not {type(groups).__name__}. For a file, use read_groups."
        )
    frame = as_frame(groups)
    if frame.index.dtype.kind == "i" and frame.index.name is None and frame.shape[1] > 1:
        ranks = {name: rank for name in frame.columns if (rank := asset_rank(str(name))) is not None}
        if ranks:
            return frame.set_index(min(ranks, key=ranks.__getitem__)).drop(columns=list(ranks), errors="ignore")
    return frame


def _labels(column: pd.Series) -> pd.api.extensions.ExtensionArray:
    codes, distinct = pd.factorize(column.array)
    written = [
        " ".join(str(label).removesuffix(".0" if isinstance(label, float) else "").split())
        for label in distinct.tolist()
    ]
    uses: Counter[str] = Counter()
    for label, count in zip(written, np.bincount(codes + 1, minlength=len(written) + 1)[1:].tolist(), strict=True):
        uses[label] += count
    spelling = {
        label.casefold(): label for label in sorted(uses, key=lambda label: (uses[label], label.istitle(), label))
    }
    # Beside other regions, NA is North America.
    kept = {"NA"} if _REGIONS & {label.upper() for label in uses} else set()
    labels = [
        None if label not in kept and (is_missing(label) or _NO_LABEL.fullmatch(label)) else spelling[label.casefold()]
        for label in written
    ]
    return pd.array(labels, dtype="str").take(codes, allow_fill=True)
