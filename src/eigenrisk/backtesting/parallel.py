"""Where the windows run: one by one, on threads, in a pool of processes, or on a Dask cluster."""

import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import copy_context
from numbers import Integral
from typing import Literal, NamedTuple

from eigenrisk.backtesting.dask_cluster import on_cluster
from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit, refits
from eigenrisk.backtesting.schedule import Step
from eigenrisk.errors import SettingError
from eigenrisk.linalg.threads import one_thread

Progress = bool | Callable[[int, int], None] | None
_POOL_SECONDS, _THREAD_SECONDS = 1.5, 0.15
"""What it takes to start a pool, whose processes each import pandas and SciPy, and the least work worth threads."""
_THREADS, _THREAD_GAIN = 2, 1.4
"""More threads would mostly wait for the interpreter's lock."""
_THREADS_FROM = 100_000
"""Returns in a window. With fewer, too much of a refit holds that lock."""


class _Task(NamedTuple):
    plan: int
    first: int
    steps: tuple[Step, ...]
    names: tuple[str, ...]


def _tasks(plans: Sequence[Plan]) -> list[_Task]:
    """One for each window or, where windows depend on one another, one for each estimator."""
    tasks = []
    for number, plan in enumerate(plans):
        if plan.mandate.limits_turnover:
            tasks += [_Task(number, 0, plan.steps, (name,)) for name in plan.estimators]
        else:
            tasks += [_Task(number, at, (step,), tuple(plan.estimators)) for at, step in enumerate(plan.steps)]
    return tasks


def _work(plans: Sequence[Plan], task: _Task) -> tuple[_Task, list[Refit]]:
    return task, list(refits(plans[task.plan], task.steps, task.names))


def run(plans: Sequence[Plan], n_jobs: int | None, scheduler: object, progress: Progress) -> list[list[Refit]]:
    """Every plan's refits, in order. They do not depend on where they ran."""
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or not n_jobs):
        raise SettingError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}.")
    tasks = _tasks(plans)
    found: list[dict[int, Refit]] = [{} for _ in plans]
    done, total = 0, sum(len(plan.steps) * len(plan.estimators) for plan in plans)
    with _reporting(progress) as report:

        def record(task: _Task, results: Iterator[Refit] | list[Refit]) -> None:
            nonlocal done
            for at, refit in enumerate(results, task.first):
                found[task.plan].setdefault(at, refit).outcomes.update(refit.outcomes)
                done += len(task.names)
                report(done, total)

        report(0, total)
        if scheduler is None:
            _on_this_machine(plans, tasks, n_jobs, record)
        else:
            with on_cluster(plans, scheduler) as sent:
                _dispatch(sent, tasks, record)
    return [[each[at] for at in range(len(each))] for each in found]


_Record = Callable[[_Task, Iterator[Refit] | list[Refit]], None]
_Place = Literal["here", "threads", "processes"]


def _on_this_machine(plans: Sequence[Plan], tasks: list[_Task], n_jobs: int | None, record: _Record) -> None:
    """Works through the tasks alone, until they show that more workers would pay."""
    built_in = all(_is_built_in(plan) for plan in plans)
    threads = built_in and all(_suits_threads(plan) for plan in plans)
    # A user's code may want processes for reasons other than speed, so there n_jobs is taken at its word.
    insists = n_jobs not in (None, 1) and not built_in and len(tasks) > 1
    place: _Place = "processes" if insists else "here"
    seconds: list[float] = []
    while place == "here" and len(seconds) < len(tasks):
        task, began = tasks[len(seconds)], time.perf_counter()
        record(task, refits(plans[task.plan], task.steps, task.names))
        seconds.append(time.perf_counter() - began)
        place = _quickest(seconds, len(tasks) - len(seconds), n_jobs or -1, threads)
    rest = tasks[len(seconds) :]
    if place == "threads":
        _in_threads(plans, rest, record)
    elif place == "processes":
        try:
            _in_pool(plans, rest, n_jobs or -1, record)
        except pickle.PicklingError:
            if insists:
                raise SettingError("An estimator cannot be sent to other processes. Give n_jobs=1.") from None
            _on_this_machine(plans, rest, 1, record)


def _is_built_in(plan: Plan) -> bool:
    modules = (type(estimator).__module__ for estimator in plan.estimators.values())
    return not callable(plan.mandate.portfolio) and all(name.startswith("eigenrisk.estimators.") for name in modules)


def _suits_threads(plan: Plan) -> bool:
    """Ctrl-C waits for a thread's task, which under a turnover limit is the whole run."""
    return not plan.mandate.limits_turnover and plan.schedule.window * len(plan.panel.assets) >= _THREADS_FROM


def _quickest(seconds: list[float], remaining: int, n_jobs: int, threads: bool) -> _Place:
    # The first task also pays for imports, so the quicker of the last two is the guide.
    alone = remaining * (min(seconds[-2:]) - (_POOL_SECONDS if len(seconds) == 1 else 0))
    if n_jobs == 1 or alone <= (_THREAD_SECONDS if threads else _POOL_SECONDS):
        return "here"
    from joblib import effective_n_jobs

    workers = min(effective_n_jobs(n_jobs), remaining)
    forecasts: dict[_Place, float] = {"here": alone, "processes": _POOL_SECONDS + alone / workers}
    if threads and workers > 1:
        forecasts["threads"] = alone / _THREAD_GAIN
    return min(forecasts, key=forecasts.__getitem__)


class _OwnCopy(threading.local):
    """Each thread's own labels on the same arrays, since pandas builds an index's look-up table without a lock."""

    def __init__(self, pickled: bytes, arrays: list[pickle.PickleBuffer]) -> None:
        self.plans: Sequence[Plan] = pickle.loads(pickled, buffers=arrays)


def _in_threads(plans: Sequence[Plan], tasks: list[_Task], record: _Record) -> None:
    """Threads start at once, and overlap wherever NumPy works. Unlike joblib's, these are waited for on Ctrl-C."""
    arrays: list[pickle.PickleBuffer] = []
    own = _OwnCopy(pickle.dumps(plans, 5, buffer_callback=arrays.append), arrays)
    # The limit on BLAS and the warning filters belong to the process, so they are set and restored here alone.
    with one_thread(), warnings.catch_warnings(), ThreadPoolExecutor(_THREADS) as pool:
        context = copy_context()
        try:
            for task, results in pool.map(lambda task: context.copy().run(_work, own.plans, task), tasks):
                record(task, results)
        finally:
            pool.shutdown(cancel_futures=True)


def _in_pool(plans: Sequence[Plan], tasks: list[_Task], n_jobs: int, record: _Record) -> None:
    from joblib import effective_n_jobs, parallel_config

    workers = min(effective_n_jobs(n_jobs), len(tasks))
    # Sending a small panel with every task is quicker than sharing it through a file.
    with parallel_config("loky", n_jobs=workers, inner_max_num_threads=1, max_nbytes="8M"):
        try:
            _dispatch(plans, tasks, record)
        except BrokenExecutor as error:
            raise SettingError(
                "A worker process died, most likely for lack of memory. Use fewer (n_jobs, --jobs)."
            ) from error


def _dispatch(plans: object, tasks: list[_Task], record: _Record) -> None:
    from joblib import Parallel, delayed

    finished = Parallel(return_as="generator_unordered")(delayed(_work)(plans, task) for task in tasks)
    # Closing it stops the workers at once on Ctrl-C, which needs no warning that their work is lost.
    with warnings.catch_warnings(), closing(finished):
        warnings.filterwarnings("ignore", category=UserWarning, module="joblib")
        for task, results in finished:
            record(task, results)


@contextmanager
def _reporting(progress: Progress) -> Iterator[Callable[[int, int], None]]:
    if callable(progress):
        yield progress
    elif not progress:
        yield lambda done, total: None
    else:
        # One line rewritten in place works in terminals and notebooks alike, without widgets.
        def draw(done: int, total: int) -> None:
            bar = "#" * (30 * done // total)
            print(f"\rBacktest [{bar:<30}] {done:,}/{total:,} fits", end="", file=sys.stderr, flush=True)

        try:
            yield draw
        finally:
            print(file=sys.stderr)
