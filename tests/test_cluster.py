"""A real Dask scheduler and two real workers, on loopback."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from distributed import LocalCluster
from support import line, lines, start, until, untimed

from hpolab import search
from hpolab.errors import SearchError


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    processes = [start("-m", "dask", "scheduler", "--port", "0", *local)]
    processes += [start("-m", "dask", "worker", "--nthreads", "1", *local, WORKER=name) for name in "12"]
    until(lambda: file.exists() and file.read_text().endswith("}"))
    yield json.loads(file.read_text())["address"], processes[1:]
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_worker_killed_mid_run_changes_no_trial(cluster, tmp_path):
    address, workers = cluster
    offset = 0.3  # It reaches the workers only inside the objective.

    def objective(config):
        (tmp_path / f"worker{os.environ.get('WORKER')}").touch()
        while "WORKER" in os.environ and not (tmp_path / "killed").exists():
            time.sleep(0.02)
        return (config["x"] - offset) ** 2

    with ThreadPoolExecutor() as threads:
        path = tmp_path / "journal"
        running = threads.submit(search, objective, line(), "mars", 12, 0, path, workers=4, scheduler=address)
        try:
            until(lambda: (tmp_path / "worker1").exists() and (tmp_path / "worker2").exists())
            os.killpg(workers[0].pid, signal.SIGKILL)
        finally:
            (tmp_path / "killed").touch()
        assert untimed(running.result(120).trials) == untimed(search(objective, line(), "mars", 12, workers=4).trials)
    assert lines(path) == 13


def test_a_bad_address_is_named():
    with pytest.raises(SearchError, match="No Dask scheduler answers at nonsense://"):
        search(lambda config: 0, line(), "random", 2, scheduler="nonsense://127.0.0.1:1")


def test_an_objective_that_kills_its_dask_workers_is_a_failed_trial():
    def objective(config):
        if config["x"] == 0.5:
            os.kill(os.getppid(), signal.SIGKILL)
        return config["x"]

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
    ):
        study = search(objective, line(), "random", 2, initial=[{"x": 0.5}], scheduler=local.scheduler_address)
    assert study.trials["reason"].tolist() == ["each Dask worker that trained it died", ""]
