"""Pools and clusters give what one process gives. Every socket here is the test's own, on loopback."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import eigenrisk as er
from eigenrisk.backtesting import parallel

SETTINGS = {"window": 100, "hold": 40, "cost": 0.001}


def line_up():
    return {"hpca": er.HPCA(), "own": lambda past: past.cov()}


def assert_same(one, other):
    for table in (lambda r: r.returns, lambda r: r.summary(), lambda r: r.bias(), lambda r: r.weights("own")):
        pd.testing.assert_frame_equal(table(one), table(other), check_exact=True)
    assert one.notes == other.notes


def process_ids(returns, **settings):
    """Where the fits of a second estimator ran, told through its errors."""

    def tell(past):
        raise er.DataError(os.getpid())

    return set(er.backtest(returns, [er.Sample(), tell], **SETTINGS, **settings).failures["error"].astype(int))


@pytest.mark.parametrize("limits", [{}, {"max_turnover": 0.2}])
def test_a_pool_changes_nothing(market, limits):
    returns, groups = market
    assert_same(*(er.backtest(returns, line_up(), groups=groups, n_jobs=jobs, **SETTINGS, **limits) for jobs in (1, 2)))


def test_a_pool_is_used_when_asked_for_and_not_for_a_small_run(clean):
    assert os.getpid() not in process_ids(clean, n_jobs=2)
    assert process_ids(clean) == {os.getpid()}


def test_a_large_run_goes_to_a_pool_unasked(clean, monkeypatch):
    monkeypatch.setattr(parallel, "_POOL_FROM", 0)
    assert os.getpid() not in process_ids(clean)
    assert process_ids(clean, n_jobs=1) == {os.getpid()}


def test_a_pool_gives_the_default_model_to_the_last_bit(market):
    (returns, groups), estimators = market, {"own": er.NestedFactors(), "hpca": er.HPCA()}
    settings = SETTINGS | {"hold": 10, "groups": groups, "max_weight": pd.Series(0.2, returns.columns)}
    assert_same(*(er.backtest(returns, estimators, n_jobs=jobs, **settings) for jobs in (1, 2)))


def test_workers_end_with_a_terminated_run(tmp_path):
    code = (
        "import os, time, eigenrisk as er\n"
        "def slow(past):\n    print(os.getpid(), flush=True); time.sleep(60)\n"
        "er.backtest(er.simulate(5, 200)[0], slow, n_jobs=2)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert int(run.stdout.readline()) != run.pid
        run.terminate()
        run.communicate(timeout=30)  # the pipe closes only when every worker has gone


def test_fits_in_several_threads_leave_the_blas_as_it_was():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda seed: er.fit(*er.simulate(30, 200, seed)), range(16)))
        assert all(each in threadpool_info() for each in before)


def test_an_estimator_that_cannot_travel_stays_here_by_default(clean, monkeypatch):
    monkeypatch.setattr(parallel, "_POOL_FROM", 0)
    lock = threading.Lock()
    estimators = {"own": lambda past: lock and past.cov()}
    assert_same(*(er.backtest(clean, estimators, n_jobs=jobs, **SETTINGS) for jobs in (1, None)))
    with pytest.raises(er.SettingError, match="n_jobs=1"):
        er.backtest(clean, estimators, n_jobs=2, **SETTINGS)


def test_a_worker_that_dies_is_explained(clean):
    here = os.getpid()
    with pytest.raises(er.SettingError, match="worker process died"):
        er.backtest(clean, lambda past: os.getpid() != here and os._exit(1), n_jobs=2, **SETTINGS)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_progress_and_interruption(clean, n_jobs, capsys):
    calls = []
    er.backtest(clean, line_up(), n_jobs=n_jobs, progress=lambda *counts: calls.append(counts), **SETTINGS)
    assert calls == [(0, 6), (2, 6), (4, 6), (6, 6)]
    er.backtest(clean, line_up(), n_jobs=n_jobs, progress=True, **SETTINGS)
    assert "6/6" in capsys.readouterr().err

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        er.backtest(clean, line_up(), n_jobs=n_jobs, progress=interrupt, **SETTINGS)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    closed = {"dashboard_address": None, "worker_dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, scheduler_kwargs=scheduler, **closed
    ) as cluster:
        yield cluster


def test_a_cluster_changes_nothing(market, cluster):
    (returns, groups), places = market, ({"n_jobs": 1}, {"scheduler": cluster.scheduler_address})
    assert_same(*(er.backtest(returns, line_up(), groups=groups, **place, **SETTINGS) for place in places))
    grid = {"n_factors": [1, 3], "window": [60, 100]}
    here, there = (er.sweep(returns, er.OrthogonalFactors(), grid, hold=60, **place).summary() for place in places)
    pd.testing.assert_frame_equal(here, there, check_exact=True)
    assert os.getpid() not in process_ids(returns, **places[1])


def test_the_data_are_sent_once(clean, cluster):
    class Counting:
        packed = 0

        def __call__(self, past):
            return past.cov()

        def __reduce__(self):
            Counting.packed += 1
            return (lambda: lambda past: past.cov()), ()

    counts = []
    with cluster.get_client() as client:
        for hold in (100, 5):
            er.backtest(clean, Counting(), hold=hold, scheduler=client)
            counts.append(Counting.packed)
        assert client.status == "running"
    assert counts[1] == 2 * counts[0] > 0


def test_an_unreachable_scheduler(clean):
    pytest.importorskip("distributed")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(er.SettingError, match="Cannot reach a Dask scheduler"):
            er.backtest(clean, er.Sample(), scheduler=f"tcp://127.0.0.1:{held.getsockname()[1]}")


def test_a_small_run_loads_no_heavy_library():
    code = (
        "import sys, eigenrisk as er; print(er.backtest(er.simulate(5, 100)[0], er.Sample()));"
        "assert not {'joblib', 'dask', 'sklearn', 'piqp', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
