"""Cells of text as numbers: either decimal mark, thousands separators, signs, units and spellings of "missing"."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenrisk.errors import DataError
from eigenrisk.findings import option
from eigenrisk.linalg.arrays import Flags, Floats

MISSING_WORDS = (
    *("", "-", "--", ".", "NA", "N/A", "#N/A", "#N/A N/A", "NaN", "-NaN", "NaT", "<NA>", "@NA", "\\N", "Null", "None"),
    *("Nil", "Missing", "No data", "Not available", "Holiday", "Closed"),
)
"""In any case. The pattern adds rows of marks, spreadsheets' errors, and abbreviations such as n.a. and n/d."""
_MISSING = (
    f"(?i){'|'.join(map(re.escape, MISSING_WORDS))}|[-.?_*\u2013\u2014\u2026]*|"
    r"#.*[!?]|#\s?n[/.]?[avd].*|#na.*|n[/.]?[acdm]\.?|n\.?\s?a\.?"
)
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|GBX|GBp|CHF|JPY|CAD|AUD|SEK|NOK|DKK|kr\.?|zł"
_DECORATION = _CURRENCY + "|[%\\s'\u2019\u00a0\u202f\u2009]"
_NEGATIVE = r"^\((.+)\)$|^([\d.,]+)-$|" + "^[\N{MINUS SIGN}\N{EN DASH}]"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPELLINGS = {
    ".": rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d*)?|,\d+){_EXPONENT}",
}
NUMBER_SHAPE = re.compile(
    rf"[-+(\u2212 ]*(?:{_CURRENCY})?[-( ]*[.,]?\d[\d.,'\u2019\s]*{_EXPONENT}(?:{_CURRENCY}|[%)\s-])*"
)
RATIO = re.compile(r"(?i)(\d+(?:[.,]\d+)?)(?:[\s-]*(?::|/|for|to)[\s-]*(\d{1,3}(?:[.,]\d+)?))?")
"""Of a split."""


class MarkError(DataError):
    """No number settles the decimal mark."""

    def __init__(self, example: str, remedy: str) -> None:
        super().__init__(
            f"The mark in {example} could be a decimal mark or a thousands separator, and no other number settles it. "
            + remedy,
            code="ambiguous_decimal",
        )
        self.example = example


@dataclass(frozen=True)
class Numbers:
    """Arrays in the shape of the cells."""

    values: Floats
    text: Flags
    """Cells that are neither a number nor a spelling of "missing"."""
    percent: Flags
    decimal: str = "."


def is_missing(cell: str) -> bool:
    return re.fullmatch(_MISSING, cell) is not None


def is_nameless(cell: str) -> bool:
    """As `is_missing`, for a name. Letters alone, such as NA, may be a ticker."""
    return is_missing(cell) and not cell.isalpha()


def ratio_of(cell: str) -> float:
    """``3:2``, ``3-for-2`` or ``1.5`` as 1.5, and anything else as NaN."""
    if not (match := RATIO.fullmatch(cell.strip())):
        return np.nan
    new, old = (float(side.replace(",", ".")) for side in match.groups("1"))
    return new / old if old else np.nan


def parse_numbers(cells: pd.DataFrame, decimal: str | None = None, separator: str = ",") -> Numbers:
    """All the cells at once, with one decimal mark. Columns that are numbers already pass through."""
    is_number = np.array([dtype.kind in "fiu" for dtype in cells.dtypes], dtype=bool)
    text, percent = np.zeros((2, *cells.shape), dtype=bool)
    if is_number.all():
        return Numbers(cells.to_numpy(dtype=float, na_value=np.nan), text, percent, decimal or ".")
    values = np.empty(cells.shape, order="F")
    values[:, is_number] = cells.loc[:, is_number].to_numpy(dtype=float, na_value=np.nan)
    written = pd.concat([column for _, column in cells.loc[:, ~is_number].astype("str").items()], ignore_index=True)
    written = written.fillna("").str.strip()
    # Most cells need no cleaning, so only the others are taken through it.
    odd = ~written.str.fullmatch(r"-?\d*[.,]?\d+|").to_numpy(dtype=bool)
    bare = written
    if odd.any():
        cleaned = written[odd].str.replace(_DECORATION, "", regex=True)
        cleaned = cleaned.str.replace(_NEGATIVE, r"-\1\2", regex=True)
        bare = written.mask(odd, cleaned)
    fits = {mark: bare.str.fullmatch(spelling).to_numpy(dtype=bool) for mark, spelling in _SPELLINGS.items()}
    mark = decimal or _decimal_mark(bare, fits["."], fits[","], separator)
    digits = bare.where(fits[mark]).str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    odd = ~fits[mark]
    odd[odd] = ~(written[odd].str.fullmatch(_MISSING) | bare[odd].str.fullmatch(_MISSING)).to_numpy(dtype=bool)
    shape = (int((~is_number).sum()), len(cells))
    values[:, ~is_number] = digits.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan).reshape(shape).T
    text[:, ~is_number] = odd.reshape(shape).T
    percent[:, ~is_number] = (written.str.contains("%").to_numpy(dtype=bool) & fits[mark]).reshape(shape).T
    return Numbers(values, text, percent, mark)


def _decimal_mark(bare: pd.Series, as_point: Flags, as_comma: Flags, separator: str) -> str:
    points, commas = np.count_nonzero(as_point & ~as_comma), np.count_nonzero(as_comma & ~as_point)
    if points or commas:
        return "." if points >= commas else ","
    either = bare[as_point & bare.str.contains("[.,]").to_numpy(dtype=bool)]
    # Only 1,234 or 1.234 is left. A file separated by commas comes from a place that writes a decimal point.
    if either.empty or separator == "," or (separator != ";" and not either.str.contains(",").any()):
        return "."
    raise MarkError(either.iloc[0], f"Give the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}.")
