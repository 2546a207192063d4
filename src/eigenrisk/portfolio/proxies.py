"""What becomes of holdings that a model does not cover."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.data.names import match_names
from eigenrisk.data.weights import Book, ByAsset, attached_groups, line_up, require_covered
from eigenrisk.errors import DataError, SettingError, require_choice
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.hierarchy.tables import clean_groups
from eigenrisk.linalg.arrays import Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.risk_model import RiskModel, require_model

Uncovered = Literal["error", "drop", "group"]

_CHOICES = (
    'Correct the names (a money-market fund is "Cash"), leave them out with uncovered="drop" '
    '(--uncovered drop), or let their groups\' averages stand in with uncovered="group" '
    "(--uncovered group), which takes the groups from the holdings file or from groups= (--groups FILE)."
)


def cover(
    model: RiskModel, holdings: Mapping[str, ByAsset | None], uncovered: Uncovered, groups: Groups | None
) -> tuple[RiskModel, dict[str, Book]]:
    """The model, with any stand-ins as further assets, and each of ``holdings`` that is not None lined up with it."""
    require_model(model)
    require_choice("uncovered", uncovered, ("error", "drop", "group"))
    books = {
        what: line_up({} if weights is None else weights, model.assets, fractions=not model.history.additive, what=what)
        for what, weights in holdings.items()
        if weights is not None or what != "benchmark"
    }
    lacking = {what: book for what, book in books.items() if len(book.uncovered)}
    for what, book in lacking.items():
        if uncovered == "error":
            require_covered(book, model.assets, what, _CHOICES)
        if uncovered == "drop" and not book.weights.any():
            require_covered(book, model.assets, what, "That is all of them, so check the names and the model.")
        done = "Left out, as if riskless," if uncovered == "drop" else "Group averages stand in for"
        note = Note(
            "uncovered",
            t"{done} {counted(len(book.uncovered), 'holding')} of the {what} that the model does not cover, with a "
            t"gross weight of {book.uncovered.abs().sum():.2%}: {book.uncovered.index:assets}.",
        )
        books[what] = replace(book, notes=(*book.notes, note))
    if uncovered == "drop" or not lacking:
        return model, books
    names = pd.Index([name for book in lacking.values() for name in book.uncovered.index]).unique()
    for what, book in books.items():
        books[what] = replace(book, weights=np.r_[book.weights, book.uncovered.reindex(names, fill_value=0)])
    return _with_stand_ins(model, names, _groups_of(names, groups, holdings.values())), books


def _groups_of(names: pd.Index, groups: Groups | None, holdings: Iterable[ByAsset | None]) -> pd.DataFrame:
    """The user's table, and beside it those of the holdings files for as long as one of ``names`` has no group."""
    table = None if groups is None else groups.frame if isinstance(groups, Hierarchy) else clean_groups(groups)
    for own in (clean_groups(found) for weights in holdings if (found := attached_groups(weights)) is not None):
        if table is None:
            table = own
        elif not np.append(table.notna().any(axis=1), False)[match_names(names, table.index)].all():
            rows = match_names(own.index, table.index)
            own.index = own.index.where(rows < 0, table.index[rows])
            table = pd.concat([table, own], axis=1, ignore_index=True)
    if table is None:
        raise SettingError(
            f'uncovered="group" needs the groups of {listing(names)}. Give groups= (--groups FILE), or add a column '
            "of sectors to the holdings file."
        )
    return table


def _with_stand_ins(model: RiskModel, names: pd.Index, groups: pd.DataFrame) -> RiskModel:
    """Each has its peers' average loadings and average variance. Unlike their basket, it is not diversified."""
    kinds, peers = _peers(model, names, groups)
    sizes = np.array([len(members) for members in peers])
    baskets = sparse.csr_array(
        (np.repeat(1 / sizes, sizes), np.concatenate(peers), np.r_[0, sizes.cumsum()]), (len(peers), len(model.assets))
    )
    old, data = model.structure, model.standardised
    common = ((baskets @ old.core_root) ** 2).sum(axis=1) + (baskets @ old.local_root).power(2).sum(axis=1)
    specific = np.maximum(baskets @ old.diagonal - common, 0)
    structure = FactorCovariance(
        np.vstack([old.core_loadings, (baskets @ old.core_loadings)[kinds]]),
        old.core_covariance,
        sparse.vstack([old.local_loadings, (baskets @ old.local_loadings)[kinds]], format="csc"),
        old.local_variances,
        old.remainder.extended(specific[kinds]),
    )
    assets = model.assets.append(names).rename(model.assets.name)
    past = (data.z @ (baskets * data.volatility).T)[:, kinds]
    history = replace(model.history, values=np.hstack([model.history.values, past]), assets=assets)
    hierarchy = None
    if model.hierarchy is not None:
        frame = model.hierarchy.frame
        labels = pd.DataFrame([{level: _majority(frame[level].iloc[members]) for level in frame} for members in peers])
        hierarchy = Hierarchy(pd.concat([frame, labels.iloc[kinds]]).set_axis(assets))
    return replace(model, structure=structure, history=history, hierarchy=hierarchy)


def _majority(labels: pd.Series) -> Hashable:
    """Two tables seldom agree on every member of a group, so one dissenter must not cost a stand-in its label."""
    counts = labels.value_counts()
    return counts.index[0] if 2 * counts.max() > len(labels) else np.nan


def _peers(model: RiskModel, names: pd.Index, groups: pd.DataFrame) -> tuple[Integers, list[Integers]]:
    """For each name a number and, by that number, the model's assets in its narrowest group that has any."""
    table = groups.map(str.casefold, na_action="ignore")
    listed, table = table.index, table.reset_index(drop=True)
    known = [table.reindex(match_names(model.assets, listed))]
    if model.hierarchy is not None:
        known.append(model.hierarchy.frame.map(lambda label: str(label).casefold(), na_action="ignore"))
    labels = np.hstack([frame.to_numpy(dtype=object, na_value="") for frame in known])
    flat, in_use = pd.factorize(labels.ravel())
    codes, code_of = flat.reshape(labels.shape), {label: code for code, label in enumerate(in_use)}
    paths = table.reindex(match_names(names, listed)).to_numpy(dtype=object, na_value="")
    kinds, distinct = pd.factorize(pd.Series(map(tuple, paths)))
    peers: list[Integers] = []
    for path in distinct:
        members: Integers = np.arange(len(labels))
        found = False
        for label in filter(None, path):
            if (inside := (codes[members] == code_of.get(label, -1)).any(axis=1)).any():
                members, found = members[inside], True
        peers.append(members if found else members[:0])
    if len(alone := names[np.array([not len(members) for members in peers])[kinds]]):
        raise DataError(
            t"Nothing can stand in for {alone:assets}: the groups table gives no group that an asset of the model "
            t'is in. Add one, or use uncovered="drop".',
            code="uncovered",
        )
    return kinds, peers
