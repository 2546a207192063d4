"""Recognises yield and futures curves, from the assets' names or from the shape of their components."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from eigenrisk.hierarchy.levels import members_of
from eigenrisk.linalg.arrays import Floats, Integers

_NAME = re.compile(
    r"(?P<root>\D*?)(?P<number>\d{1,3}(?:\.\d+)?)[ _-]?"
    r"(?P<unit>d(?:ays?)?|w(?:ks?|eeks?)?|m(?:os?|ths?|onths?)?|y(?:rs?|ears?)?)?(?P<rest>[^a-z\d]\D*)?",
    re.IGNORECASE,
)
_YEARS = {"d": 1 / 365, "w": 1 / 52, "m": 1 / 12, "y": 1.0}
_USUAL_TENORS = frozenset({"0.25", "0.5", "1", "2", "3", "4", "5", "7", "10", "15", "20", "25", "30", "40", "50"})
_FEWEST_CONTRACTS, _FEWEST_UNNAMED = 5, 7
_SMOOTH = 1.0
"""Squared second differences over squared first differences: near 0 along a curve, 2 for steps and 3 for noise."""
_NEGLIGIBLE = 0.12
"""A loading below this share of the largest has no sign."""


@dataclass(frozen=True, eq=False)
class Curves:
    """Each asset's curve, as a position in ``names``, and its place along that curve."""

    names: tuple[str, ...]
    codes: Integers
    maturities: Floats
    unit: Literal["years", "contract", "rank"]

    @cached_property
    def members(self) -> list[Integers]:
        """Each curve's assets, from the short end to the long."""
        return [members[np.argsort(self.maturities[members], stable=True)] for members in members_of(self.codes)]


def find_curves(vectors: Floats, assets: pd.Index) -> Curves | None:
    curves = _from_names(tuple(assets.tolist()))
    if curves is None:
        return _from_shape(vectors)
    # Stocks can be numbered too, so a number counts as a contract only if the loadings are smooth along it.
    return curves if curves.unit == "years" or _roughness(vectors[:, :3], curves) < _SMOOTH else None


def sign_changes(along: Floats) -> Integers:
    """How often each column changes sign from the first row to the last."""
    size = np.abs(along)
    signs = np.sign(along) * (size > _NEGLIGIBLE * size.max(axis=0))
    latest = np.maximum.accumulate(np.where(signs != 0, np.arange(len(along))[:, None], 0), axis=0)
    held = np.take_along_axis(signs, latest, axis=0)
    return np.asarray(np.count_nonzero(held[1:] * held[:-1] < 0, axis=0))


@lru_cache(maxsize=4)
def _from_names(assets: tuple[Hashable, ...]) -> Curves | None:
    parts = []
    for asset in assets:
        if (part := _NAME.fullmatch(str(asset).strip())) is None:
            return None
        parts.append(part)
    families = [f"{part['root'].strip(' _-.')}{part['rest'] or ''}".strip() for part in parts]
    names, codes = np.unique(families, return_inverse=True)
    numbers, sizes = np.array([float(part["number"]) for part in parts]), np.bincount(codes)
    written = {part["number"].removesuffix(".0") for part in parts if not part["unit"]}
    has_units = any(part["unit"] for part in parts)
    if written <= _USUAL_TENORS and (has_units or "10" in written) and sizes.min() >= 2:
        years = numbers * [_YEARS[(part["unit"] or "y")[0].lower()] for part in parts]
        return Curves(tuple(names.tolist()), codes, years, "years")
    if not has_units and sizes.min() >= _FEWEST_CONTRACTS:
        return Curves(tuple(names.tolist()), codes, numbers, "contract")
    return None


def _from_shape(vectors: Floats) -> Curves | None:
    """In the order of its second component, a curve's third changes sign twice and its fourth three times."""
    if len(vectors) < _FEWEST_UNNAMED or vectors.shape[1] < 3 or not (vectors[:, 0] * vectors[0, 0] > 0).all():
        return None
    ranks = (vectors[:, 1] / vectors[:, 0]).argsort().argsort()
    curves = Curves(("",), np.zeros(len(ranks), dtype=np.intp), ranks.astype(float) + 1, "rank")
    changes = sign_changes(vectors[curves.members[0], :4])
    in_turn = (changes == np.arange(len(changes))).all()
    return curves if in_turn and _roughness(vectors[:, 2:3], curves) < _SMOOTH else None


def _roughness(vectors: Floats, curves: Curves) -> float:
    """The median over curves and components, so that one seasonal curve among smooth ones does not decide."""
    order = np.concatenate(curves.members)
    codes, steps = curves.codes[order], np.diff(vectors[order], axis=0)
    starts = np.searchsorted(codes, np.arange(len(curves.names)))
    first = np.add.reduceat(steps**2 * (codes[1:] == codes[:-1])[:, None], starts)
    second = np.add.reduceat(np.diff(steps, axis=0) ** 2 * (codes[2:] == codes[:-2])[:, None], starts)
    varies = first > 1e-18
    return float(np.median(second[varies] / first[varies])) if varies.any() else np.inf
