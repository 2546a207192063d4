"""Files of expected returns, one row an asset."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from eigenrisk.data.vocabulary import squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.io.asset_tables import one_source, read_asset_table
from eigenrisk.io.sources import naming

_EXPECTED = re.compile(r"expect|forecast|alpha|^mu$")


def read_expected_returns(path: Path) -> pd.Series:
    source = one_source(path)
    with naming(source):
        table = read_asset_table(source, _EXPECTED)
        cells = table.cells.set_index(table.key)
        found = [name for name in cells.columns if _EXPECTED.search(squeezed(name))] or cells.columns.tolist()
        if len(found) != 1:
            raise DataError(f"Cannot tell which of {listing(table.cells.columns)} to take. Head one 'expected return'.")
        numbers = table.numbers(found[0])
    return pd.Series((numbers.values / np.where(numbers.percent, 100, 1))[:, 0], cells.index)
