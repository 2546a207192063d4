"""Keeps NumPy's and SciPy's BLAS threads from fighting.

Each library brings its own pool, whose threads spin for a while after a call. Alternating between the two can cost
several times the work itself, and threads do not pay on small matrices anyway. So only large NumPy products use them.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its pool must be loaded before the controller looks for pools)
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_blocks: list[ExitStack] = []
"""One entry for each open block. The limit belongs to the process, so the first block sets it and the last lifts it."""


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread(unless: bool = False) -> Iterator[None]:
    """Run a block, or a decorated function, on one BLAS thread."""
    if unless:
        yield
        return
    with _lock:
        _blocks.append(ExitStack())
        if len(_blocks) == 1:
            _blocks[0].enter_context(_pools().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _blocks.pop().close()
