"""Whether forecasts of risk had the right size: bias statistics and the coverage of value at risk."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np
import pandas as pd

from eigenrisk.backtesting.scoring import ACTIVE_BOOKS, COVERED, FAMILIES, LEVELS
from eigenrisk.backtesting.track import Track
from eigenrisk.evaluation.significance import bias_interval, christoffersen, kupiec
from eigenrisk.linalg.arrays import Flags, Floats


def _standardised(track: Track) -> Floats:
    none = np.zeros((0, len(COVERED) + ACTIVE_BOOKS))
    return np.concatenate([none, *(score.standardised for score in track.scores if score)])


def _breaches(track: Track) -> Flags:
    none = np.zeros((0, len(COVERED), len(LEVELS)), dtype=bool)
    return np.concatenate([none, *(score.breaches for score in track.scores if score)])


def bias_table(tracks: Mapping[str, Track]) -> pd.DataFrame:
    rows = []
    for track in tracks.values():
        standardised = _standardised(track)
        for columns in FAMILIES.values():
            part = standardised[:, columns]
            part = part[~np.isnan(part).any(axis=1)]
            rows.append((*bias_interval(part), len(part)))
    return pd.DataFrame(rows, _index(estimator=tracks, portfolio=FAMILIES), ["bias", "low", "high", "dates"])


def coverage_table(tracks: Mapping[str, Track]) -> pd.DataFrame:
    rows = []
    for track in tracks.values():
        scored, breaches = ~np.isnan(_standardised(track)), _breaches(track)
        for book, at in np.ndindex(len(COVERED), len(LEVELS)):
            seen, expected = breaches[scored[:, book], book, at], round(1 - LEVELS[at], 10)
            tests = (seen.mean(), kupiec(seen, expected), christoffersen(seen)) if len(seen) else (np.nan,) * 3
            rows.append((len(seen), int(seen.sum()), expected, *tests))
    columns = ["dates", "breaches", "expected_rate", "rate", "p_kupiec", "p_christoffersen"]
    return pd.DataFrame(rows, _index(estimator=tracks, portfolio=COVERED, level=LEVELS), columns)


def _index(**levels: Collection[Hashable]) -> pd.MultiIndex:
    """Every combination. Coded in the order given, so that pandas finds it sorted and does not warn on a look-up."""
    codes = np.indices([len(level) for level in levels.values()]).reshape(len(levels), -1)
    return pd.MultiIndex([list(level) for level in levels.values()], codes.tolist(), names=list(levels))
