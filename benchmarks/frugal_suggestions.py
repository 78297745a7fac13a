"""What one suggestion by ``frugal`` costs, early and late in a search."""

import itertools
import time

import numpy as np
import pandas as pd

from benchmarks import lcbench
from benchmarks.spaces import space_of
from hpolab.optimizers import Optimizer
from hpolab.optimizers.backend import Curve
from hpolab.optimizers.space import Space

TRIALS = (200, 2000)
TIMED = 35
"""After 200 trials, so many suggestions include one refit of the kernel."""


def milliseconds(space, steps, trials):
    """The optimizer is told random trials of a bowl, of which three in four were stopped. Then it searches on."""
    optimizer = Optimizer("frugal", space, trials, 0, options={"n_initial": 1})
    spans = np.array([dimension.size - 1 if dimension.choices else 1 for dimension in space.dimensions])
    lengths = itertools.cycle([steps, *(min(steps, length) for length in (2, 4, 9))])

    def tell(config):
        unit, length = space.vector(config) / spans, next(lengths)
        values = [((unit - 0.3) ** 2).sum() + unit[1] / step for step in range(1, length + 1)]
        seconds = [10 ** unit[0]] * length
        optimizer.tell(config, values[-1], sum(seconds), Curve(values, seconds, length < steps))

    space.configspace.seed(0)
    for sample in space.configspace.sample_configuration(trials - 1):
        tell(space.config(sample.get_array()))
    tell(optimizer.ask().config)  # It takes in all those trials at once, which a search never does.
    spent = []
    for _ in range(TIMED):
        start = time.process_time()
        config = optimizer.ask().config
        spent.append(1000 * (time.process_time() - start))
        tell(config)
    return {"mean ms": np.mean(spent), "longest ms": max(spent)}


def compare():
    spaces = {"lcbench": Space(lcbench.space()), "mlp": Space(space_of("mlp"))}
    cases = itertools.product(spaces, (1, 60), TRIALS)
    table = pd.DataFrame({(name, *sizes): milliseconds(spaces[name], *sizes) for name, *sizes in cases}).T
    return table.rename_axis(["space", "steps", "trials"])
