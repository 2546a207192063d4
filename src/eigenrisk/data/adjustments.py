"""Raw closes, adjusted by another column of the same file. That column is known by its values, not its heading.

Each kind of column gives, for every return, a step: the log of the number by which the raw price ratio must be
multiplied. It is 0 on most days, and log 2 on the day of a 2-for-1 split.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eigenrisk.data.jumps import nearest_split, split_name
from eigenrisk.data.kinds import Table
from eigenrisk.data.vocabulary import field_meaning, squeezed
from eigenrisk.findings import Finding, Note, counted, day
from eigenrisk.linalg.arrays import Flags, Floats, Integers

_LEAP = np.log(1.15)
"""A step this large must show in the price. A smaller one, such as a dividend, is lost in the day's move."""
_SHARE_COUNT = 1000
"""A column that is typically larger counts shares, which also change without any effect on the price."""


def may_adjust(heading: str, field: str) -> bool:
    """Whether a column is worth parsing to see if it adjusts ``field``."""
    raw = field_meaning(field) in (None, "close", "price", "open", "high", "low")
    other = field_meaning(heading) in (None, "adjusted", "return", "other") and "divid" not in squeezed(heading)
    return raw and other and heading not in ("", field)


@dataclass(frozen=True, eq=False)
class _Quotes:
    """Each price that follows another of its asset: its cell, and the row of that other."""

    prices: Floats
    dates: pd.Index
    rows: Integers
    before: Integers
    columns: Integers

    def pair(self, values: Floats) -> tuple[Floats, Floats]:
        return values[self.before, self.columns], values[self.rows, self.columns]

    @cached_property
    def moves(self) -> Floats:
        return _log_ratio(*self.pair(self.prices))

    @cached_property
    def usual(self) -> float:
        sizes = np.abs(self.moves[self.moves != 0])
        return min(float(np.median(sizes)), 0.1) if len(sizes) > 2 else 0.01

    @cached_property
    def after_gap(self) -> Flags:
        days = np.asarray((self.dates - self.dates[0]) / pd.Timedelta(days=1))
        late = days[self.rows] - days[self.before] > 3 + 2 * np.median(np.diff(days))
        return np.asarray(late | (self.rows - self.before > 1))

    def confirms(self, steps: Floats) -> Flags:
        """The steps that cancel a leap in the price, up to a day's own move."""
        leeway = np.minimum(np.abs(steps) / 2, max(0.23, 6 * self.usual))
        return np.asarray((np.abs(steps) > _LEAP) & (np.abs(self.moves + steps) < leeway))


def adjusted(prices: Floats, table: Table) -> tuple[Floats, list[Finding], list[Note]]:
    """``prices``, which are the table's, with each asset's earlier ones scaled by the column that adjusts it best."""
    dates, assets = table.frame.index, table.frame.columns
    columns, rows = np.nonzero((prices > 0).T) if table.beside else np.empty((2, 0), dtype=np.intp)
    follows = np.flatnonzero(np.diff(columns) == 0)
    if not len(follows):
        return prices, [], []
    quotes = _Quotes(prices, dates, rows[follows + 1], rows[follows], columns[follows])
    readings = []
    for heading, parsed in table.beside.items():
        values = parsed().reindex(index=dates, columns=assets).to_numpy()
        with np.errstate(all="ignore"):
            readings += [(rank, heading, steps) for rank, steps in _readings(quotes, values, heading) if steps.any()]
    best, merits, sources = np.zeros(len(follows)), np.zeros(len(assets)), np.full(len(assets), "", dtype=object)
    for _, heading, steps in sorted(readings, key=lambda reading: reading[:2]):
        leaps, others = (np.bincount(quotes.columns, each, len(assets)) for each in (np.abs(steps) > _LEAP, steps != 0))
        better = (merit := leaps + (others > 0) / 2) > merits
        best = np.where(better[quotes.columns], steps, best)
        merits[better], sources[better] = merit[better], heading
    if not best.any():
        return prices, [], []
    later = np.zeros(prices.shape)
    later[quotes.rows - 1, quotes.columns] = best
    # A price inside a gap is missing, so the step may be placed anywhere in the gap.
    prices = prices * np.exp(-later[::-1].cumsum(axis=0)[::-1])
    findings = []
    for at in np.flatnonzero(np.abs(best) > _LEAP).tolist():
        detail = f"{split_name(float(np.exp(best[at])))}, by {sources[quotes.columns[at]]}"
        findings.append(Finding("adjusted_split", str(assets[quotes.columns[at]]), day(dates[quotes.rows[at]]), detail))
    used = " and ".join(dict.fromkeys(filter(None, sources)))
    note = t"Adjusted {table.field} by {used} in {counted(int((best != 0).sum()), 'row')}: {assets[merits > 0]:assets}."
    return prices, findings, [Note("adjusted", note)]


def _log_ratio(before: Floats, after: Floats) -> Floats:
    return np.asarray(np.log(after) - np.log(before))


def _readings(quotes: _Quotes, values: Floats, heading: str) -> list[tuple[int, Floats]]:
    """The steps under each reading of a column, after their rank: the more exact come first."""
    if field_meaning(heading) == "adjusted":
        # Whoever names the raw close beside an adjusted one wants no dividends.
        steps = np.nan_to_num(_log_ratio(*quotes.pair(values / quotes.prices)), posinf=0, neginf=0)
        return [(4, steps * quotes.confirms(steps))]
    price, (before, value) = quotes.pair(quotes.prices)[1], quotes.pair(values)
    filled = pd.DataFrame(values).ffill().to_numpy() if np.isnan(before).any() else values
    earlier, factor = quotes.pair(filled)
    # A running low or a limit steps with a crash too, but to the level of the price.
    changed = np.abs(_log_ratio(earlier, factor)) > _LEAP
    is_price = changed.any() and bool((np.abs(_log_ratio(price, factor))[changed] < _LEAP).all())
    restated = [_log_ratio(np.abs(value), price), _log_ratio(price - value, price)]
    restated += [move for unit in (value, value / 100) for move in (np.log1p(unit), unit)]
    # A simple and a log return, or a change and a percentage, differ little on most days. Only the best fit counts.
    best = int(np.argmin([np.fmin(np.abs(moves - quotes.moves), 0.05).sum() for moves in restated]))
    return [
        (best if best < 2 else 3, _restating(quotes, restated[best])),
        (2, _factor(quotes, _log_ratio(earlier, factor), bool(np.mean(factor < _SHARE_COUNT) > 0.5)) * (not is_price)),
        (5, _factor(quotes, np.log(value), True)),
    ]


def _restating(quotes: _Quotes, moves: Floats) -> Floats:
    """From a previous close, a change or a return: ``moves`` that equal the raw ones on most days."""
    steps = moves - quotes.moves
    misses = np.abs(steps[np.isfinite(steps) & (quotes.moves != 0)])
    if len(misses) < 2 or (rounding := np.quantile(misses, 0.5, method="lower")) > 0.1 * quotes.usual:
        return np.zeros(len(steps))
    steps = np.where(np.isfinite(steps) & (np.abs(steps) > max(6 * rounding, 2e-4)), steps, 0)
    # After a gap the column tells of the last day alone, and the rest of the move may be a crash.
    at = np.flatnonzero(quotes.after_gap & (steps != 0))
    in_tenths = (steps[at] > _LEAP) & (np.abs(np.exp(steps[at]) - np.exp(steps[at]).round(1)) < 0.01)
    steps[at] *= in_tenths | (nearest_split(steps[at])[1] < 0.03)
    # Payouts raise a return and come singly. Other small differences mean that the prices are on another basis.
    small = (steps != 0) & (np.abs(steps) < 2 * _LEAP)
    payouts = small & (steps > 0) & ~np.roll(small, 1)
    payouts &= (np.bincount(quotes.columns, payouts) > 0.7 * np.bincount(quotes.columns, small))[quotes.columns]
    return np.asarray(steps * (payouts | ((np.abs(steps) > _LEAP) & (np.abs(moves) < np.abs(quotes.moves) / 2))))


def _factor(quotes: _Quotes, steps: Floats, with_payouts: bool) -> Floats:
    """From a column that is still on most days, and steps as a multiplier or a divisor when the price leaps."""
    steps = np.where(np.isfinite(steps), steps, 0)
    large = np.abs(steps) > _LEAP
    if np.mean(np.abs(steps) > 1e-4) > 0.5 or not steps.any():
        return np.zeros(len(steps))
    if not large.any():
        # Payouts alone: they all point one way, and together they must show in the price.
        paid, moves = np.abs(steps[steps != 0]), quotes.moves[steps != 0]
        shown = (np.abs(moves) - np.abs(moves + paid)).sum() > 4 * quotes.usual
        one_way = abs(steps.sum()) > 0.99 * paid.sum() and np.median(np.abs(moves + paid)) < 3 * quotes.usual
        return np.asarray(np.abs(steps) * (with_payouts and shown and one_way))
    steps = max(steps, -steps, key=lambda signed: int(quotes.confirms(signed).sum()))
    confirmed = quotes.confirms(steps)
    if not with_payouts:
        # An issue of shares can come with a crash, so the count must step by a split's ratio.
        at = np.flatnonzero(confirmed)
        confirmed[at] = nearest_split(steps[at])[1] < 0.02
        return np.asarray(steps * confirmed)
    # A column whose steps mostly pass unseen matched a leap by chance, or the prices are adjusted already.
    return np.asarray(steps * (confirmed | ((steps > 0) & (steps < 2 * _LEAP))) * (confirmed.sum() > 0.6 * large.sum()))
