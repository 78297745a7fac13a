"""Real kills, a real limit on the disk, and real hangs."""

import os
import resource
import signal
import time
from pathlib import Path

import psutil
import pytest
from support import OPTIMIZERS, all_ended, bowl, line, lines, mixed_space, output_of, start, until, untimed

from hpolab import paths, search
from hpolab.errors import JournalError, SearchError


def stalling(config):
    """Hangs once the journal that the environment names has nine trials."""
    if "STALL" in os.environ and lines(Path(os.environ["STALL"])) > 9:
        time.sleep(600)
    return bowl(config)


def stalled_search(optimizer, path, workers=1):
    script = (
        "import sys; from test_faults import *\n"
        "search(stalling, mixed_space(), sys.argv[1], 16, journal=sys.argv[2], workers=int(sys.argv[3]))"
    )
    process = start("-c", script, optimizer, path, workers, STALL=str(path))
    until(lambda: lines(path) > 9 or process.poll() is not None)
    assert process.poll() is None, process.stdout.read()
    return process


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_after_kill_9_the_search_ends_as_an_unbroken_one(optimizer, tmp_path):
    process = stalled_search(optimizer, path := tmp_path / "journal")
    with pytest.raises(JournalError, match="in use by another run"):
        search(stalling, mixed_space(), optimizer, 16, journal=path)
    process.kill()
    output_of(process, -signal.SIGKILL)
    kept = path.read_bytes()
    resumed = search(stalling, mixed_space(), optimizer, 16, journal=path)
    assert untimed(resumed.trials) == untimed(search(bowl, mixed_space(), optimizer, 16).trials)
    assert path.read_bytes().startswith(kept) and lines(path) == 17


@pytest.mark.parametrize("stop", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)])
def test_a_stopped_parallel_search_leaves_no_orphans_and_resumes(stop, tmp_path):
    process = stalled_search("gp-ei", path := tmp_path / "journal", workers=2)
    children = psutil.Process(process.pid).children(recursive=True)
    stop(process.pid)
    until(lambda: process.poll() is not None and all_ended(children))
    resumed = search(stalling, mixed_space(), "gp-ei", 16, journal=path, workers=2).trials
    assert children and untimed(resumed) == untimed(search(bowl, mixed_space(), "gp-ei", 16, workers=2).trials)


def test_a_full_disk_loses_no_written_trial(tmp_path):
    limits, path = resource.getrlimit(resource.RLIMIT_FSIZE), tmp_path / "journal"
    resource.setrlimit(resource.RLIMIT_FSIZE, (2500, limits[1]))
    try:
        with pytest.raises(JournalError, match="cannot be written"):
            search(bowl, mixed_space(), "random", 12, journal=path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert 2 < lines(path) < 12
    resumed = search(bowl, mixed_space(), "random", 12, journal=path)
    assert untimed(resumed.trials) == untimed(search(bowl, mixed_space(), "random", 12).trials)


def test_a_worker_that_is_killed_or_hangs_costs_one_trial_at_most(tmp_path):
    def objective(config):
        if config["x"] == 0.2 or (config["x"] == 0.1 and not (tmp_path / "died").exists()):
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(600 * (config["x"] == 0.3))
        return config["x"]

    initial = [{"x": x} for x in (0.1, 0.2, 0.3, 0.4)]
    reasons = search(objective, line(), "random", 4, initial=initial, time_limit=2).trials["reason"]
    assert reasons.tolist() == ["", "the worker process died 3 times", "stopped at the time limit of 2 s", ""]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_parallel_search_does_not_depend_on_which_trial_ends_first(optimizer):
    def run(sign):
        def objective(config):
            time.sleep(0.03 + 0.01 * sign * config["x"])
            return {"value": config["x"] ** 2, "train_seconds": 1}

        return untimed(search(objective, mixed_space(), optimizer, 14, workers=3).trials)

    assert run(1) == run(-1)


def test_a_leaking_worker_is_replaced_but_not_one_that_holds_much_data():
    class Large:
        def __reduce__(self):
            return eval, ("[b'x' * 1_100_000_000, __import__('time').sleep(1)]",)

    held = Large()

    def objective(config):
        held.append(b"x" * 150_000_000)
        return {"value": len(held), "process": os.getpid()}

    trials = search(objective, line(), "random", 5, time_limit=600).trials
    assert trials["value"].tolist() == [3, 4, 5, 6, 3] and trials["process"].nunique() == 2


def test_failed_trials_are_told_once_with_their_causes(caplog):
    def objective(config):
        if config["x"] > 0.5:
            raise OSError(f"no pad at {config['x']}")
        return config["x"] if config["x"] > 0.1 else float("nan")

    x = search(objective, line(), "random", 30).trials["x"]
    (message,) = caplog.messages
    assert f"{sum(x > 0.5)} × OSError: no pad" in message and f"{sum(x <= 0.1)} × the objective returned nan" in message


@pytest.mark.parametrize("arguments", [{}, {"workers": 2}])
def test_ten_failures_of_one_kind_end_the_search_with_the_traceback(arguments, tmp_path):
    def misspelt(config):
        return config["y"]

    with pytest.raises(SearchError, match=r"(?s)first 10 trials.*line \d+, in misspelt\n.*KeyError"):
        search(misspelt, line(), "random", 500, journal=tmp_path / "journal", **arguments)
    assert lines(tmp_path / "journal") == 11


def test_ten_failures_of_two_kinds_do_not():
    faults = iter([KeyError(), OSError()] * 5)

    def objective(config):
        if fault := next(faults, None):
            raise fault
        return 1

    assert search(objective, line(), "random", 12).trials["status"].tolist() == ["failed"] * 10 + ["ok"] * 2


POOLS = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
from support import line
from hpolab import search

class Square:
    def __call__(self, x):
        return x * x

def double(x):
    return 2 * x

def objective(config):
    with multiprocessing.Pool(1) as pool, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as spawned:
        return spawned.submit(double, pool.apply(Square(), [3])).result()

def best(seed):
    return search(objective, line(), "random", 1, seed, time_limit=600).best_value

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as around:
        print(around.apply(best, [0]))
"""


@pytest.mark.parametrize("start_method", ["fork", "forkserver", "spawn"])
def test_pools_work_inside_and_around_a_search(tmp_path, start_method):
    (tmp_path / "script.py").write_text(POOLS)
    assert output_of(start(tmp_path / "script.py", start_method)) == "18.0\n"


def test_a_file_is_on_the_disk_before_it_replaces_another(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_text("old")
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, path.read_text())))
    with paths.replacing(path) as scratch:
        scratch.write_text("new")
    assert synced == [(path.stat().st_ino, "old"), (tmp_path.stat().st_ino, "new")]
