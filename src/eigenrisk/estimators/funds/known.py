"""Funds whose members the user gives."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

import numpy as np
import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.data.panel import Panel
from eigenrisk.data.weights import Book, ByAsset, line_up, require_covered
from eigenrisk.errors import DataError, SettingError
from eigenrisk.estimators.funds.fund import FEWEST_ROWS, Fund, Past
from eigenrisk.estimators.funds.regression import Regression
from eigenrisk.findings import Note, counted
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.threads import one_thread

type Funds = Mapping[Any, ByAsset] | Literal[False]
"""Each fund's weights on its members, by the fund's name. False also turns off the search for other funds."""

_ROUNDING = 0.01
"""A total this near to one is one. Holdings files are rounded, and funds cover such small cash with futures."""
_MOST_OUTSIDE = 0.5
_POOR = 0.2
"""The share of a fund's variance that its members leave, beyond which they are unlikely to be its members."""


@one_thread()
def known_funds(panel: Panel, given: Mapping[Any, ByAsset]) -> tuple[Panel, tuple[Fund, ...]]:
    """The panel with notes and a column for every fund, made from the members' where it had none, and the funds."""
    if not isinstance(given, Mapping) or any(
        np.isscalar(held) and not isinstance(held, str) for held in given.values()
    ):
        raise SettingError("funds must give each fund's name and its members' weights, as in {\"SPY\": weights}.")
    names, listed = pd.Index(list(given), tupleize_cols=False), len(panel.assets)
    columns = match_names(names, panel.assets)
    assets = panel.assets.append(names[columns < 0]).rename(panel.assets.name) if -1 in columns else panel.assets
    columns[columns < 0] = np.arange(listed, len(assets))
    books = {
        column: line_up(held, assets, fractions=not panel.additive, what=f"fund {assets[column]}")
        for column, held in zip(columns.tolist(), given.values(), strict=True)
    }
    values = np.full((len(panel.dates), len(assets)), np.nan, order="F")
    values[:, :listed] = panel.values
    plain, funds, notes = ~np.isin(np.arange(len(assets)), columns), [], []
    order = _members_first(books, assets)
    for column in order:
        past = Past(replace(panel, values=values, assets=assets))  # anew, as it remembers where the gaps are
        fund, more = _fund(past, column, books[column], plain)
        if column >= listed:
            values[:, column] = past.average(np.bincount(fund.members, fund.weights, len(assets)).astype(float))
        funds.append(fund)
        notes += [*books[column].notes, *more]
    values.flags.writeable = False
    return replace(panel, values=values, assets=assets, pinned=None).noting(*notes), tuple(funds)


def _members_first(books: dict[int, Book], assets: pd.Index) -> list[int]:
    held = {fund: [other for other in books if book.weights[other]] for fund, book in books.items()}
    try:
        return list(TopologicalSorter(held).static_order())
    except CycleError as error:
        circle = assets[error.args[1][1:]]
        raise DataError(
            t"A fund cannot hold itself, even through other funds: {circle:assets}. Take it out of the holdings.",
            code="circular_funds",
        ) from None


def _fund(past: Past, column: int, book: Book, plain: Flags) -> tuple[Fund, list[Note]]:
    name, rows = past.panel.assets[column], past.rows_of(np.array([column]))[:, 0]
    measured, weights, outside = int(rows.sum()) >= FEWEST_ROWS, book.weights, book.uncovered
    _require_members(book, past.panel.assets, name, measured)
    total = weights.sum() + outside.sum()
    if abs(total - 1) < _ROUNDING and not past.panel.additive:
        weights, outside = weights / total, outside / total
    members, notes = np.flatnonzero(weights), _about_holdings(name, book, measured, past.panel.additive)
    if not measured:
        weights = weights + outside.sum() * np.abs(weights) / np.abs(weights).sum()
        return Fund(column, members, weights[members], None, outside), notes

    own, explained = past.panel.values[:, column], past.average(weights)
    rows = past.whole_rows(rows & ~np.isnan(explained), members, weights[members])
    residuals = np.where(rows, own - explained, np.nan)
    if len(outside) and rows.sum() >= FEWEST_ROWS:
        regression = Regression(past, residuals, rows, plain, np.ones(len(plain)))
        mix = regression.settled(members[:0], float(outside.sum()))
        weights, residuals = weights + regression.by_column(mix), mix.residuals
    if (left := _unexplained(past, own, residuals)) > _POOR:
        words = t"The members of {name:asset} leave {left:.0%} of its variance unexplained. Check its holdings."
        notes.append(Note("poor_holdings", words))
    return Fund(column, np.flatnonzero(weights), weights[weights != 0], residuals), notes


def _unexplained(past: Past, own: Floats, residuals: Floats) -> float:
    recency = past.slow * ~np.isnan(residuals)
    return float(recency @ np.nan_to_num(residuals) ** 2 / (recency @ np.nan_to_num(own) ** 2 or 1))


def _require_members(book: Book, assets: pd.Index, name: Hashable, measured: bool) -> None:
    inside, outside = np.abs(book.weights).sum(), book.uncovered.abs().sum()
    if not inside or (outside > _MOST_OUTSIDE * (inside + outside) and not measured):
        remedy = "That is too much to stand in for. Correct the names, or add the prices of the fund or its members."
        require_covered(book, assets, f"fund {name}", remedy if inside else "That is all of them, so check the names.")
        raise DataError(t"The fund {name:asset} holds nothing but cash. Hold it as Cash instead.", code="empty_fund")


def _about_holdings(name: Hashable, book: Book, measured: bool, additive: bool) -> list[Note]:
    members = counted(int(np.count_nonzero(book.weights)), "member")
    tracking = "Its own returns give its tracking error" if measured else "It is taken to track them exactly"
    notes = [Note("fund", t"Looked through {name:asset} to its {members}. {tracking}.")]
    if len(outside := book.uncovered):
        how = "Assets that move like them" if measured else "The other members"
        words = (
            t"{name:asset} holds {outside.index:count} outside the model, with a gross weight of "
            t"{outside.abs().sum():.2%}: {outside.index:assets}. {how} stand in."
        )
        notes.append(Note("fund_outside", words))
    if abs(1 - (total := book.weights.sum() + outside.sum() + book.cash)) >= _ROUNDING and not additive:
        words = t"The weights of {name:asset} sum to {total:.2%}. The difference counts as riskless cash or borrowing."
        notes.append(Note("fund_cash", words))
    return notes
