"""Groups found in the returns themselves."""

import numpy as np
import pandas as pd

from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats


def default_hierarchy(z: Floats, assets: pd.Index, n_clusters: tuple[int, ...] | None = None) -> Hierarchy:
    """Nested Ward clusters of the standardised columns ``z``."""
    from scipy.cluster import hierarchy

    tree = hierarchy.ward(z.T)
    counts = n_clusters or (round(np.sqrt(len(assets) / 2)),)
    cuts = {f"level_{count}": [f"Cluster {n}" for n in hierarchy.fcluster(tree, count, "maxclust")] for count in counts}
    return Hierarchy(pd.DataFrame(cuts, assets))
