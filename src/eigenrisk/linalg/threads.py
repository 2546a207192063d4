"""Keeps NumPy's and SciPy's BLAS threads from fighting.

Each library brings its own pool, whose threads spin for a while after a call. Alternating between the two can cost
several times the work itself, and threads do not pay on small matrices anyway. So only large NumPy products use them.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import scipy.linalg  # noqa: F401  (its pool must be loaded before the controller looks for pools)
from threadpoolctl import ThreadpoolController


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread(unless: bool = False) -> Iterator[None]:
    """Run a block, or a decorated function, on one BLAS thread."""
    with nullcontext() if unless else _pools().limit(limits=1):
        yield
