import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, which is not part of the project."""
    folder = os.environ.get("EIGENRISK_SHARED")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("needs real market data: set EIGENRISK_SHARED to the folder that holds data/ and reference/")
    return Path(folder)
