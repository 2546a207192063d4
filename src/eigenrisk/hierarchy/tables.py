"""Groups in any form as a table of assets x levels."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from eigenrisk.data.frames import Frame, as_frame
from eigenrisk.data.numbers import is_missing
from eigenrisk.data.vocabulary import asset_rank
from eigenrisk.errors import DataError

_NO_LABEL = re.compile(r"(?i)unknown|unclassified|not classified|unassigned|not applicable")
_REGIONS = frozenset({"EU", "EMEA", "APAC", "LATAM", "EUROPE", "ASIA"})


def clean_groups(groups: Frame) -> pd.DataFrame:
    """A frame, Series or dict of labels as assets x levels of text, with NaN for a missing or junk label.

    Labels that differ only in case or spacing become one. A dict maps each asset to its label or labels, or each
    label to a list of assets.
    """
    frame = _by_asset(groups)
    if frame.empty:
        raise DataError("The groups table is empty. Give it one row an asset and one column a level.")
    cleaned = pd.DataFrame({at: _labels(column) for at, (_, column) in enumerate(frame.items())}, copy=False)
    cleaned.index, cleaned.columns = frame.index, frame.columns
    if cleaned.index.is_unique:
        return cleaned
    by_asset = cleaned.groupby(level=0, sort=False)
    if (conflicting := (by_asset.nunique() > 1).any(axis=1)).any():
        raise DataError(
            t"More than one group is given for {conflicting.index[conflicting]:assets}. Keep one row for each asset.",
            code="repeated_asset",
        )
    return by_asset.first()


def _by_asset(groups: Frame) -> pd.DataFrame:
    if isinstance(groups, Mapping):
        if groups and all(isinstance(value, list | set | pd.Index) for value in groups.values()):
            pairs = [(asset, label) for label, assets in groups.items() for asset in assets]
            groups = pd.Series([label for _, label in pairs], [asset for asset, _ in pairs])
        elif any(isinstance(value, tuple | Mapping) for value in groups.values()):
            return pd.DataFrame(list(groups.values()), list(groups))
        else:
            groups = pd.Series(groups, dtype=object)
    if isinstance(groups, pd.Series):
        return groups.to_frame("group" if groups.name is None else groups.name)
    if not isinstance(groups, pd.DataFrame | np.ndarray | list) and not hasattr(groups, "to_pandas"):
        raise DataError(
            f"Groups must be a frame, Series or dict, not {type(groups).__name__}. For a file, use read_groups."
        )
    frame = as_frame(groups)
    if frame.index.dtype.kind == "i" and frame.index.name is None and frame.shape[1] > 1:
        ranks = {name: rank for name in frame.columns if (rank := asset_rank(str(name))) is not None}
        if ranks:
            return frame.set_index(min(ranks, key=ranks.__getitem__)).drop(columns=list(ranks), errors="ignore")
    return frame


def _labels(column: pd.Series) -> pd.api.extensions.ExtensionArray:
    codes, distinct = pd.factorize(column.array)
    texts = (str(label).removesuffix(".0" if isinstance(label, float) else "") for label in distinct.tolist())
    written = [" ".join(text.split()) for text in texts]
    uses: Counter[str] = Counter()
    for label, count in zip(written, np.bincount(codes + 1, minlength=len(written) + 1)[1:].tolist(), strict=True):
        uses[label] += count
    commonest_last = sorted(uses, key=lambda label: (uses[label], label.istitle(), label))
    spelling = {label.casefold(): label for label in commonest_last}
    # Beside other regions, NA is North America.
    kept = {"NA"} if _REGIONS & {label.upper() for label in uses} else set()
    labels = [
        None if label not in kept and (is_missing(label) or _NO_LABEL.fullmatch(label)) else spelling[label.casefold()]
        for label in written
    ]
    return pd.array(labels, dtype="str").take(codes, allow_fill=True)
