"""Docstring examples run in an empty folder, with the usual names imported."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

_INTEROP = Path(__file__).parent / "src/eigenrisk/interop"
_NEEDS = {_INTEROP / "cvxpy.py": "cvxpy", _INTEROP / "skfolio.py": "skfolio"}


def pytest_make_collect_report(collector):
    """Skips an adapter whose library is not installed. Any other module that cannot be imported is an error."""
    if (library := _NEEDS.get(collector.path)) and not find_spec(library):
        reason = f"needs {library}, which cannot be installed on Python 3.15"
        return pytest.CollectReport(collector.nodeid, "skipped", (str(collector.path), 1, reason), [])
    return None


@pytest.fixture(autouse=True)
def _docstring_examples(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(er=er, np=np, pd=pd, Path=Path)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
