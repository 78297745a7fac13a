"""FLAML's cost-aware searchers. Each search yields, for each trial, its training seconds and its final value."""

import itertools
import math
import warnings
from collections import defaultdict

import numpy as np

from hpolab.optimizers.space import key

SEARCHERS = {"blendsearch": "BlendSearch", "cfo": "CFO"}
HINTED = [f"{name}-hinted" for name in SEARCHERS]
"""These are told the task's cheap settings, as FLAML's manual advises."""


class Flaml:
    """FLAML has no ordinal type, so it searches the positions of a dimension that is not real. It is told the costs."""

    def __init__(self, searcher, task, seed, hinted, **settings):
        with warnings.catch_warnings(action="ignore"):  # It misses the libraries of its AutoML.
            import flaml
        import optuna

        flaml.logger.setLevel("ERROR")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.levels = {d.name: d.levels() for d in task.space.dimensions if d.choices or _is_plain_integer(d)}
        space = {d.name: _domain(flaml.tune, d) for d in task.space.dimensions}
        if hinted:
            settings["low_cost_partial_config"] = {
                name: self.levels[name].index(value) if name in self.levels else value
                for name, value in task.cheap.items()
            }
        kind = getattr(flaml, searcher)
        self.searcher = kind(metric="value", mode="min", space=space, cost_attr="seconds", seed=seed, **settings)
        self.ids = map(str, itertools.count())

    def ask(self):
        """It answers ``None`` in place of a repeat. After as many of those as FLAML's own runner bears, it is done."""
        for trial in itertools.islice(self.ids, 100):
            if (point := self.searcher.suggest(trial)) is not None:
                self.asked = trial, point
                return {name: self.levels[name][x] if name in self.levels else x for name, x in point.items()}
        return None

    def tell(self, value, seconds):
        trial, point = self.asked
        self.searcher.on_trial_complete(trial, {"value": value, "seconds": seconds, "config": point})


def _is_plain_integer(dimension):
    return dimension.integer and not dimension.parameter.log


def _domain(tune, dimension):
    parameter = dimension.parameter
    if dimension.categorical:
        return tune.choice(list(range(dimension.size)))
    if dimension.choices or _is_plain_integer(dimension):
        return tune.randint(0, int(dimension.size))
    if dimension.integer:
        return tune.lograndint(parameter.lower, parameter.upper + 1)
    return (tune.loguniform if parameter.log else tune.uniform)(parameter.lower, parameter.upper)


def whole_trials(name, task, seed):
    flaml = Flaml(SEARCHERS[name.removesuffix("-hinted")], task, seed, name in HINTED)
    while config := flaml.ask():
        values, seconds = task.train(config, seed)
        flaml.tell(values[-1], sum(seconds))
        yield sum(seconds), values[-1]


def with_asha(hinted, task, seed):
    """BlendSearch with the rule of Ray's ``ASHAScheduler`` at its defaults, which FLAML's ``scheduler="asha"`` uses.

    At steps 1, 4, 16 and so on, a trial goes on only if it is in the best quarter of those that came before it.
    """
    flaml, rungs = Flaml("BlendSearch", task, seed, hinted), defaultdict(list)
    while config := flaml.ask():
        values, seconds = task.train(config, seed)
        step = 1
        while step < task.steps:
            earlier = rungs[step]
            is_poor = bool(earlier) and values[step - 1] > np.quantile(earlier, 0.25)
            earlier.append(values[step - 1])
            if is_poor:
                break
            step = min(4 * step, task.steps)
        flaml.tell(values[step - 1], sum(seconds[:step]))
        yield sum(seconds[:step]), values[-1] if step == task.steps else math.inf


def with_flaml_scheduler(hinted, task, seed):
    """BlendSearch with ``scheduler="flaml"``, which chooses the steps. A promoted trial pays only for further steps."""
    resource = {"resource_attr": "steps", "min_resource": max(1, task.steps // 16), "max_resource": task.steps}
    flaml, trained = Flaml("BlendSearch", task, seed, hinted, reduction_factor=4, **resource), {}
    while config := flaml.ask():
        step = round(config.pop("steps"))
        values, seconds = task.train(config, seed)
        flaml.tell(values[step - 1], sum(seconds[:step]))
        before = trained.get(key(config), 0)
        trained[key(config)] = max(before, step)
        yield sum(seconds[before:step]), values[-1] if step == task.steps else math.inf
