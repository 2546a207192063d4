"""Adds funds to a model of their members."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.estimators.funds.fund import Fund, Past
from eigenrisk.findings import Note, counted
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Integers
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.look_through import holdings

FUNDS = "Funds"
"""The group of a fund that has no label, and no one group that it belongs in."""
_LEAST_RESIDUAL = 4e-6
"""Of the members' variance: 0.2% of their volatility. It keeps the covariance invertible."""
_BELONGS = 0.75


def with_funds(structure: FactorCovariance, plain: Integers, funds: Sequence[Fund], past: Past) -> FactorCovariance:
    """The covariance of all the panel's columns, from ``structure``, that of the columns ``plain``."""
    columns, weights = np.array([fund.column for fund in funds]), _weights(funds, len(past.panel.assets))
    members = holdings(weights)[columns][:, plain]
    # Members' variances set the floor, as a fund that is long and short may have next to none.
    gross = np.maximum(abs(members) @ np.sqrt(structure.diagonal) / 2, 1e-3 * np.sqrt(structure.diagonal.min()))
    own = _measured(funds, past) + _outside(funds, structure) + sparse.diags_array(_LEAST_RESIDUAL * gross**2)
    return structure.widened(np.r_[plain, columns], BlockDiagonal.from_sparse(own)).holding(weights)


def _weights(funds: Sequence[Fund], size: int) -> sparse.csr_array:
    rows = np.concatenate([np.full(len(fund.members), fund.column) for fund in funds])
    members, weights = np.concatenate([f.members for f in funds]), np.concatenate([f.weights for f in funds])
    return sparse.csr_array((weights, (rows, members)), (size, size))


def _measured(funds: Sequence[Fund], past: Past) -> sparse.csr_array:
    """The covariance of the residuals. They are correlated where funds lack the same members, or follow one index."""
    measured = {at: fund.residuals for at, fund in enumerate(funds) if fund.residuals is not None}
    residuals = np.reshape(list(measured.values()), (len(measured), len(past.panel.dates)))
    known, residuals = ~np.isnan(residuals), np.nan_to_num(residuals)
    slow, fast = past.slow, past.fast
    variances = np.mean([residuals**2 @ each / np.maximum(known @ each, 1e-300) for each in (slow, fast)], axis=0)
    unit = residuals * np.sqrt(slow)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-300)
    correlation = unit @ unit.T / (1 + len(measured) * (slow @ slow) / slow.sum() ** 2)
    np.fill_diagonal(correlation, 1)
    scale = sparse.eye_array(len(funds), format="csc")[:, list(measured)] * np.sqrt(variances)
    return sparse.csr_array(scale @ sparse.csr_array(correlation) @ scale.T)


def _outside(funds: Sequence[Fund], structure: FactorCovariance) -> sparse.csr_array:
    """The specific risk of members outside the panel. Each has a typical asset's, shared by the funds that hold it."""
    names, distinct = pd.factorize(pd.Series([name for fund in funds for name in fund.outside.index], dtype=object))
    starts = np.cumsum([0, *(len(fund.outside) for fund in funds)])
    weights = np.concatenate([fund.outside.to_numpy() for fund in funds])
    held = sparse.csr_array((weights, names, starts), (len(funds), len(distinct)))
    equal = np.full(structure.size, 1 / structure.size)
    return sparse.csr_array(held @ held.T * max(np.median(structure.diagonal) - float(structure.variance(equal)), 0))


def with_fund_groups(
    found: Hierarchy, given: Hierarchy | None, plain: Integers, funds: Sequence[Fund], assets: pd.Index
) -> Hierarchy:
    """A fund keeps the labels given. Without any, it is in the groups that hold most of it."""
    labels = np.full((len(assets), found.frame.shape[1]), FUNDS, dtype=object)
    labels[plain] = found.frame.to_numpy(dtype=object)
    held = abs(holdings(_weights(funds, len(assets)))[[fund.column for fund in funds]][:, plain])
    for fund, sizes in zip(funds, held, strict=True):
        if given and given.frame.columns.equals(found.frame.columns) and given.frame.iloc[fund.column].notna().any():
            labels[fund.column] = given.frame.iloc[fund.column].to_numpy(dtype=object)
            continue
        for depth, level in enumerate(found.levels):
            shares = np.bincount(level.codes, sizes.toarray())
            if shares.max() > _BELONGS * shares.sum():
                labels[fund.column, depth] = labels[plain[level.members[shares.argmax()][0]], depth]
    return Hierarchy(pd.DataFrame(labels, assets, found.frame.columns).infer_objects())


def found_notes(funds: Sequence[Fund], structure: FactorCovariance, past: Past) -> list[Note]:
    notes, assets = [], past.panel.assets
    for fund in sorted(funds, key=lambda fund: str(assets[fund.column])):
        largest = sorted(zip(-fund.weights.round(6), map(str, assets[fund.members]), strict=True))[:3]
        error = np.sqrt(structure.remainder.own.diagonal[fund.column] * past.panel.periods_per_year)
        words = (
            t"Treated {assets[fund.column]:asset} as a fund: a mix of {counted(len(fund.members), 'other asset')}, led "
            t"by {', '.join(name for _, name in largest)}, follows it to within {error:.1%} a year. If you know its "
            t"holdings, give them with funds= (--fund)."
        )
        notes.append(Note("fund_found", words))
    return notes
