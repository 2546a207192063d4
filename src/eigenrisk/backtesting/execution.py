"""Where the windows run: in this process, in a pool of them, or on a Dask cluster. joblib does the scheduling."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from numbers import Integral
from pickle import PicklingError
from typing import TYPE_CHECKING, NamedTuple

from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit, refits
from eigenrisk.backtesting.schedule import Step
from eigenrisk.errors import SettingError

if TYPE_CHECKING:
    from distributed import Client

Progress = bool | Callable[[int, int], None] | None
_POOL_SECONDS = 2.0
"""What a pool has to save. Each of its processes imports pandas and SciPy first."""
_CONNECT_SECONDS, _WORKER_SECONDS = 3, 10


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
        raise SettingError(f"n_jobs must be a number of processes, or -1 for all cores, not {n_jobs!r}.")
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
        if scheduler is not None:
            _on_cluster(plans, tasks, scheduler, record)
        elif rest := _here(plans, tasks, n_jobs, record):
            try:
                _in_pool(plans, rest, n_jobs or -1, record)
            except PicklingError:
                if n_jobs is not None:
                    raise SettingError("An estimator cannot be sent to other processes. Give n_jobs=1.") from None
                _here(plans, rest, 1, record)
    return [[each[at] for at in range(len(each))] for each in found]


_Record = Callable[[_Task, Iterator[Refit] | list[Refit]], None]


def _here(plans: Sequence[Plan], tasks: list[_Task], n_jobs: int | None, record: _Record) -> list[_Task]:
    """Works through the tasks until a pool would pay, and returns those that are left."""
    if n_jobs not in (None, 1) and len(tasks) > 1:
        return tasks
    seconds: list[float] = []
    for done, task in enumerate(tasks, 1):
        began = time.perf_counter()
        record(task, refits(plans[task.plan], task.steps, task.names))
        seconds.append(time.perf_counter() - began)
        if n_jobs is None and _pool_pays(seconds, len(tasks) - done):
            return tasks[done:]
    return []


def _pool_pays(seconds: list[float], remaining: int) -> bool:
    # The first task also pays for imports, so the quicker of the last two is the guide.
    each = min(seconds[-2:]) - (_POOL_SECONDS if len(seconds) == 1 else 0)
    if each * remaining <= _POOL_SECONDS:
        return False
    from joblib import cpu_count

    workers: int = min(cpu_count(), remaining)
    return each * remaining * (1 - 1 / workers) > _POOL_SECONDS


def _in_pool(plans: Sequence[Plan], tasks: list[_Task], n_jobs: int, record: _Record) -> None:
    from joblib import effective_n_jobs, parallel_config

    with parallel_config("loky", n_jobs=min(effective_n_jobs(n_jobs), len(tasks)), inner_max_num_threads=1):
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


def _on_cluster(plans: Sequence[Plan], tasks: list[_Task], scheduler: object, record: _Record) -> None:
    from joblib import parallel_config

    with _client(scheduler) as client:
        from distributed import KilledWorker

        # Sent to every worker once. Tasks carry only this reference to it.
        try:
            [sent] = client.scatter([_Parcel(plans)], broadcast=True, hash=False, timeout=_WORKER_SECONDS)
        except Exception as error:  # whatever a worker raised on unpacking it
            raise SettingError(
                f"The cluster did not take the data ({type(error).__name__}: {error}). It needs at least one running "
                "worker, with the same version of eigenrisk and of any library that your estimators use."
            ) from error
        with parallel_config("dask", n_jobs=-1, client=client):
            try:
                _dispatch(sent, tasks, record)
            except (CancelledError, KilledWorker) as error:
                raise SettingError(
                    "The cluster stopped, or lost its workers, part of the way. Check its logs, and run again."
                ) from error


class _Parcel(list[Plan]):
    """Dask takes a plain list apart."""


@contextmanager
def _client(scheduler: object) -> Iterator["Client"]:
    try:
        from distributed import Client
    except ImportError:
        raise SettingError('A scheduler needs Dask. Install it with: pip install "eigenrisk[dask]"') from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise SettingError(
            f"scheduler must be an address such as tcp://host:8786, or a Dask client, not {scheduler!r}."
        )
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Check the address, such as tcp://host:8786, and "
            "that the scheduler is running, or leave it out to run on this machine."
        ) from None
    with client:
        yield client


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
