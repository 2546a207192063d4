"""The one place where a user's holdings, and other numbers by asset, meet a model's assets."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from eigenrisk.data.frames import Frame, as_frame
from eigenrisk.data.names import is_cash, match_names, near_matches
from eigenrisk.errors import DataError
from eigenrisk.findings import Note, counted, listing
from eigenrisk.linalg.arrays import Floats, Integers

type ByAsset = pd.Series | Mapping[Any, float] | Frame
"""One number for each asset, by name: weights, bounds or expected returns."""

_MOST_NET, _MOST_GROSS = 10, 20
"""Beyond these, a book that does not sum to one is taken to be in percent or in money."""
_MOST_SHOWN = 6
_GROUPS = "eigenrisk_groups"


@dataclass(frozen=True, eq=False)
class Book:
    """Holdings lined up with a model. ``weights`` is in the order of its assets, and ``uncovered`` is the rest."""

    weights: Floats
    cash: float
    uncovered: pd.Series
    notes: tuple[Note, ...]


def attach_groups(weights: pd.Series, groups: pd.DataFrame) -> None:
    """Let the groups that a holdings file gives ride with its weights, as text, which costs pandas nothing to copy."""
    if not groups.empty:
        weights.attrs[_GROUPS] = json.dumps([groups.index.tolist(), groups.to_dict("list")])


def attached_groups(weights: ByAsset | None) -> pd.DataFrame | None:
    if (text := getattr(weights, "attrs", {}).get(_GROUPS)) is None:
        return None
    names, labels = json.loads(text)
    return pd.DataFrame(labels, names)


def weight_vector(weights: ByAsset, assets: pd.Index, *, fractions: bool = True, what: str = "portfolio") -> Floats:
    """The weights in the order of ``assets``, without cash. A holding that is not among them is an error."""
    book = line_up(weights, assets, fractions=fractions, what=what)
    require_covered(book, assets, what, "Correct the names, take them out, or fit the model with their prices.")
    return book.weights


def line_up(weights: ByAsset, assets: pd.Index, *, fractions: bool = True, what: str = "portfolio") -> Book:
    """Without ``fractions`` the weights may have any size, as sensitivities to yields do."""
    given = numbers_by_asset(weights, assets, f"The {what}'s weights")
    names, amounts = given.index, given.to_numpy()
    if not (finite := np.isfinite(amounts)).all():
        raise DataError(
            t"The {what} has no finite weight for {names[~finite]:assets}. Give one, or 0 if not held.",
            code="bad_value",
        )
    if fractions:
        _require_fractions(amounts, what)
    rows = assets.get_indexer(names)
    cash, notes = np.zeros(len(names), dtype=bool), []
    if (loose := rows < 0).any():
        cash[loose] = is_cash(names[loose])
        rows[~cash] = match_names(names[~cash], assets)
        if (respelt := loose & (rows >= 0)).any():
            pairs = (f"{name} as {asset}" for name, asset in zip(names[respelt], assets[rows[respelt]], strict=True))
            notes.append(Note("respelt", f"In the {what}, read {listing(pairs, 3)}.", assets[rows[respelt]]))
        if amounts[cash].any():
            notes.append(Note("cash", t"In the {what}, counted {names[cash].unique():assets} as riskless cash."))
    if names.has_duplicates:
        notes.append(Note("lots", t"In the {what}, added up the rows of {names[names.duplicated()].unique():assets}."))
    uncovered = given[(rows < 0) & ~cash]
    if uncovered.index.has_duplicates:
        uncovered = uncovered.groupby(level=0, sort=False).sum()
    vector = np.bincount(rows[rows >= 0], amounts[rows >= 0], len(assets)).astype(float)
    return Book(vector, float(amounts[cash].sum()), uncovered[uncovered != 0].rename("weight"), tuple(notes))


def require_covered(book: Book, assets: pd.Index, what: str, remedy: str) -> None:
    if book.uncovered.empty:
        return
    largest = book.uncovered.sort_values(key=np.abs, ascending=False, kind="stable")
    # Only those that are shown get near matches, which are slow to find.
    shown = [f"{name} ({weight:.2%}){_hint(name, assets)}" for name, weight in largest.iloc[:_MOST_SHOWN].items()]
    words = (
        f"The model does not cover {counted(len(largest), 'holding')} of the {what}, with a gross weight of "
        f"{largest.abs().sum():.2%}: {listing([*shown, *largest.index[_MOST_SHOWN:]], _MOST_SHOWN)}. {remedy}"
    )
    raise DataError(Note("uncovered", words, largest.index))


def numbers_by_asset(given: ByAsset, assets: pd.Index, what: str) -> pd.Series:
    """A Series, a dict, or a frame of names and one column of numbers, as floats by name. NaN is kept."""
    if isinstance(given, str | PathLike):
        raise DataError(f"{what} must be a Series or dict by asset, not a path. For a file, use read_weights.")
    if isinstance(given, np.ndarray | list | tuple):
        if np.shape(given) != assets.shape or not assets.equals(pd.RangeIndex(len(assets))):
            raise DataError(
                f"{what} need asset names. Give a dict, or a Series such as pd.Series(values, model.assets)."
            )
        given = pd.Series(given)
    elif isinstance(given, Mapping):
        given = pd.Series(list(given.values()), pd.Index(list(given), tupleize_cols=False), dtype=object)
    elif hasattr(given, "columns"):
        given = _only_column(as_frame(given), what)
    if not isinstance(given, pd.Series):
        raise DataError(f"{what} must be a Series or dict by asset, not {type(given).__name__}.")
    if given.empty:
        raise DataError(f"{what} are empty. Name at least one asset.")
    if isinstance(given.index, pd.MultiIndex) or given.index.hasnans:
        raise DataError(f"{what} must each be labelled with one asset name. Some have none, or several.")
    numbers = pd.to_numeric(given, errors="coerce")
    if given.dtype.kind in "bmMc":
        raise DataError(f"{what} must be numbers, not {given.dtype}.")
    if given.dtype.kind != "f" and len(text := given[numbers.isna() & given.notna()]):
        raise DataError(f"{what} must be numbers, but {text.index[0]} has {text.iloc[0]!r}. Write 5% as 0.05.")
    return pd.Series(numbers.to_numpy(dtype=float, na_value=np.nan), given.index)


def positions(names: pd.Index, assets: pd.Index, what: str) -> Integers:
    """Where each name stands among ``assets``. One that is unknown, or given twice, is an error."""
    if names.has_duplicates:
        raise DataError(
            t"{what} names {names[names.duplicated()].unique():assets} twice. Keep one of each.", code="repeated_asset"
        )
    rows = match_names(names, assets)
    if len(unknown := names[rows < 0]):
        shown = [f"{name}{_hint(name, assets)}" for name in unknown[:_MOST_SHOWN]]
        words = f"{what} names assets outside the model: {listing([*shown, *unknown[_MOST_SHOWN:]])}."
        raise DataError(Note("uncovered", words, unknown))
    return rows


def _hint(name: Hashable, assets: pd.Index) -> str:
    near = near_matches(name, assets)
    return f" (did you mean {' or '.join(near)}?)" if near else ""


def _only_column(frame: pd.DataFrame, what: str) -> pd.Series:
    text = frame.select_dtypes(exclude="number").columns
    if len(text) == 1 and frame.index.dtype.kind == "i" and frame.index.name is None:
        frame = frame.set_index(text[0])
    if frame.shape[1] != 1:
        raise DataError(f"{what} could be any of {listing(frame.columns)}. Pass one column, labelled by asset.")
    return frame.iloc[:, 0]


def _require_fractions(amounts: Floats, what: str) -> None:
    net, gross = amounts.sum(), np.abs(amounts).sum()
    if abs(net - 1) > 0.02 and (abs(net) > _MOST_NET or gross > _MOST_GROSS):
        raise DataError(
            f"The {what}'s weights sum to {net:,.6g} (gross {gross:,.6g}), so they look like percentages or amounts "
            "of money. Give fractions: divide by 100, or by the portfolio's value.",
            code="wrong_unit",
        )
