"""Keeps NumPy's and SciPy's BLAS threads from fighting.

Each library brings its own pool, whose threads spin for a while after a call. Alternating between the two can cost
several times the work itself, and threads do not pay on small matrices anyway. So only large NumPy products use them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import scipy.linalg  # noqa: F401  (its pool must be loaded before the controller looks for pools)
from threadpoolctl import ThreadpoolController

_limited = ContextVar("limited", default=False)
"""Setting the pools costs more than many a small product, so nested blocks leave them alone."""


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread(unless: bool = False) -> Iterator[None]:
    """Run a block, or a decorated function, on one BLAS thread."""
    if unless or _limited.get():
        yield
        return
    outside = _limited.set(True)
    try:
        with _pools().limit(limits=1):
            yield
    finally:
        _limited.reset(outside)
