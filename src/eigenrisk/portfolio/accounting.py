"""The accounts of one portfolio over one holding period: drift, costs, halts and delistings."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenrisk.data.panel import Panel
from eigenrisk.data.spans import patience
from eigenrisk.data.universe import delisted_rows
from eigenrisk.linalg.arrays import Flags, Floats, Integers


class Entry(NamedTuple):
    returns: Floats
    """One a row, after costs."""
    holdings: Floats
    """Fractions of the value at the end."""
    turnover: float
    ruin: int | None
    """The row in which it lost everything."""


@dataclass(frozen=True, eq=False)
class Period:
    """What the market did between two trades. An order for an asset that is not quoted waits for its next price."""

    moves: Floats
    """Rows x assets: the returns on orders once they are filled."""
    gains: Floats
    """The running total of ``moves``, for each unit bought."""
    waiting_gains: Floats
    """The same for each unit held before, while its order waits: rows x ``halted``."""
    halted: Integers
    filled: Flags
    """Rows x ``halted``: true in the row whose price fills the order."""
    gone: Flags
    """Assets that had stopped trading before the period."""
    additive: bool

    @classmethod
    def of(cls, panel: Panel, trade: int, end: int, delisting_return: float) -> Self:
        values = panel.values[trade:end]
        quoted, moves = ~np.isnan(values), np.nan_to_num(values)
        silent, stopped = _silences(panel, trade, end)
        if delisting_return:
            moves[stopped[1:] & ~stopped[:-1]] = delisting_return
            # One that trades again before it is sold is marked from the written-down price.
            back = quoted & stopped[:-1]
            moves[back] = (1 + moves[back]) / (1 + delisting_return) - 1 if delisting_return > -1 else 0
        gone = stopped[0]
        halted = np.flatnonzero(silent[0] & ~gone)
        resumed = quoted[:, halted]
        waiting = resumed.cumsum(axis=0) - resumed == 0
        while_waiting = moves[:, halted] * waiting
        moves[:, halted] -= while_waiting
        moves[:, gone] = 0
        gains = (_running(each, panel.additive) for each in (moves, while_waiting))
        return cls(moves, next(gains), next(gains), halted, waiting & resumed, gone, panel.additive)

    def hold(self, target: Floats, held: Floats, cost: float) -> Entry:
        """Trade from the weights ``held`` to ``target``, and let them drift."""
        target, held = np.where(self.gone, 0, target), np.where(self.gone, 0, held)
        halted, drifts = self.halted, not self.additive
        held[halted], stuck = target[halted], held[halted]
        marked = stuck * (1 + drifts * self.waiting_gains[-1])
        traded = self.filled @ np.abs(target[halted] - marked)
        traded[0] += np.abs(target - held).sum()
        value = 1 + self.gains @ target + self.waiting_gains @ stuck - cost * traded.cumsum()
        holdings = target * (1 + drifts * self.gains[-1])
        holdings[halted] = np.where(self.filled.any(axis=0), holdings[halted], marked)
        turnover = float(traded.sum())
        if self.additive:
            return Entry(np.diff(value, prepend=1), holdings, turnover, None)
        if (value > 0).all():
            return Entry(value / np.r_[1, value[:-1]] - 1, holdings / value[-1], turnover, None)
        # Returns on a negative value mean nothing, and zeros would pass for low risk. New money holds the target.
        ruin = int(np.argmax(value <= 0))
        solvent = value[:ruin] / np.r_[1, value][:ruin] - 1
        return Entry(np.r_[solvent, -1, np.maximum(self.moves[ruin + 1 :] @ target, -1)], target, turnover, ruin)


def _silences(panel: Panel, trade: int, end: int) -> tuple[Flags, Flags]:
    """From the row before ``trade`` x assets: where there is no return, and where that has lasted too long.

    Each asset is judged on its own calendar, and rows on which none has a return count against none.
    """
    silent = np.isnan(panel.values[trade - 1 : end])
    stopped, gappy = np.zeros_like(silent), np.flatnonzero(silent.any(axis=0))
    # A year shows even a quarterly calendar.
    start, least = max(trade - 1 - round(panel.periods_per_year), 0), delisted_rows(panel.periods_per_year)
    observed, clock = ~np.isnan(panel.values[start:end, gappy]), np.zeros(len(panel.dates), dtype=np.intp)
    clock[panel.quoted.rows] = panel.quoted.weights
    now = clock[start:end].cumsum()[:, None]
    waited = now - np.maximum.accumulate(np.where(observed, now, -least), axis=0)
    stopped[:, gappy] = (waited >= patience(observed, least))[-len(silent) :]
    return silent, stopped


def _running(moves: Floats, additive: bool) -> Floats:
    return moves.cumsum(axis=0) if additive else (1 + moves).cumprod(axis=0) - 1
