"""How soon ``frugal`` and its peers reach the best level that a peer has at the end of its budget."""

import json
import math
import time
from functools import partial

import numpy as np

from benchmarks import flaml_peers, pruning_peers
from benchmarks.tasks import NAS_BENCH, open_task
from hpolab import paths
from hpolab.optimizers import Optimizer

TRIALS = 100
"""The peers' budget on a task without steps."""
TRAININGS = 30
"""Their budget on a task with steps is the time that so many random trials take, if none is stopped."""
SEEDS, SEEDS_WITH_STEPS = range(21), range(7)


def hpolab_search(name, task, seed):
    optimizer = Optimizer(name, task.space, TRIALS, seed)
    while suggestion := optimizer.ask():
        values, seconds = task.train(suggestion.config, seed)
        optimizer.tell(suggestion.config, values[-1], sum(seconds))
        yield sum(seconds), values[-1]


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
        if not behind:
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
    for runs in peers:
        for run in runs:
            while run.clock < budget:
                run.step()
    return min(np.median([run.best(budget) for run in runs]) for runs in peers), budget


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
    best = {peer: [run.best(cap) for run in runs] for peer, runs in peers.items()}
    return {"level": level, "cap": cap, "peer": fastest, "seconds": seconds, "best at the cap": best}


def stored_peers(name):
    path = paths.home() / "runs" / "benchmarks" / "peers" / f"{name}.json"
    if not path.exists():
        result = run_peers(name)
        with paths.replacing(path) as scratch:
            scratch.write_text(json.dumps(result))
    return json.loads(path.read_text())
