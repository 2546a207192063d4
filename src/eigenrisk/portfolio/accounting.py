"""The accounts of one portfolio over one holding period: drift, costs, halts and delistings."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenrisk.data.panel import Panel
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
        patience = delisted_rows(panel.periods_per_year)
        values = panel.values[max(trade - patience, 0) : end]
        before = len(values) - (end - trade)
        rows, quoted = np.arange(len(values))[:, None], ~np.isnan(values)
        silence = rows - np.maximum.accumulate(np.where(quoted, rows, -patience - 1), axis=0)
        moves = np.where(quoted, values, 0)[before:]
        if delisting_return:
            moves[silence[before:] == patience] = delisting_return
            # One that trades again before it is sold is marked from the written-down price.
            back = quoted[before:] & (silence[before - 1 : -1] >= patience)
            moves[back] = (1 + moves[back]) / (1 + delisting_return) - 1 if delisting_return > -1 else 0
        gone = silence[before - 1] >= patience
        halted = np.flatnonzero((silence[before - 1] > 0) & ~gone)
        resumed = quoted[before:, halted]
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


def _running(moves: Floats, additive: bool) -> Floats:
    return moves.cumsum(axis=0) if additive else (1 + moves).cumprod(axis=0) - 1
