"""How soon ``frugal`` and its peers reach the best level that a peer has at the end of its budget."""

import json
import math
import time
from functools import partial

import joblib
import numpy as np
import pandas as pd

from benchmarks import flaml_peers, pruning_peers
from benchmarks.tasks import NAS_BENCH, open_task
from hpolab import paths
from hpolab.optimizers import Optimizer
from hpolab.optimizers.backend import Curve
from hpolab.study.outcome import Cutoffs, evaluate

TRIALS = 100
"""The peers' budget on a task without steps."""
TRAININGS = 30
"""Their budget on a task with steps is the time that so many random trials take, if none is stopped."""
SEEDS = range(21)
SEEDS_WITH_STEPS, FRUGAL_SEEDS_WITH_STEPS = range(5), range(9)
"""Fewer, since there are many such tasks. The peers' runs take most of the time."""
RESAMPLES = 2000


def hpolab_search(name, task, seed):
    """Yields, for each trial, its training seconds and its final value. That of a stopped trial is infinity."""

    def objective(config, seed):
        for value, seconds in zip(*task.train(config, seed), strict=True):
            yield {"value": value, "train_seconds": seconds}

    optimizer = Optimizer(name, task.space, TRIALS, seed)
    while suggestion := optimizer.ask():
        outcome = evaluate(objective, suggestion.config, seed, Cutoffs(suggestion.cutoffs or {}))
        if outcome.value is None:
            raise RuntimeError(outcome.traceback or outcome.reason)
        curve = Curve(outcome.step_values, outcome.step_seconds, outcome.stopped)
        optimizer.tell(suggestion.config, outcome.value, outcome.train_seconds, curve)
        yield outcome.train_seconds, math.inf if outcome.stopped else outcome.value


def peers_on(name, task):
    if task.steps > 1:
        return pruning_peers.SEARCHES
    if name in NAS_BENCH:
        return {peer: partial(hpolab_search, peer) for peer in ("tpe", "smac", "random")}
    ours = {peer: partial(hpolab_search, peer) for peer in ("gp-lcb", "gp-ei", "smac", "mars", "random", "tpe")}
    flaml = [*flaml_peers.SEARCHERS, *flaml_peers.HINTED]
    return ours | {peer: partial(flaml_peers.whole_trials, peer) for peer in flaml}


class Run:
    """One search. Its clock counts the table's training seconds, and the CPU seconds that the search itself takes."""

    def __init__(self, search):
        self.search, self.clock, self.trials = search, 0.0, []

    def step(self):
        start = time.process_time()
        seconds, value = next(self.search, (math.inf, None))
        self.clock += seconds + time.process_time() - start
        if value is not None:
            self.trials.append((self.clock, value))

    def reached(self, level):
        return next((clock for clock, value in self.trials if value <= level), math.inf)

    def best(self, until=math.inf):
        return min((value for clock, value in self.trials if clock <= until), default=math.inf)


def median_seconds(runs, level, cap):
    """A run goes on until it is at the level, or past the cap, or too late to change the median."""
    while True:
        reached = [run.reached(level) for run in runs]
        median = min(np.median(reached), cap)
        behind = [run for run, at in zip(runs, reached, strict=True) if at == math.inf and run.clock < median]
        if not behind or len(behind) + sum(at < median for at in reached) < len(runs) / 2:
            return median
        min(behind, key=lambda run: run.clock).step()


def after_trials(peers):
    """The best median value after the trials, and the longest median time that they took."""
    for runs in peers:
        for run in runs:
            for _ in range(TRIALS):
                run.step()
    level = min(np.median([run.best() for run in runs]) for runs in peers)
    return level, max(np.median([run.trials[-1][0] for run in runs]) for runs in peers)


def after_trainings(peers, task):
    """The best median value after the time of the trainings, and that time."""
    random = hpolab_search("random", task, 0)
    budget = TRAININGS * np.mean([next(random)[0] for _ in range(200)])
    level = math.inf
    for runs in peers:
        behind = 0
        for run in runs:
            while run.clock < budget and behind <= len(runs) / 2:  # Once most are behind, so is the median.
                run.step()
            behind += run.best(budget) > level
        level = min(level, np.median([run.best(budget) for run in runs]))
    return level, budget


def run_peers(name):
    """The level, the cap, and the fastest peer with the seconds of each of its seeds."""
    task = open_task(name)
    seeds = SEEDS if task.steps == 1 else SEEDS_WITH_STEPS
    peers = {peer: [Run(search(task, seed)) for seed in seeds] for peer, search in peers_on(name, task).items()}
    level, cap = after_trials(peers.values()) if task.steps == 1 else after_trainings(peers.values(), task)
    fastest, least = "none", cap
    for peer in sorted(peers, key=lambda peer: np.median([run.reached(level) for run in peers[peer]])):
        if (seconds := median_seconds(peers[peer], level, least)) < least:
            fastest, least = peer, seconds
    # A run that is not there yet counts as arriving now. That leaves the median, and widens no lead of ours.
    seconds = [min(run.reached(level), run.clock, cap) for run in peers.get(fastest, [])] or [cap] * len(seeds)
    return {"level": level, "cap": cap, "peer": fastest, "seconds": seconds}


def stored_peers(name):
    """The peers run once. Delete the folder to run them again."""
    path = paths.home() / "runs" / "benchmarks" / "peers" / f"{name}.json"
    if not path.exists():
        result = run_peers(name)
        with paths.replacing(path) as scratch:
            scratch.write_text(json.dumps(result))
    return json.loads(path.read_text())


def race(name):
    """The fastest peer, and the seconds of each of its seeds and of each of ours."""
    task, peers = open_task(name), stored_peers(name)
    level, seeds = peers["level"], SEEDS if task.steps == 1 else FRUGAL_SEEDS_WITH_STEPS
    cap = peers["cap"] if task.steps == 1 else 2 * peers["cap"]  # A peer may need all its time, and we can be later.
    runs = [Run(hpolab_search("frugal", task, seed)) for seed in seeds]
    median = median_seconds(runs, level, cap)
    for run in runs:  # The interval needs the runs somewhat past the median. Any later one counts as the cap.
        while run.reached(level) == math.inf and run.clock < min(2 * median, cap):
            run.step()
    return peers["peer"], peers["seconds"], [min(run.reached(level), cap) for run in runs]


def summary(races):
    """Each task's ratio of medians, and their geometric mean. Its 95% interval draws both tasks and seeds again."""
    rng, rows, log_ratios = np.random.default_rng(0), {}, []
    for name, (peer, theirs, ours) in races.items():
        medians = [np.median(rng.choice(seconds, (RESAMPLES, len(seconds))), axis=1) for seconds in (theirs, ours)]
        log_ratios.append(np.log(medians[0] / medians[1]))
        ratio = np.median(theirs) / np.median(ours)
        rows[name] = [peer, np.median(theirs), np.median(ours), ratio, *_interval(log_ratios[-1])]
    table = pd.DataFrame.from_dict(rows, "index", columns=["fastest peer", "peer", "frugal", "sooner", "low", "high"])
    tasks, draws = (rng.integers(count, size=(RESAMPLES, len(races))) for count in (len(races), RESAMPLES))
    means = np.array(log_ratios)[tasks, draws].mean(axis=1)
    table.loc["geometric mean", ["sooner", "low", "high"]] = np.exp(np.log(table["sooner"]).mean()), *_interval(means)
    return table


def _interval(log_ratios):
    return np.exp(np.quantile(log_ratios, [0.025, 0.975]))


def compare(names):
    return summary(dict(zip(names, joblib.Parallel(-1)(map(joblib.delayed(race), names)), strict=True)))
