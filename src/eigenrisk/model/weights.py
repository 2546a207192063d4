"""Lines a portfolio up with a model's assets."""

import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.errors import DataError, listing
from eigenrisk.linalg.arrays import Floats


def weight_vector(weights: object, assets: pd.Index) -> Floats:
    series = pd.Series(weights, dtype=float)  # type: ignore[call-overload]
    rows = match_names(series.index, assets)
    if (rows < 0).any():
        raise DataError(f"The model does not cover {listing(series.index[rows < 0])}.")
    return series.groupby(rows).sum().reindex(range(len(assets)), fill_value=0).to_numpy()  # type: ignore[no-any-return]
