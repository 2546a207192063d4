"""Docstring examples run in an empty folder, with the usual names imported."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er


@pytest.fixture(autouse=True)
def _docstring_examples(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(er=er, np=np, pd=pd, Path=Path)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
