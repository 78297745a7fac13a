"""How soon ``frugal`` and its peers reach the best level that a peer has after 100 trials."""

import math
import time

import joblib
import numpy as np
import pandas as pd

from benchmarks.flaml_peers import HINTED, SEARCHERS, Flaml
from benchmarks.tasks import open_task
from hpolab.optimizers import Optimizer

PEERS = ["gp-lcb", "gp-ei", "smac", "mars", "random", "tpe", *SEARCHERS, *HINTED]
TRIALS, SEEDS = 100, range(21)


class Run:
    """One search. Its clock counts the table's training seconds, and the CPU seconds of asking and telling."""

    def __init__(self, method, task, seed):
        self.task, self.seed = task, seed
        is_flaml = method in (*SEARCHERS, *HINTED)
        self.optimizer = Flaml(method, task, seed) if is_flaml else Optimizer(method, task.space, TRIALS, seed)
        self.clock, self.trials = 0.0, []

    def step(self):
        start = time.process_time()
        if not (suggestion := self.optimizer.ask()):
            self.clock = math.inf
            return
        thinking = time.process_time() - start
        value, seconds = self.task.train(suggestion.config, self.seed)
        start = time.process_time()
        self.optimizer.tell(suggestion.config, value, seconds)
        self.clock += seconds + thinking + time.process_time() - start
        self.trials.append((self.clock, value))

    def reached(self, level):
        return next((clock for clock, value in self.trials if value <= level), math.inf)


def median_seconds(runs, level, cap):
    """A run goes on until it is at the level, or past the cap, or too late to change the median."""
    while True:
        reached = [run.reached(level) for run in runs]
        median = min(np.median(reached), cap)
        behind = [run for run, at in zip(runs, reached, strict=True) if at == math.inf and run.clock < median]
        if not behind:
            return median
        min(behind, key=lambda run: run.clock).step()


def level_and_cap(peers):
    """The best median value after 100 trials, and the longest median time that they took."""
    for runs in peers:
        for run in runs:
            for _ in range(TRIALS):
                run.step()
    level = min(np.median([min(value for _, value in run.trials) for run in runs]) for runs in peers)
    return level, max(np.median([run.trials[-1][0] for run in runs]) for runs in peers)


def race(name):
    task = open_task(name)
    runs = {method: [Run(method, task, seed) for seed in SEEDS] for method in [*PEERS, "frugal"]}
    level, cap = level_and_cap([runs[peer] for peer in PEERS])
    seconds = {method: median_seconds(own, level, cap) for method, own in runs.items()}
    return {"level": level, "cap": cap, **seconds, "sooner": min(seconds[peer] for peer in PEERS) / seconds["frugal"]}


def compare(names):
    table = pd.DataFrame(joblib.Parallel(-1)(map(joblib.delayed(race), names)), names)
    table.loc["geometric mean", "sooner"] = np.exp(np.log(table["sooner"]).mean())
    return table
