"""Whether the amounts in a holdings file are fractions, percentages, money or sensitivities."""

import re

import numpy as np

from eigenrisk.data.vocabulary import SENSITIVITY, VALUE, WEIGHT, squeezed
from eigenrisk.errors import DataError
from eigenrisk.linalg.arrays import Floats

UNITS = {
    "fractions": "fractions",
    "percent": "percentages",
    "values": "market values",
    "sensitivities": "gains for a rise of 1 in each level",
}
_PER_BASIS_POINT = re.compile(r"([dpb]v|cs|kr)01|bpv|pvbp|^sensitivit.*(bp|basis)")
_BARE = re.compile("value|amount|exposure|wert|valeur|valore?|waarde")
_MOST_LEVERAGE = 10
_LARGEST_SCORE = 100


def refuse_basis_points(heading: str) -> None:
    if _PER_BASIS_POINT.search(squeezed(heading)):
        raise DataError(
            f"{heading} is for one basis point, and desks differ on its sign. Give each row's gain for a rise of 1 in "
            "the level, headed 'sensitivity'. With yields in percent, a bond that loses 50 on a rise of one basis "
            "point has -5,000."
        )


def refuse_scores(amounts: Floats, heading: str) -> None:
    """Value is also a style, whose scores are too small to be money."""
    word, largest, mixed = squeezed(heading), np.abs(amounts).max(), amounts.min() < 0
    whole = np.isclose(amounts.sum(), [1, 100], rtol=0.02).any() and (largest <= 1 or not mixed)
    if whole or largest > _LARGEST_SCORE:
        return
    known = any(words.search(word) for words in (WEIGHT, VALUE, SENSITIVITY)) or "%" in heading
    if _BARE.fullmatch(word) or "score" in word or (not known and mixed and 1 < largest < 10):
        raise DataError(
            f"{heading} runs from {amounts.min():.3g} to {amounts.max():.3g}, which looks like scores and not like a "
            "portfolio. If it is one, head the column 'weight' or 'market value'.",
            code="scores",
        )


def unit_of(amounts: Floats, headings: list[str], signs: bool, formatted: bool) -> str:
    heading = headings[0]
    net, gross, largest = abs(amounts.sum()), np.abs(amounts).sum(), np.abs(amounts).max()
    weight = WEIGHT.search(squeezed(heading))
    if SENSITIVITY.search(squeezed(heading)):
        return "sensitivities"
    if signs:
        return "percent"
    if re.search(r"(?i)%|percent|pct", heading):
        # A spreadsheet shows 0.25 as 25%.
        if abs(net - 1) < 0.005 and largest <= 1:
            return "fractions"
        if formatted or gross > 3:
            return "percent"
        raise _ambiguous(heading, amounts)
    if len(headings) > 1 or (not weight and gross > 3 and VALUE.search(squeezed(heading))):
        return "values"
    if abs(net - 100) <= 2:
        return "percent"
    if squeezed(heading) == "position" and gross > 3 and (amounts == amounts.round()).all():
        raise DataError(
            f"{heading} has whole numbers, which may count shares. If they do, add a column of prices or market "
            "values. If not, head it 'market value' or 'weight %'."
        )
    if abs(net - 1) <= 0.02 or (net <= 2 and (gross <= 3 or (gross <= _MOST_LEVERAGE and largest <= 1))):
        return "fractions"
    if 20 <= gross <= 100 * _MOST_LEVERAGE and largest <= 100 and net <= 200:
        return "percent"
    if gross > 100 * _MOST_LEVERAGE and not re.search("(?i)bp", heading):
        return "values"
    raise _ambiguous(heading, amounts)


def _ambiguous(heading: str, amounts: Floats) -> DataError:
    return DataError(
        f"{heading} sums to {amounts.sum():.6g}, so it could be fractions, percentages or market values. Head it "
        "'weight', 'weight %' or 'market value', or say which with unit (--unit): fractions, percent or values.",
        code="ambiguous_unit",
    )


def scale_of(amounts: Floats, unit: str, nav: float | None) -> tuple[float, str]:
    """What the amounts are divided by, and that in words."""
    if nav:
        return nav, f", as shares of the net asset value of {nav:,.0f}"
    if unit != "values":
        return (100 if unit == "percent" else 1), ""
    net, gross = amounts.sum(), np.abs(amounts).sum()
    if net * _MOST_LEVERAGE > gross:
        return net, f", as shares of their total of {net:,.0f}"
    side = (gross + abs(net)) / 2
    return side, f", as shares of the {'long' if net >= 0 else 'short'} side of {side:,.0f}, since the book is hedged"
