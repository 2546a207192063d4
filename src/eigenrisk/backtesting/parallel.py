"""Where the windows run: in this process, in a pool of processes, or on a Dask cluster."""

import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, nullcontext
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from eigenrisk.backtesting.dask_cluster import Scheduler, on_cluster
from eigenrisk.backtesting.plan import Plan
from eigenrisk.backtesting.refit import Refit, refits
from eigenrisk.backtesting.schedule import Step
from eigenrisk.display import progress_bar
from eigenrisk.errors import SettingError

if TYPE_CHECKING:
    from distributed import Future

type Progress = bool | Callable[[int, int], None] | None

_POOL_FROM = 6_000_000
"""The work that pays for starting a pool, whose processes each import pandas and SciPy: about 1.5 seconds'."""
_WORK_OF_A_REFIT = 40_000
"""Work is counted in returns fitted. Every refit also costs about this many, however small it is."""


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


def run(
    plans: Sequence[Plan], n_jobs: int | None, scheduler: Scheduler | None, progress: Progress
) -> list[list[Refit]]:
    """Every plan's refits, in order. They do not depend on where they ran."""
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or not n_jobs):
        raise SettingError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}.")
    tasks = _tasks(plans)
    found: list[dict[int, Refit]] = [{} for _ in plans]
    done, total = 0, sum(len(plan.steps) * len(plan.estimators) for plan in plans)
    with nullcontext(progress) if callable(progress) else progress_bar("Backtest", bool(progress)) as report:

        def record(task: _Task, results: Iterable[Refit]) -> None:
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


type _Record = Callable[[_Task, Iterable[Refit]], None]


def _on_this_machine(plans: Sequence[Plan], tasks: list[_Task], n_jobs: int | None, record: _Record) -> None:
    """A run stays in this process if ``n_jobs`` is 1, or if that is not given and the run is small."""
    work = sum(
        len(plan.estimators) * (_WORK_OF_A_REFIT + (step.cut - step.start) * len(plan.panel.assets))
        for plan in plans
        for step in plan.steps
    )
    if len(tasks) > 1 and (work >= _POOL_FROM if n_jobs is None else n_jobs != 1):
        try:
            return _in_pool(plans, tasks, n_jobs or -1, record)
        except pickle.PicklingError:
            if n_jobs is not None:
                raise SettingError("An estimator cannot be sent to other processes. Give n_jobs=1.") from None
    for task in tasks:
        record(task, refits(plans[task.plan], task.steps, task.names))
    return None


def _in_pool(plans: Sequence[Plan], tasks: list[_Task], n_jobs: int, record: _Record) -> None:
    from joblib import effective_n_jobs, parallel_config

    workers, watch = min(effective_n_jobs(n_jobs), len(tasks)), {"initializer": _end_with, "initargs": (os.getpid(),)}
    # Sending a small panel with every task is quicker than sharing it through a file.
    with parallel_config("loky", n_jobs=workers, inner_max_num_threads=1, max_nbytes="8M", **watch):
        try:
            _dispatch(plans, tasks, record)
        except BrokenExecutor as error:
            raise SettingError(
                "A worker process died, most likely for lack of memory. Use fewer (n_jobs, --jobs)."
            ) from error


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _dispatch(plans: Sequence[Plan] | Future, tasks: list[_Task], record: _Record) -> None:
    from joblib import Parallel, delayed

    finished = Parallel(return_as="generator_unordered")(delayed(_work)(plans, task) for task in tasks)
    # Closing it stops the workers at once on Ctrl-C, which needs no warning that their work is lost.
    with warnings.catch_warnings(), closing(finished):
        warnings.filterwarnings("ignore", category=UserWarning, module="joblib")
        for task, results in finished:
            record(task, results)
