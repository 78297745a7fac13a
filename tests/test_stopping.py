"""Objectives that are generators, and how ``frugal`` stops them early."""

import math
import os
import signal
import time

import numpy as np
import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace
from distributed import LocalCluster
from support import bowl, descent, line, mixed_space, output_of, start, untimed

import hpolab
from hpolab import search
from hpolab.experiments.cheung.stopping import Race
from hpolab.optimizers.forecast import Forecast
from hpolab.study.outcome import Cutoffs, Outcome, evaluate
from hpolab.study.queues import best_of
from hpolab.study.trial import Job, Trial


def outcome_of(steps, cutoffs=None):
    return evaluate(lambda config, seed: steps(), {}, 0, cutoffs)


def test_a_trial_stops_at_the_first_cutoff_that_it_misses():
    def steps():
        for value in (5, 4, 3, 2):
            yield {"value": value, "train_seconds": 10 / value, "last": value}

    stopped = outcome_of(steps, Cutoffs({1: 5, 3: 2.9, 4: 0}))
    assert (stopped.stopped, stopped.value, stopped.metrics) == (True, 3, {"last": 3})
    assert stopped.step_values == (5, 4, 3) and stopped.train_seconds == 2 + 2.5 + 10 / 3
    assert outcome_of(steps, Cutoffs({1: -5, 2: -4.5}, sign=-1)).step_values == (5, 4)


@pytest.mark.parametrize(
    ("items", "cause"), [([], "yielded nothing"), ([1, math.nan, 0], "nan"), ([1, "2"], "a number"), ([1, ...], "pad")]
)
def test_a_faulty_generator_fails_and_is_closed(items, cause):
    closed = []

    def steps():
        try:
            for item in items:
                if item is ...:
                    raise OSError("no such pad")
                yield item
        finally:
            closed.append(True)

    outcome = outcome_of(steps)
    assert outcome.value is None and cause in outcome.reason and closed == [True]


def test_an_error_in_closing_is_not_hidden():
    def steps():
        try:
            yield from (2, 1)
        finally:
            raise OSError("disk full")

    outcome = outcome_of(steps, Cutoffs({1: 0}))
    assert outcome.value is None and not outcome.stopped and "disk full" in outcome.reason


def test_measured_seconds_cover_the_steps_and_the_closing(monkeypatch):
    now = [0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])

    def steps():
        for seconds in (3, 5):
            now[0] += seconds
            yield 0
        now[0] += 1

    outcome = outcome_of(steps)
    assert outcome.step_seconds == (3, 5) and outcome.train_seconds == 9


def test_a_stopped_trial_is_never_the_best_though_its_value_is_lowest():
    stopped, ended = Trial(Job(0, {}, 0), Outcome(1, 1, stopped=True)), Trial(Job(1, {}, 0), Outcome(2, 1))
    assert best_of([stopped, ended], maximize=False) is ended


def test_maximizing_mirrors_minimizing():
    def mirrored(config):
        return (step | {"value": -step["value"]} for step in descent(config))

    low, high = (
        search(descent, mixed_space(), "frugal", 16),
        search(mirrored, mixed_space(), "frugal", 16, maximize=True),
    )
    assert untimed(low.trials) == untimed(high.trials.assign(value=-high.trials["value"]))
    assert "stopped" in set(high.trials["status"])


def test_stopping_saves_most_steps_and_finds_the_optimum():
    study = search(descent, mixed_space(), "frugal", 60)
    assert study.best_value < 0.35 and study.trials["steps"].mean() < 4.5


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_slow_starter(seed):
    """The larger the model, the worse its first steps and the better its last. Each step costs twice the one before."""

    def objective(config):
        for share in 2.0 ** np.arange(-5, 1):
            value = (config["x"] - 0.3) ** 2 - config["size"] + 0.2 * config["size"] * (1 / share - 1)
            yield {"value": value, "train_seconds": share}

    space = ConfigurationSpace({"x": (0.0, 1.0), "size": (0.0, 1.0)})
    assert search(objective, space, "frugal", 40, seed).best_value < -0.9


def test_a_hopeless_trial_stops_before_the_steps_that_cost():
    """Each step costs six times the one before, so the first two together are under 3% of a trial."""

    def objective(config):
        for step in range(4):
            yield {"value": (config["x"] - 0.3) ** 2 + 0.02 * (3 - step), "train_seconds": 6**step}

    poor = search(objective, line(), "frugal", 25).trials[5:].query("x > 0.6")
    assert set(poor["steps"]) == {2}


def test_the_race_of_the_networks_counts_only_trials_that_ended():
    def searched(optimizer, seed, values, seconds, status="ok"):
        columns = {"optimizer": optimizer, "seed": seed, "value": values, "status": status}
        return pd.DataFrame(columns | {"trial": range(len(values)), "train_seconds": seconds, "suggest_seconds": 1})

    whole = pd.concat([searched("gp-lcb", seed, values, 9) for seed, values in enumerate([[3, 9], [8, 5], [7, 6, 6]])])
    race = Race(whole, searched("frugal", 0, [9, 1, 5, 4], 1, ["ok", "stopped", "ok", "ok"]))
    assert race.level == 5 and "takes it 20 s. Frugal gets there in 6 s, or 30% of" in race.sentence()
    assert race.table()["Best validation MSE"].tolist() == ["5.00", "4.00"]
    assert "does not get there in its 4 s" in Race(whole, searched("frugal", 0, [9, 6], 1)).sentence()


def test_curves_of_any_length_with_failures_among_them():
    def objective(config):
        for step in range(1, config["count"] + 1):
            yield {"value": math.inf if config["x"] < 0 and step > 2 else config["x"] + 9 / step, "train_seconds": 1}

    trials = search(objective, mixed_space(), "frugal", 30).trials
    assert "random" not in set(trials["origin"]) and set(trials["status"]) == {"ok", "stopped", "failed"}
    ended = trials.query("status == 'ok'")
    assert ended["steps"].equals(ended["count"]) and ended["steps"].nunique() > 3
    assert ended["value"].equals(ended["x"] + 9 / ended["count"])


def test_the_forecast_learns_how_the_settings_bend_a_curve():
    inputs = np.random.default_rng(0).uniform(-0.5, 0.5, (40, 2))
    final = inputs[:, 0] - inputs[:, 1]
    values = np.column_stack([3 + inputs[:, 0] + inputs[:, 1], final])
    values[30:, 1] = np.nan
    ends, errors = Forecast(inputs, values, np.ones(2)).ends()
    assert np.corrcoef(ends[30:], final[30:])[0, 1] > 0.95 and (errors[:30] == 0).all() and (errors[30:] > 0).all()


def test_given_configurations_run_to_their_end():
    good = {"x": 1, "rate": 0.01, "count": 12, "depth": None, "kind": 0.5}
    trials = search(descent, mixed_space(), "frugal", 5, initial=[good | {"x": x} for x in (1, 0, 3, -2)]).trials
    assert trials["status"].tolist() == ["ok"] * 4 + ["stopped"]


def test_a_comparison_shares_no_stopped_trial():
    trials = hpolab.compare(descent, mixed_space(), ["frugal", "random"], budget=16, seeds=2, workers=1).trials
    assert set(trials.query("status == 'stopped'")["optimizer"]) == {"frugal"}
    assert (trials.query("origin == 'initial'")["steps"] == 8).all()


KILLED = """
import os, signal, sys
from support import *
from hpolab import search

def objective(config):
    for step in descent(config):
        if os.environ.get("KILL") and lines(Path(sys.argv[1])) > 9:
            os.kill(os.getpid(), signal.SIGKILL)
        yield step

search(objective, mixed_space(), "frugal", 18, journal=sys.argv[1], version="1")
"""


def test_a_killed_search_resumes_as_if_unbroken(tmp_path):
    path, trained = tmp_path / "journal", []
    output_of(start("-c", KILLED, path, KILL="1"), -signal.SIGKILL)
    assert "stopped" in set(hpolab.load(path).trials["status"])

    def objective(config):
        trained.append(config)
        return descent(config)

    resumed = search(objective, mixed_space(), "frugal", 18, journal=path, version="1")
    assert len(trained) == 9 and untimed(resumed.trials) == untimed(search(descent, mixed_space(), "frugal", 18).trials)
    loaded = hpolab.load(path)
    assert loaded.recorded == resumed.recorded and loaded.best_value == bowl(loaded.best_config)["value"]
    loaded.report(tmp_path / "study.html")
    reusing = search(descent, mixed_space(), "frugal", 3, reuse=resumed, version="1").trials
    assert reusing["origin"].eq("reused").sum() == resumed.trials["status"].eq("ok").sum()


def test_workers_and_dask_stop_and_close_the_same_trials(tmp_path):
    def run(name, **where):
        def objective(config):
            try:
                for step in range(1, 9):
                    yield {"value": (config["x"] - 0.3) ** 2 + 1 / step, "train_seconds": 1}
            finally:
                (tmp_path / f"{name}-{os.getpid()}-{config['x']}").touch()

        trials = search(objective, line(), "frugal", 14, workers=2, **where).trials
        assert len(list(tmp_path.glob(f"{name}-*"))) == 14 and "stopped" in set(trials["status"])
        return untimed(trials)

    with LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None, protocol="tcp://", host="127.0.0.1"
    ) as cluster:
        assert run("dask", scheduler=cluster.scheduler_address) == run("local")


def test_a_time_limit_covers_all_steps_and_closes_the_generator(tmp_path):
    def objective(config):
        try:
            yield config["x"]
            while config["x"] == 0:
                time.sleep(0.05)
                yield 0
            time.sleep(600 if config["x"] == 1 else 0)
        finally:
            (tmp_path / str(config["x"])).touch()

    trials = search(objective, line(), "random", 3, initial=[{"x": x} for x in (0, 1, 0.5)], time_limit=1).trials
    assert trials["reason"].tolist() == ["stopped at the time limit of 1 s"] * 2 + [""]
    assert (tmp_path / "0.0").exists() and not (tmp_path / "1.0").exists()
