"""What the user says about splits: a list of them, or that flagged returns are missing."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import days_apart
from eigenrisk.data.jumps import jumps_in, log_moves, market_moves, split_name, usual_moves
from eigenrisk.data.names import match_names
from eigenrisk.errors import DataError
from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Floats

Flagged = Literal["keep", "missing"]
_DATE_SLACK = (0, 1, -1, 2, -2)
"""Rows from the date given. Lists often have the record or payment date, and the price moves on the ex-date."""


class Split(NamedTuple):
    asset: str
    date: pd.Timestamp
    ratio: float
    """New shares for each old one."""


@dataclass(frozen=True)
class Splits:
    given: tuple[Split, ...] = ()
    flagged: Flagged = "keep"

    def taken_out(self, returns: Floats, dates: pd.Index, assets: pd.Index) -> tuple[Floats, list[Finding]]:
        """Returns without the given splits. One that they do not show is ignored, as they may be adjusted already."""
        if not self.given:
            return returns, []
        if not isinstance(dates, pd.DatetimeIndex):
            raise DataError("The returns have no dates, so splits cannot be placed. Give them a date index.")
        names = pd.Index([split.asset for split in self.given])
        columns = match_names(names, assets.astype(str))
        if (columns < 0).all():
            raise DataError(t"The splits are of {names.unique():assets}, and none of those is among the assets.")
        returns, findings, days = returns.copy(order="K"), [], dates.tz_localize(None).normalize()
        period = pd.Timedelta(days=max(days_apart(days), 1))
        for split, column in zip(self.given, columns.tolist(), strict=True):
            rows = np.flatnonzero(~np.isnan(returns[:, column]))
            if column < 0 or not len(rows) or not days[rows][0] - period < split.date <= days[rows][-1]:
                continue
            row, ratio = _placed(returns[rows, column], int(days[rows].searchsorted(split.date)), split.ratio)
            if ratio:
                returns[rows[row], column] = (1 + returns[rows[row], column]) * ratio - 1
            code = "given_split" if ratio else "unseen_split"
            findings.append(
                Finding(code, str(assets[column]), day(dates[int(rows[row])]), split_name(ratio or split.ratio))
            )
        return returns, findings

    def without_flagged(
        self, returns: Floats, dates: pd.Index, assets: pd.Index, additive: bool
    ) -> tuple[Floats, list[Finding]]:
        """Returns with possible splits and splices missing, if that was asked. An extreme move stays."""
        if additive and self != NO_SPLITS:
            raise DataError("Levels have no splits. Leave out splits and flagged (--splits, --flagged).")
        jumps = jumps_in(returns, assets) if self.flagged == "missing" else []
        jumps = sorted(jump for jump in jumps if jump.code != "extreme_move")
        if not jumps:
            return returns, []
        market = market_moves(returns, *np.array([jump[:2] for jump in jumps]).T)
        returns = returns.copy(order="K")
        for row, column, *_ in jumps:
            returns[row, column] = np.nan
        for (row, column, *_), move in zip(jumps, market, strict=True):
            # The next return is taken to span the gap, so it must hold that day's move: the market's stands in.
            later = np.flatnonzero(~np.isnan(returns[row:, column]))
            if len(later):
                returns[row + later[0], column] = (1 + returns[row + later[0], column]) * (1 + move) - 1
            else:
                returns[row, column] = move  # or the asset would pass for delisted
        return returns, [jump.finding(dates, assets)._replace(code="dropped_jump") for jump in jumps]


NO_SPLITS = Splits()


def _placed(returns: Floats, row: int, ratio: float) -> tuple[int, float]:
    """The row of one asset's returns that shows a split, and its ratio, which is 0 if none does."""
    moves, step = log_moves(returns), np.log(ratio)
    noise = 4 * usual_moves(returns[:, None], np.array([row]), np.array([0]))[0]
    if abs(moves[row] + step) < max(abs(moves[row]), noise):
        return row, ratio
    # Some countries write 1:2 for a 2-for-1 split.
    for at in (row + slack for slack in _DATE_SLACK if 0 <= row + slack < len(moves)):
        for sign in (1, -1):
            if abs(moves[at] + sign * step) < min(noise, abs(step) / 4) and abs(step) > 2 * noise:
                return at, ratio**sign
    return row, 0
