"""The quadratic programme behind constrained weights, solved by PIQP on the factor form."""

import numpy as np
import piqp
from scipy import sparse

from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.optimization.system import Solution, System

_ACCURACIES = (1e-12, 1e-8)
"""The duality gaps to try for. Rounding can put the first out of reach."""
_DENSE_SPEEDUP = 10
"""How many of the dense solver's operations take the time of one of the sparse solver's."""


def solved(structure: FactorCovariance, system: System, target: Floats) -> Solution | None:
    """The variables that minimise the variance of the weights less ``target``; None if the solver fails."""
    size, n_extra = structure.size, len(system.lower) - structure.size
    # The solver's tolerances suit variables and an objective of about one.
    unit = 1 / np.sqrt(size)
    to_one = unit**2 * (1 / structure.diagonal).sum()
    lengths = abs(system.matrix).max(axis=1).toarray()
    lengths[lengths == 0] = 1
    rows = sparse.csr_array(system.matrix / lengths[:, None])
    low, high = system.low / lengths / unit, system.high / lengths / unit
    lower, upper, target = system.lower / unit, system.upper / unit, target / unit
    equal = low == high
    ranged = ~equal & (np.isfinite(low) | np.isfinite(high))  # PIQP prints a warning for a row without bounds
    equations, sides, inequalities = rows[equal], low[equal], rows[ranged]

    if dense := _dense_is_quicker(structure, system):
        hessian = np.zeros((len(lower), len(lower)), order="F")
        hessian[:size, :size] = structure.dense() * to_one
        equations, inequalities = equations.toarray("F"), inequalities.toarray("F")
        costs = -hessian[:, :size] @ target
    else:
        # Each factor's exposure is a variable of its own, tied to the weights by one equation.
        roots = sparse.vstack([sparse.csr_array(structure.core_root.T), structure.local_root.T], format="csr")
        roots *= np.sqrt(to_one)
        count, width = roots.shape[0], len(lower) + roots.shape[0]
        sides = np.r_[sides, roots @ target]
        ties = sparse.hstack([roots, -sparse.eye_array(count, n_extra + count, k=n_extra, format="csr")], format="csr")
        equations.resize((equations.shape[0], width))
        inequalities.resize((inequalities.shape[0], width))
        equations, inequalities = sparse.vstack([equations, ties]).tocsc(), inequalities.tocsc()
        hessian = structure.remainder.to_sparse() * to_one
        costs = np.r_[-hessian @ target, np.zeros(n_extra + count)]
        hessian.resize((width, width))
        hessian = hessian + sparse.diags_array(np.r_[np.zeros(len(lower)), np.ones(count)], format="csc")
        lower, upper = np.r_[lower, np.full(count, -np.inf)], np.r_[upper, np.full(count, np.inf)]

    solver = piqp.DenseSolver() if dense else piqp.SparseSolver()
    settings = solver.settings
    settings.max_iter = 250
    solver.setup(hessian, costs, equations, sides, inequalities, low[ranged], high[ranged], lower, upper)
    for accuracy in _ACCURACIES:
        settings.eps_duality_gap_abs = settings.eps_duality_gap_rel = accuracy
        settings.eps_abs = settings.eps_rel = max(accuracy / 10, 1e-10)
        if solver.solve() == piqp.PIQP_SOLVED:
            found, duals = solver.result, np.zeros(len(low))
            duals[equal], duals[ranged] = found.y[: equal.sum()], found.z_u - found.z_l
            return Solution(found.x[: size + n_extra] * unit, -duals * unit / (to_one * lengths))
    return None


def _dense_is_quicker(structure: FactorCovariance, system: System) -> bool:
    """Compares the cost of one factorisation. Dense wins where there are about as many factors as assets."""
    n_core, n_rows, n_variables = structure.n_core, len(system.low), len(system.lower)
    on_factors = structure.size * n_core**2 + n_core**3 / 3
    on_blocks = sum(len(block.members) ** 3 / 3 for block in structure.remainder.own.blocks)
    return bool(n_variables**2 * (n_variables / 3 + n_rows) < _DENSE_SPEEDUP * (on_factors + on_blocks))
