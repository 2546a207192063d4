"""The Gaussian density of rows that have gaps."""

import numpy as np

from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.covariance import FactorCovariance


def log_density(covariance: FactorCovariance, returns: Floats, observed: Flags) -> float:
    """The Gaussian log density of all rows at mean zero. Returns not ``observed`` are zero, and are integrated out."""
    gappy = np.flatnonzero(~observed.all(axis=0))
    units = np.zeros((covariance.size, len(gappy)))
    units[gappy, np.arange(len(gappy))] = 1
    solved = covariance.solve(np.hstack([returns.T, units]))
    total = len(returns) * covariance.log_determinant() + np.vdot(returns.T, solved[:, : len(returns)])
    if len(gappy):
        # The observed assets' inverse covariance is a Schur complement in the inverse of the whole.
        pulls, inverse = np.split(solved[gappy], [len(returns)], axis=1)
        patterns, which = np.unique(~observed[:, gappy], axis=0, return_inverse=True)
        for number, missing in enumerate(patterns):
            block, pull = inverse[np.ix_(missing, missing)], pulls[np.ix_(missing, which == number)]
            total += pull.shape[1] * np.linalg.slogdet(block)[1] - np.vdot(pull, np.linalg.solve(block, pull))
    return float(-(total + observed.sum() * np.log(2 * np.pi)) / 2)
