"""Columns that add nothing to the others: copies of one series, and an index among its members."""

from collections import defaultdict

import numpy as np
import pandas as pd

from eigenrisk.findings import Finding, day
from eigenrisk.linalg.arrays import Floats

_WINDOW = 48
_ROUNDING = 0.01
"""Copies may differ by this share of their size, as when prices are rounded to cents."""


def copies(values: Floats, dates: pd.Index, assets: pd.Index) -> list[Finding]:
    """Columns with the same returns for much of their history. Only those with the same run of signs are compared."""
    window = min(_WINDOW, len(values))
    starts = sorted({*range(0, len(values) - window, window), len(values) - window})
    shared: dict[tuple[int, int], list[int]] = defaultdict(list)
    live = np.zeros((len(starts), len(assets)), dtype=bool)
    for at, start in enumerate(starts):
        part = np.nan_to_num(values[start : start + window])
        live[at] = (np.count_nonzero(part, axis=0) >= max(3, window / 2)) & (np.ptp(part, axis=0) > 0)
        columns = np.flatnonzero(live[at])
        signs = (1 << np.arange(window)) @ (part[:, columns] > 0)
        order = np.lexsort((np.abs(part[:, columns]).sum(axis=0), signs))
        alike = np.diff(signs[order]) == 0
        one, other = columns[order][:-1][alike], columns[order][1:][alike]
        same = np.linalg.norm(part[:, one] - part[:, other], axis=0) <= _ROUNDING * np.linalg.norm(part[:, one], axis=0)
        for pair in np.sort([one[same], other[same]], axis=0).T.tolist():
            shared[tuple(pair)].append(start)
    findings = []
    for (first, second), found in sorted(shared.items()):
        if 3 * len(found) >= np.count_nonzero(live[:, first] & live[:, second]):
            last = found[-1] + window - 1
            until = f" until about {day(dates[last])}" if last < len(dates) - 3 * window else ""
            findings.append(Finding("duplicate", str(assets[second]), detail=f"same as {assets[first]}{until}"))
    return findings


def indices(values: Floats, assets: pd.Index) -> list[Finding]:
    """Columns that the others explain far better than they explain each other."""
    recent = values[-750:]
    columns = np.flatnonzero(np.isnan(recent).mean(axis=0) < 0.2)
    centred = np.nan_to_num(recent[:, columns] - np.nanmean(recent[:, columns], axis=0))
    norms = np.linalg.norm(centred, axis=0)
    columns, scaled = columns[norms > 0], centred[:, norms > 0] / norms[norms > 0]
    n_periods, n_assets = scaled.shape
    if n_assets < 4 or n_periods < 30:
        return []
    others = scaled.sum(axis=1, keepdims=True) - scaled
    fit = (scaled * others).sum(axis=0) / np.maximum(np.linalg.norm(others, axis=0), 1e-12)
    unexplained = 1 - np.maximum(fit, 0) ** 2
    # A few indices may be present, so each is compared with the best of the rest.
    ordinary = np.sort(unexplained)[min(5, n_assets // 3)]
    suspects = (unexplained < 0.25) & (unexplained < 0.5 * ordinary) & (ordinary > 0.1)
    best = int(unexplained.argmin())
    if not suspects.any() and 3 * n_assets < n_periods and ordinary > 0.2:
        members = np.delete(scaled, best, axis=1)
        weights = np.linalg.lstsq(members, scaled[:, best])[0]
        exact = np.sum((scaled[:, best] - members @ weights) ** 2) < 0.02
        suspects[best] = exact and weights.max() < 0.8 * weights.sum()
    return [
        Finding("index", str(assets[int(columns[at])]), detail=f"correlation {fit[at]:.2f} with their average")
        for at in np.flatnonzero(suspects)
        # A copy of another column resembles the average only through its twin.
        if np.partition(scaled.T @ scaled[:, at], -2)[-2] < 0.9995 or n_assets > 20
    ]
