"""The curves among a model's or a panel's assets, as a table."""

import numpy as np
import pandas as pd

from eigenrisk.components.curves import find_curves


def maturities(vectors: pd.DataFrame) -> pd.DataFrame | None:
    """Each asset's ``curve`` and ``maturity``, short end first, or ``None`` if the assets form no curve.

    ``vectors`` is assets x components, as ``Components.vectors``. The column ``unit`` is "years" for names such as
    "3 Mo" and "DGS10", "contract" for names such as "CL01", and "rank" where only the components give the order.
    """
    curves = find_curves(vectors.to_numpy(), vectors.index)
    if curves is None:
        return None
    columns = {"curve": np.array(curves.names)[curves.codes], "maturity": curves.maturities, "unit": curves.unit}
    return pd.DataFrame(columns, vectors.index).iloc[np.concatenate(curves.members)]
