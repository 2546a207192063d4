"""Whether forecasts of risk had the right size: bias statistics and the coverage of value at risk."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from eigenrisk.backtesting.scoring import ACTIVE_BOOKS, COVERED, FAMILIES, LEVELS
from eigenrisk.backtesting.significance import bias_interval, christoffersen, kupiec
from eigenrisk.backtesting.track import Track
from eigenrisk.linalg.arrays import Flags, Floats


def _standardised(track: Track) -> Floats:
    none = np.zeros((0, len(COVERED) + ACTIVE_BOOKS))
    return np.concatenate([none, *(score.standardised for score in track.scores if score)])


def _breaches(track: Track) -> Flags:
    none = np.zeros((0, len(COVERED), len(LEVELS)), dtype=bool)
    return np.concatenate([none, *(score.breaches for score in track.scores if score)])


def bias_table(tracks: Mapping[str, Track]) -> pd.DataFrame:
    rows = []
    for name, track in tracks.items():
        standardised = _standardised(track)
        for family, columns in FAMILIES.items():
            part = standardised[:, columns]
            part = part[~np.isnan(part).any(axis=1)]
            rows.append((name, family, *bias_interval(part), len(part)))
    table = pd.DataFrame(rows, columns=["estimator", "portfolio", "bias", "low", "high", "dates"])
    return table.set_index(["estimator", "portfolio"])


def coverage_table(tracks: Mapping[str, Track]) -> pd.DataFrame:
    rows = []
    for name, track in tracks.items():
        scored, breaches = ~np.isnan(_standardised(track)), _breaches(track)
        for book, at in np.ndindex(len(COVERED), len(LEVELS)):
            seen, expected = breaches[scored[:, book], book, at], round(1 - LEVELS[at], 10)
            tests = (seen.mean(), kupiec(seen, expected), christoffersen(seen)) if len(seen) else (np.nan,) * 3
            rows.append((name, COVERED[book], LEVELS[at], len(seen), int(seen.sum()), expected, *tests))
    keys = ["estimator", "portfolio", "level"]
    columns = [*keys, "dates", "breaches", "expected_rate", "rate", "p_kupiec", "p_christoffersen"]
    return pd.DataFrame(rows, columns=columns).set_index(keys)
